/*
 * Only a shard's owner writes to it, so pausing, zeroing and dumping cannot change a counter. They are done
 * by arithmetic instead. Each period that is being measured has a signed adjustment, and
 *
 *     its counts = its adjustment + (paused ? nothing : all that was ever counted)
 *
 * Functions that return bool fail only when memory runs out or, when reading, on bad bytes.
 */
#ifndef EXPORT_STORE_ADJUSTMENTS_H
#define EXPORT_STORE_ADJUSTMENTS_H

#include "export/store/catalog.h"
#include "export/store/raw_counts.h"

struct period {
    struct raw_counts adjustment;
    bool unsettled; /* At one of its boundaries, a thread may have been part-way through planned code. */
};

enum period_kind {
    PERIOD_RUN,   /* Since the start, or the last zeroing. */
    PERIOD_PHASE, /* Since the last dump. */
    PERIOD_KINDS
};

/* Zeroed, they adjust nothing. */
struct adjustments {
    uint64_t zeroings;
    bool paused;    /* It is stored in the header's word. */
    bool has_phase; /* There has been a dump since the last zeroing. Until then the phase is the run. */
    struct period periods[PERIOD_KINDS];
};

void adjustments_write(const struct adjustments *adjustments, struct sink *out);

/* No bytes at all give zeroed adjustments. Free them whether or not this fails. */
bool adjustments_read(struct adjustments *adjustments, const char *bytes, size_t size);
void adjustments_free(struct adjustments *adjustments);

/*
 * Compaction moves counts without touching adjustments, so a reader makes the same moves in its copy of them.
 * The first replaces the ids of `generation` that have been archived since. The second reduces the threads
 * that have been pooled in `now` to their totals.
 */
bool adjustment_follow_moves(struct raw_counts *adjustment, const struct catalog *catalog,
                             uint32_t generation);
bool adjustment_follow_pooling(struct raw_counts *adjustment, const struct catalog *catalog,
                               const struct raw_counts *now);

#endif
