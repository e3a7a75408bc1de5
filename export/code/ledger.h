/* Multiplies weights by counts, and sums them by block, method and thread. */
#ifndef EXPORT_CODE_LEDGER_H
#define EXPORT_CODE_LEDGER_H

#include "export/code/groups.h"
#include "export/code/weights.h"

struct ledger {
    const struct profile *profile;
    struct counter_values *values;
    struct sum *open;  /* By counter: what has been added since the last ledger_post(). */
    __int128 *threads; /* By thread, then counter. */
    ARRAY(struct thread_count) cells[CELL_KINDS];
    struct groups cells_by_index[CELL_KINDS];
    bool overflow;
};

bool ledger_open(struct ledger *ledger, const struct profile *profile, struct counter_values *values,
                 uint32_t counters);

/* Adds `count` times the weights, and each thread's part of that, for a block, exit or site. */
void ledger_add_cell(struct ledger *ledger, enum cell_kind kind, uint32_t index, uint64_t count,
                     const struct weight *weights);
void ledger_add_call(struct ledger *ledger, const struct profile_call *call, const struct weight *weights);

/* Credits what has been added to a method, and to a block unless that is NONE. */
void ledger_post(struct ledger *ledger, uint32_t method, uint32_t block);

/* Completes the values. False if one passed 2^64. */
bool ledger_close(struct ledger *ledger);
void ledger_free(struct ledger *ledger);

#endif
