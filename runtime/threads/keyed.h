/*
 * Writes a context's tallies: the entries at the end of its shard, and a private index over them.
 *
 * Only the thread that is in the context comes here, but it may do so from a signal handler. So whatever
 * adds or rearranges runs with signals blocked, and nothing is freed while the context lives: a search that
 * was interrupted can at worst miss.
 */
#ifndef RUNTIME_THREADS_KEYED_H
#define RUNTIME_THREADS_KEYED_H

#include "export/store/keyed.h"

#include <iprof/calls_inline.h>
#include <signal.h>

struct iprof_context;

struct keyed_counter {
    struct iprof_tally head; /* Its counts are the values of keyed_width() entries. */
    uint64_t key;
    uint32_t id;
    enum keyed_kind kind;
};

/* A zeroed table is empty. */
struct keyed_table {
    struct iprof_tally_index index;
    size_t count;
    size_t writable_bytes; /* Of the shard's tallies. */
    struct arena *arena;
    bool full;
};

static inline uint64_t keyed_hash(enum keyed_kind kind, uint32_t id, uint64_t key)
{
    uint64_t product = (key ^ key >> 32 ^ (uint64_t)id << 28 ^ kind) * 0x9e3779b97f4a7c15U;

    return product >> 32 | product << 32;
}

static inline struct keyed_counter *keyed_find(const struct keyed_table *table, enum keyed_kind kind,
                                               uint32_t id, uint64_t key)
{
    uint64_t mask = table->index.mask;
    struct keyed_counter *tally =
        mask ? (struct keyed_counter *)table->index.buckets[keyed_hash(kind, id, key) & mask] : NULL;

    while (tally && __builtin_expect(tally->key != key || tally->id != id || tally->kind != kind, 0))
        tally = (struct keyed_counter *)tally->head.chain;
    return tally;
}

/* Finds or adds one. NULL if there is no room, with the profile marked incomplete. */
struct keyed_counter *keyed_get(struct iprof_context *context, enum keyed_kind kind, uint32_t id,
                                uint64_t key);

/* Blocks every signal and saves errno, until the matching call. */
struct signal_state {
    sigset_t mask;
    int saved_errno;
};

void signals_block(struct signal_state *signals);
void signals_restore(const struct signal_state *signals);

/* ---- These need signals blocked. The first two fail as keyed_get() does. ---- */

/* Zeroed memory that lasts as long as the context. */
void *keyed_allocate(struct iprof_context *context, size_t size);

/* Adds a tally like the model, at the start of a zeroed record of `size` bytes. */
struct keyed_counter *keyed_add(struct iprof_context *context, const struct keyed_counter *model,
                                size_t size);

/* In a forked child: describes the same tallies, at zero, in the context's new shard. */
void keyed_after_fork(struct iprof_context *context);

/* Withdraws the entries and frees the rest. Nothing may count in the context any more. */
void keyed_clear(struct iprof_context *context);

#endif
