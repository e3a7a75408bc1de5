/* Multiplies weights by counts, and sums them by block, method and thread. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_SUMS_H
#define EXPORT_COMMAND_DISASSEMBLY_SUMS_H

#include "export/command/disassembly/groups.h"
#include "export/command/disassembly/weights.h"

struct sums {
    const struct profile *profile;
    struct filter_values *values;
    struct pending_sum *pending; /* By filter: what has been added since the last sums_flush(). */
    __int128 *threads;           /* By thread, then filter. */
    ARRAY(struct thread_part) parts[COUNT_KINDS];
    struct groups parts_by_index[COUNT_KINDS];
    bool overflow;
};

bool sums_open(struct sums *sums, const struct profile *profile, struct filter_values *values,
               uint32_t filters);

/* Adds `count` times the weights, and each thread's part of that, for a block, exit or site. */
void sums_add_count(struct sums *sums, enum count_kind kind, uint32_t index, uint64_t count,
                    const struct weight *weights);
void sums_add_call(struct sums *sums, const struct profile_call *call, const struct weight *weights);

/* Moves the pending sums to a method, and also to a block unless that is NONE. */
void sums_flush(struct sums *sums, uint32_t method, uint32_t block);

/* Completes the values. False if one passed 2^64. */
bool sums_close(struct sums *sums);
void sums_free(struct sums *sums);

#endif
