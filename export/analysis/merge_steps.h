/* What the files behind profile_merge() share. */
#ifndef EXPORT_ANALYSIS_MERGE_STEPS_H
#define EXPORT_ANALYSIS_MERGE_STEPS_H

#include "export/model/index.h"

struct merger {
    struct profile *sum;
    const struct profile *part;
    struct renumbering numbers; /* From the part's to the sum's. */
    uint32_t *events;           /* Likewise. */
    struct error *error;
};

/* Everything outside the tables. It needs the texts' numbers, and sets `events`. */
bool merge_header(struct merger *merger);

#endif
