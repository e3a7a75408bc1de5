/* Reading a shard: one thread's or context's counters. */
#ifndef EXPORT_STORE_SHARD_H
#define EXPORT_STORE_SHARD_H

#include "export/store/raw_counts.h"
#include "export/store/store.h"

/* A shard's mappings. */
struct shard {
    _Atomic(uint64_t *) counters;
    struct area keyed[KEYED_WRITERS];
};

/* Sets up the keyed areas, with nothing mapped. */
void shard_describe(struct shard *shard, struct store *store, uint32_t slot);

/* The counters in one page of the smallest size. */
#define COUNTERS_PER_PAGE ((uint32_t)(4096 / sizeof(uint64_t)))

/*
 * The first counter from `id` on whose page may have been written to, or NONE. Reading any other page would
 * allocate it. `fd` is store_descriptor(); where that or the system cannot tell, the answer is `id`.
 */
uint32_t shard_next_touched(const struct store *store, int fd, uint32_t slot, uint32_t id);

/*
 * With IPROF_CALLS=1, counter 0 holds the instructions that have run since the last call or return, and this
 * finds the call stack that they belong to. NULL if there is none.
 */
struct keyed_entry *shard_open_frame(struct shard *shard, uint32_t keyed_count);

/* Appends a shard's counts, unsorted. False if memory ran out. */
bool shard_read(struct store *store, uint32_t slot, struct thread_counts *counts);

#endif
