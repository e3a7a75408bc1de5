/* `iprof export --format gmon`: the files that gprof needs, and the command that opens them. */
#ifndef EXPORT_CLI_GPROF_H
#define EXPORT_CLI_GPROF_H

#include "export/cli/cli.h"
#include "export/formats/viewers/briefing.h"

void gprof_export(const struct cli_arguments *arguments, const struct briefing *briefing, const char *path);

#endif
