/* `iprof merge`: sums profiles into a new run's folder. */
#include "export/command/cli/cli.h"
#include "export/command/cli/files/input.h"
#include "export/command/cli/files/output.h"

#include <inttypes.h>
#include <unistd.h>

/*
 * Marks the result as a sum even if it holds one run, so that it is not counted again if it is later found in
 * a folder beside that run.
 */
static void mark_as_sum(struct profile *sum)
{
    if (!sum->whole || sum->flags & PROFILE_DUMP)
        return;
    cli_need(array_push(&sum->members, sum->whole));
    sum->whole = 0;
}

static int run(const struct cli_arguments *arguments)
{
    const char *path = cli_value(arguments, "output");
    struct profile sum = {0};

    if (!path || !*path)
        cli_die("merge needs -o FOLDER, a new folder for the sum; see 'iprof merge --help'");
    output_check_folder(path);
    input_load(&sum, arguments->operands, arguments->operand_count, cli_value(arguments, "skip-bad"));
    mark_as_sum(&sum);
    output_folder(&sum, path);
    input_warn(&sum);
    if (isatty(STDERR_FILENO))
        cli_say("summed %" PRIu64 " run%s; next: iprof report %s", sum.runs, sum.runs == 1 ? "" : "s", path);
    profile_free(&sum);
    return EXIT_DONE;
}

static const struct cli_option options[] = {
    {"output", 'o', "FOLDER", "the folder to write, which must be new or empty"},
    {"skip-bad", 0, NULL, "name each damaged or missing input, and go on without it"},
    {0},
};

const struct cli_command command_merge = {
    .name = "merge",
    .operands = "-o FOLDER [PROFILE...]",
    .summary = "Sum profiles into one run's folder",
    .details = "A PROFILE is a profile.iprof, a run's folder, a folder of runs, a Callgrind file or a PID.\n"
               "'-' reads a list of them from stdin, one a line. With none, iprof-out/latest.\n"
               "Any order or grouping of the same runs gives the same files.",
    .options = options,
    .run = run,
};
