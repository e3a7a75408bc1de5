/* Percentages as typed. No double holds 0.1, and a limit must be exact at its boundary. */
#ifndef EXPORT_COMMAND_CLI_PERCENT_H
#define EXPORT_COMMAND_CLI_PERCENT_H

#include "export/command/cli/cli.h"
#include "export/profile/model/profile.h"

/* The option's value, such as "2.5" or "2.5%", or NULL if it is absent. Dies if it is anything else. */
const char *percent_option(const struct cli_arguments *arguments, const char *name);

/* Compares 100 x part / whole with that value, as strcmp() does. Anything above 0 is infinitely more than 0.
 */
int percent_compare(cost part, cost whole, const char *percent);

#endif
