/* From counters to counts: solves plans, and derives the calls that blocks always make. */
#ifndef EXPORT_STORE_DERIVE_H
#define EXPORT_STORE_DERIVE_H

#include "export/store/catalog.h"
#include "export/store/raw_counts.h"

struct item_count {
    uint32_t item;
    uint64_t count;
};

struct derived_thread {
    ARRAY(struct item_count) counts; /* Each item at most once, and never with a count of 0. */
};

enum method_mark {
    MARK_TOUCHED = 1,    /* One of its counters is not zero. */
    MARK_BELOW_ZERO = 2, /* Its plan gave a negative count, which only an unfinished activation can cause. */
    MARK_UNSOLVED = 4    /* Used while deriving. */
};

struct derived {
    struct derived_thread *threads; /* One for each of the raw counts' threads. */
    uint32_t thread_count;
    uint64_t *totals;        /* By item. */
    uint8_t *marks;          /* By index in catalog.named. */
    ARRAY(uint32_t) touched; /* Likewise. */
};

enum derive_mode {
    /* No thread has a negative count, or more exits from a block than runs of it. */
    DERIVE_CONSISTENT,
    /* Counts are linear in the counters, and wrap. This suits adjustments, which may be negative. */
    DERIVE_LINEAR
};

/* Takes time in proportion to what the threads touched. False if memory ran out; free it either way. */
bool derive_counts(struct derived *derived, const struct catalog *catalog, const struct raw_counts *raw,
                   enum derive_mode mode);
void derived_free(struct derived *derived);

/* Adds up one thread, with room to pass 64 bits. `counts` are the raw counts that `thread` was derived from.
 */
void derive_totals(cost totals[THREAD_TOTALS], const struct catalog *catalog,
                   const struct derived_thread *thread, const struct thread_counts *counts);

#endif
