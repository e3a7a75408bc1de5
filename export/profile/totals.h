/* What follows from a profile's counts. */
#ifndef EXPORT_PROFILE_TOTALS_H
#define EXPORT_PROFILE_TOTALS_H

#include "export/profile/model/profile.h"

struct method_totals {
    uint64_t compilations, entries, block_runs, instructions, helper_calls;
    uint64_t cpu_ns, samples; /* In its own code; for a helper or native symbol, from all callers. */
    uint32_t hottest_block;   /* The one with most runs, or NONE. */
    bool estimate;
};

struct totals {
    uint64_t *block_instructions; /* Executed, by block: runs times size, less what exits skipped. */
    struct method_totals *methods;
    struct method_totals all;
};

/* Fails if memory runs out or a total passes 2^64. */
bool totals_compute(struct totals *totals, const struct profile *profile, struct error *error);
void totals_free(struct totals *totals);

/* Fails as totals_compute() does, and also if any other field passes 2^64 when summed over its array. */
bool totals_check(const struct profile *profile, struct error *error);

#endif
