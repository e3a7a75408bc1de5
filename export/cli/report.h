/* The part of `iprof report` that other commands print. */
#ifndef EXPORT_CLI_REPORT_H
#define EXPORT_CLI_REPORT_H

#include "export/model/profile.h"

/* Prints the profile's totals and its ten hottest methods. The caller calls input_warn(). */
void report_print_short(const struct profile *profile, int fd);

#endif
