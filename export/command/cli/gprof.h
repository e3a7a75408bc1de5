/* `iprof export --format gmon`: the files that gprof needs, and the command that opens them. */
#ifndef EXPORT_COMMAND_CLI_GPROF_H
#define EXPORT_COMMAND_CLI_GPROF_H

#include "export/command/cli/cli.h"
#include "export/command/interchange/export_data.h"

void gprof_export(const struct cli_arguments *arguments, const struct export_data *data, const char *path);

#endif
