/* The totals that are derived from a profile's counts, such as the instructions that each method executed. */
#ifndef EXPORT_PROFILE_TOTALS_H
#define EXPORT_PROFILE_TOTALS_H

#include "export/profile/model/measure.h"

struct method_totals {
    uint64_t compilations, entries, block_runs, instructions, helper_calls;
    uint64_t fragment_entries; /* Times that its fragments were entered from outside themselves. */
    uint64_t cpu_ns, samples;  /* In its own code; for a helper or native symbol, from all callers. */
    uint32_t hottest_block;    /* The one with most runs, or NONE. */
    bool estimate;
    bool saturated; /* One of its totals is COUNT_SATURATED. It is then marked as an estimate too. */
};

struct totals {
    uint64_t *block_instructions; /* Executed, by block: runs times size, less what exits skipped. */
    struct method_totals *methods;
    struct method_totals all; /* Its `instructions` mean something only if the profile has one unit. */
};

/* A method's own cost in any of the profile's measures, or the whole profile's if `method` is NONE. */
cost totals_cost(const struct totals *totals, const struct profile *profile, uint32_t method,
                 uint32_t measure);

/* The same for every method and measure at once, into zeroed rows of profile_measure_count() costs. */
void totals_list_costs(const struct totals *totals, const struct profile *profile, cost *by_method);

/* The instructions of the methods that have this unit. */
uint64_t totals_of_unit(const struct totals *totals, const struct profile *profile, const char *unit);

/* The instructions that a thread's own counts of blocks and exits come to. */
uint64_t totals_of_thread(const struct profile *profile, const struct profile_thread *thread);

/* The order in which a stored profile lists one method's shapes. */
int totals_shape_order(const struct profile *profile, const struct profile_shape *a,
                       const struct profile_shape *b);

/* Fails only if memory runs out. */
bool totals_compute(struct totals *totals, const struct profile *profile, struct error *error);
void totals_free(struct totals *totals);

#endif
