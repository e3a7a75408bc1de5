#include "export/cli/cli.h"

static int run(const struct cli_arguments *arguments)
{
    cli_die("%s is not built yet", arguments->command->name);
}

const struct cli_command command_merge = {.name = "merge", .operands = "", .run = run};
