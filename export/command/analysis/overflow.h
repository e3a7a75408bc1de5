/* The check that lets the command add up any of a profile's counts without testing for overflow. */
#ifndef EXPORT_COMMAND_ANALYSIS_OVERFLOW_H
#define EXPORT_COMMAND_ANALYSIS_OVERFLOW_H

#include "export/profile/totals.h"

/* Fails as totals_compute() does, and also if any other field passes 2^64 when summed over its array. */
bool totals_check(const struct profile *profile, struct error *error);

#endif
