/* A profile in a line, or in a few. */
#ifndef EXPORT_COMMAND_CLI_TERMINAL_SUMMARY_H
#define EXPORT_COMMAND_CLI_TERMINAL_SUMMARY_H

#include "export/command/cli/terminal/terminal.h"
#include "export/output/tables/views.h"

/* One line: `prefix`, the program, and how much it ran. */
void summary_print_title(struct terminal *terminal, const char *prefix, const struct view *view);

/* Prints the profile's totals and its ten hottest methods. The caller calls input_warn(). */
void summary_print_short(const struct profile *profile, int fd);

#endif
