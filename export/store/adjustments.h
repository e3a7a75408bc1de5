/*
 * Only a shard's owner writes to it, so pausing, zeroing and reusing counters are all arithmetic. The
 * adjustments hold the other side of that arithmetic:
 *
 *     an period's counts = its archive + its adjustment + (paused ? nothing : the counters now)
 */
#ifndef EXPORT_STORE_ADJUSTMENTS_H
#define EXPORT_STORE_ADJUSTMENTS_H

#include "export/store/raw_counts.h"

struct period {
    ARRAY(char) archive; /* A profile.iprof of retired methods and pooled threads, or empty. */
    struct raw_counts adjustment;
    uint64_t only_serial; /* For a region: the one context that it follows, paused or not. Otherwise 0. */
};

enum {
    PERIOD_RUN,
    PERIOD_PHASE
};

struct adjustments {
    uint64_t zeroings;
    bool paused;
    uint32_t period_count; /* The phase since the last dump has its own period once there has been one. */
    struct period periods[2];
};

void period_free(struct period *period);

/* Adds `now` times `sign` to a raw, if the period is running. False if memory ran out. */
bool period_add_now(const struct period *period, bool paused, struct raw_counts *to,
                    const struct raw_counts *now, int sign);

void adjustments_write(const struct adjustments *adjustments, struct sink *out);

/* False if memory ran out or the bytes are bad. Free the adjustments either way. */
bool adjustments_read(struct adjustments *adjustments, const char *bytes, size_t size);
void adjustments_free(struct adjustments *adjustments);

#endif
