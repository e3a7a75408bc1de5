/*
 * Writes a table of keyed counters: entries in the context's shard, and a private hash index over them.
 *
 * A table has one writer at a time, which may be interrupted by a signal handler that uses it too. So
 * whatever adds or rearranges runs with signals blocked, and no memory is freed while the context lives: a
 * search that was interrupted can at worst miss. Compaction clears the tags of entries that it has archived,
 * and the writer later uses those entries again.
 */
#ifndef RUNTIME_THREADS_KEYED_H
#define RUNTIME_THREADS_KEYED_H

#include "export/store/keyed.h"

#include <iprof/abi/call_stack.h>

struct iprof_context;

struct keyed_counter {
    struct iprof_stack_node head; /* Its `key` is the hash, and its `counts` are the entry's values. */
    struct keyed_counter *chain;

    /* For a call stack: see calls/stack.h. */
    struct keyed_counter *parent, *outermost;
    uint64_t path;
};

struct keyed_index {
    volatile uint64_t mask; /* Written after `buckets` and read before, so it is never too large. */
    struct keyed_counter **volatile buckets;
};

/* A zeroed table is empty. */
struct keyed_table {
    struct keyed_index index;
    uint32_t count;            /* Of entries. */
    _Atomic uint32_t archived; /* How many of those in the index have lost their tag. */
    struct keyed_counter *free;
    struct arena *arena;
    bool full;
};

static inline struct keyed_entry *keyed_entry_of(const struct keyed_counter *counter)
{
    return (struct keyed_entry *)((char *)counter->head.counts - offsetof(struct keyed_entry, values));
}

static inline uint64_t keyed_hash(uint64_t tag, uint64_t key)
{
    uint64_t product = (key ^ key >> 32 ^ tag << 28 ^ tag >> 36) * 0x9e3779b97f4a7c15U;

    return product >> 32 | product << 32;
}

static inline struct keyed_counter *keyed_bucket(const struct keyed_index *index, uint64_t hash)
{
    uint64_t mask = index->mask;

    return mask ? index->buckets[hash & mask] : NULL;
}

/* The tag is compared first: an entry whose tag names live code is not being used again meanwhile. */
static inline struct keyed_counter *keyed_find(const struct keyed_table *table, uint64_t tag, uint64_t key)
{
    struct keyed_counter *counter = keyed_bucket(&table->index, keyed_hash(tag, key));

    while (counter &&
           __builtin_expect(keyed_entry_of(counter)->tag != tag || keyed_entry_of(counter)->key != key, 0))
        counter = counter->chain;
    return counter;
}

/* Finds or adds one. NULL if it cannot be added, with the profile marked incomplete. */
struct keyed_counter *keyed_get(struct iprof_context *context, enum keyed_writer writer, uint64_t tag,
                                uint64_t key);

/* ---- These need signals blocked, and fail as keyed_get() does. ---- */

/* Zeroed memory that lasts as long as the context. */
void *keyed_allocate(struct keyed_table *table, size_t size);

/* Gives a counter a new entry, and enters it in the index under its `head.key`. */
bool keyed_enter(struct iprof_context *context, enum keyed_writer writer, struct keyed_counter *counter,
                 uint64_t tag, uint64_t key);

/* ---- These need the table to have no writer. ---- */

/* In a forked child: empties the table, but keeps its memory, since open activations point into it. */
void keyed_after_fork(struct keyed_table *table);

/* Frees the index and everything that keyed_allocate() gave. */
void keyed_clear(struct keyed_table *table);

#endif
