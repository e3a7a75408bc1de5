/* From counters to counts: solves plans, and derives the calls that blocks always make. */
#ifndef EXPORT_STORE_RECKON_H
#define EXPORT_STORE_RECKON_H

#include "export/store/catalog.h"
#include "export/store/ledger.h"

struct item_count {
    uint32_t item;
    uint64_t count;
};

struct reckoned_row {
    ARRAY(struct item_count) counts; /* Each item at most once, and never with a count of 0. */
};

enum method_mark {
    MARK_TOUCHED = 1,
    MARK_ESTIMATE = 2,
    MARK_UNSOLVED = 4
};

struct reckoning {
    struct reckoned_row *rows; /* One for each row of the ledger. */
    uint32_t row_count;
    uint64_t *totals;        /* By item. */
    uint8_t *marks;          /* By method. */
    ARRAY(uint32_t) touched; /* Methods. */
};

/* Takes time in proportion to what the ledger touched. False if memory ran out; free it either way. */
bool reckon(struct reckoning *reckoning, const struct catalog *catalog, const struct ledger *ledger);
void reckoning_free(struct reckoning *reckoning);

#endif
