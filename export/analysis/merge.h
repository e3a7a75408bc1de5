/* Summing profiles by identity. */
#ifndef EXPORT_ANALYSIS_MERGE_H
#define EXPORT_ANALYSIS_MERGE_H

#include "export/model/profile.h"

/*
 * Adds `part` to `sum`; a zeroed profile is the neutral element. Any order or grouping gives the same
 * content. Refuses different units, and counts past 2^64. After a failure `sum` can only be freed.
 */
bool profile_merge(struct profile *sum, const struct profile *part, struct error *error);

#endif
