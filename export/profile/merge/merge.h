/* Summing profiles by identity. */
#ifndef EXPORT_PROFILE_MERGE_MERGE_H
#define EXPORT_PROFILE_MERGE_MERGE_H

#include "export/profile/model/profile.h"

/*
 * Adds `part` to `sum`; a zeroed profile is the neutral element. Any order or grouping gives the same
 * content. A count that would pass 2^64 saturates. Refuses a Callgrind profile with other events, and its
 * costs past 2^64. After a failure `sum` can only be freed.
 */
bool profile_merge(struct profile *sum, const struct profile *part, struct error *error);

/* The same for many parts, in time that does not grow with the sum. Start with only `sum` set. */
struct series {
    struct profile *sum;            /* Not to be used until the series has ended. */
    ARRAY(uint32_t) ordered_counts; /* By thread: the length of the sorted start of its `counts`. */
    bool begun;
};

bool series_add(struct series *series, const struct profile *part, struct error *error);

/* Call it after a failure too. False if memory ran out. */
bool series_end(struct series *series);

/* Puts `launches` in order without repeats, and moves a lone one to `launch`. */
void launches_settle(struct profile *profile);

#endif
