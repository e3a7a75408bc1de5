/* What the files behind profile_merge() share. */
#ifndef EXPORT_PROFILE_MERGE_STEPS_H
#define EXPORT_PROFILE_MERGE_STEPS_H

#include "export/profile/merge/merge.h"
#include "export/profile/model/index.h"

struct merger {
    struct series *series;
    struct profile *sum;
    const struct profile *part;
    struct renumbering numbers; /* Maps the part's texts and rows to the sum's. */
    uint32_t *measures;         /* Maps the part's stored measures to the sum's. */
    struct error *error;
};

/* Merges everything outside the tables. The texts must be mapped already. Sets `measures`. */
bool merge_header(struct merger *merger);

/* Adds the `counts` of one of the part's threads to the sum's thread `index`. False if memory ran out. */
bool merge_thread_counts(const struct merger *merger, uint32_t index, const struct profile_thread *thread);

#endif
