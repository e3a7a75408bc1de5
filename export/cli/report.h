/* The part of `iprof report` that other commands print. */
#ifndef EXPORT_CLI_REPORT_H
#define EXPORT_CLI_REPORT_H

#include "export/cli/terminal.h"
#include "export/tables/views.h"

/* One line: `prefix`, the program, and how much it ran. */
void report_print_title(struct terminal *terminal, const char *prefix, const struct view *view);

/* Prints the profile's totals and its ten hottest methods. The caller calls input_warn(). */
void report_print_short(const struct profile *profile, int fd);

#endif
