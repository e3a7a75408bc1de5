/* Finds the counts that pass 2^64 when they are added up. */
#ifndef EXPORT_COMMAND_ANALYSIS_OVERFLOW_H
#define EXPORT_COMMAND_ANALYSIS_OVERFLOW_H

#include "export/profile/totals.h"

/* The name of an array other than the blocks in which a count passes 2^64 when summed over it; or NULL. */
const char *overflow_find(const struct profile *profile);

/* Refuses a Callgrind profile that has one, since its tables have no way to mark a saturated count. */
bool totals_check(const struct profile *profile, struct error *error);

#endif
