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
    MARK_TOUCHED = 1,
    MARK_ESTIMATE = 2,
    MARK_UNSOLVED = 4
};

struct derived {
    struct derived_thread *rows; /* One for each row of the raw. */
    uint32_t row_count;
    uint64_t *totals;        /* By item. */
    uint8_t *marks;          /* By method. */
    ARRAY(uint32_t) touched; /* Methods. */
};

/* Takes time in proportion to what the raw touched. False if memory ran out; free it either way. */
bool derive_counts(struct derived *derived, const struct catalog *catalog, const struct raw_counts *raw);
void derived_free(struct derived *derived);

#endif
