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
    cost *stored; /* The sums of positions' costs, by method and then for all. Use totals_cost(). */
};

/* A method's own cost in any of the profile's measures, or the whole profile's if `method` is NONE. */
static inline cost totals_cost(const struct totals *totals, const struct profile *profile, uint32_t method,
                               uint32_t measure)
{
    const struct method_totals *own = method == NONE ? &totals->all : &totals->methods[method];
    const uint64_t *of_blocks[BLOCK_MEASURES] = {&own->instructions, &own->block_runs, &own->helper_calls,
                                                 &own->cpu_ns, &own->samples};
    size_t stored = profile_stored_measures(profile), row = MIN(method, profile->methods.count);

    return measure < stored ? totals->stored[row * stored + measure] : *of_blocks[measure];
}

/* Fails if memory runs out or a total passes 2^64. */
bool totals_compute(struct totals *totals, const struct profile *profile, struct error *error);
void totals_free(struct totals *totals);

#endif
