/*
 * What a profile measures. Every profile has a list of measures, and code that shows or analyses costs asks
 * here for their number and properties. The first measure is the one that reports sort by.
 */
#ifndef EXPORT_PROFILE_MODEL_MEASURE_H
#define EXPORT_PROFILE_MODEL_MEASURE_H

#include "export/profile/model/profile.h"

enum measure_kind {
    MEASURE_COUNTED, /* It is derived from the counts of blocks, exits and calls. */
    MEASURE_SAMPLED, /* It comes from the time samples in profile.times, so it is an estimate. */
    MEASURE_STORED,  /* Each position and each call has a value for it in profile.costs. */
};

enum measure_unit {
    UNIT_COUNT,
    UNIT_NANOSECONDS
};

struct measure {
    const char *name; /* Its column's name, such as "instructions" or "Ir". */
    enum measure_kind kind;
    enum measure_unit unit;
};

/* The indexes of the measures of a profile that has blocks. */
enum {
    MEASURE_INSTRUCTIONS,
    MEASURE_BLOCK_RUNS,
    MEASURE_HELPER_CALLS,
    MEASURE_CPU_NS,
    MEASURE_SAMPLES,
    BLOCK_MEASURES
};

/* How many values each position and each call has in profile.costs. They are the first measures. */
static inline uint32_t profile_stored_measures(const struct profile *profile)
{
    return profile->events.count;
}

/* Whether the profile describes code as blocks, even if it has none yet. Otherwise it has positions. */
static inline bool profile_has_blocks(const struct profile *profile)
{
    return !profile_stored_measures(profile);
}

/* Whether each call has its inclusive costs, so that they need not be worked out. */
static inline bool profile_has_call_costs(const struct profile *profile)
{
    return profile_stored_measures(profile) && !(profile->flags & PROFILE_GUESSED_COSTS);
}

static inline uint32_t profile_measure_count(const struct profile *profile)
{
    return profile_has_blocks(profile) ? BLOCK_MEASURES : profile_stored_measures(profile);
}

static inline struct measure profile_measure(const struct profile *profile, uint32_t index)
{
    static const struct measure of_blocks[BLOCK_MEASURES] = {{"instructions", MEASURE_COUNTED, UNIT_COUNT},
                                                             {"block_runs", MEASURE_COUNTED, UNIT_COUNT},
                                                             {"helper_calls", MEASURE_COUNTED, UNIT_COUNT},
                                                             {"cpu_ns", MEASURE_SAMPLED, UNIT_NANOSECONDS},
                                                             {"samples", MEASURE_SAMPLED, UNIT_COUNT}};

    if (profile_has_blocks(profile))
        return of_blocks[index];
    return (struct measure){profile_text(profile, profile->events.at[index]), MEASURE_STORED, UNIT_COUNT};
}

/* How many measures were collected. The sampled ones come last, and are left out unless time was sampled. */
static inline uint32_t profile_collected_measures(const struct profile *profile)
{
    uint32_t count = profile_measure_count(profile);

    while (!(profile->flags & PROFILE_TIMED) && profile_measure(profile, count - 1).kind == MEASURE_SAMPLED)
        count--;
    return count;
}

#endif
