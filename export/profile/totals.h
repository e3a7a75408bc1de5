/* The totals that are derived from a profile's counts, such as the instructions that each method executed. */
#ifndef EXPORT_PROFILE_TOTALS_H
#define EXPORT_PROFILE_TOTALS_H

#include "export/profile/model/measure.h"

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

/* A method's own cost in any of the profile's measures, or the whole profile's if `method` is NONE. */
cost totals_cost(const struct totals *totals, const struct profile *profile, uint32_t method,
                 uint32_t measure);

/* The same for every method and measure at once, into zeroed rows of profile_measure_count() costs. */
void totals_list_costs(const struct totals *totals, const struct profile *profile, cost *by_method);

/* Fails if memory runs out or a total passes 2^64. */
bool totals_compute(struct totals *totals, const struct profile *profile, struct error *error);
void totals_free(struct totals *totals);

#endif
