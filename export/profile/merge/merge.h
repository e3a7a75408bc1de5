/* Summing profiles by identity. */
#ifndef EXPORT_PROFILE_MERGE_MERGE_H
#define EXPORT_PROFILE_MERGE_MERGE_H

#include "export/profile/model/profile.h"

/*
 * Adds `part` to `sum`; a zeroed profile is the neutral element. Any order or grouping gives the same
 * content. Refuses different units, and counts past 2^64. After a failure `sum` can only be freed.
 */
bool profile_merge(struct profile *sum, const struct profile *part, struct error *error);

/* The same for many parts, in time that does not grow with the sum. Start with only `sum` set. */
struct series {
    struct profile *sum;            /* Not to be used until the series has ended. */
    ARRAY(uint32_t) ordered_counts; /* By thread: the length of the sorted start of its `counts`. */
};

bool series_add(struct series *series, const struct profile *part, struct error *error);

/* Call it after a failure too. False if memory ran out. */
bool series_end(struct series *series);

#endif
