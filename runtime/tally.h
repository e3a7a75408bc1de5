/*
 * Writes a context's tallies: the entries at the end of its shard, and a private index over them.
 *
 * Only the thread that is in the context comes here, but it may do so from a signal handler. So whatever
 * adds or rearranges runs with signals blocked, and nothing is freed while the context lives: a search that
 * was interrupted can at worst miss.
 */
#ifndef RUNTIME_TALLY_H
#define RUNTIME_TALLY_H

#include "export/store/tallies.h"

#include <signal.h>

struct iprof_context;

struct tally {
    uint64_t what; /* From tally_what(). */
    uint64_t key;
    struct entry *entries; /* tally_width() of them. */
    struct tally *chain;
    uint64_t stored_key; /* What the entries hold, which for a call stack is not the key that finds it. */
};

/* A zeroed table is empty. */
struct tally_table {
    volatile uint64_t mask; /* Written after `buckets` and read before, so it is never too large. */
    struct tally **volatile buckets;
    size_t count;
    size_t writable_bytes; /* Of the shard's tallies. */
    struct arena *arena;
    bool full;
};

static inline uint64_t tally_what(enum tally_kind kind, uint32_t id)
{
    return (uint64_t)kind << 32 | id;
}

static inline uint64_t tally_hash(uint64_t what, uint64_t key)
{
    return (key ^ key >> 32 ^ what << 20 ^ what) * 0x9e3779b97f4a7c15U >> 36;
}

static inline struct tally *tally_find(const struct tally_table *table, uint64_t what, uint64_t key)
{
    uint64_t mask = table->mask;
    struct tally *tally = mask ? table->buckets[tally_hash(what, key) & mask] : NULL;

    while (tally && __builtin_expect(tally->key != key || tally->what != what, 0))
        tally = tally->chain;
    return tally;
}

/* Finds or adds one. NULL if there is no room, with the profile marked incomplete. */
struct tally *tally_get(struct iprof_context *context, enum tally_kind kind, uint32_t id, uint64_t key);

/* Blocks every signal and saves errno, until the matching call. */
struct seclusion {
    sigset_t mask;
    int saved_errno;
};

void seclusion_begin(struct seclusion *seclusion);
void seclusion_end(const struct seclusion *seclusion);

/* ---- These need signals blocked. The first two fail as tally_get() does. ---- */

/* Zeroed memory that lasts as long as the context. */
void *tally_allocate(struct iprof_context *context, size_t size);

/* Adds a tally with the model's `what` and keys, at the start of a zeroed record of `size` bytes. */
struct tally *tally_add(struct iprof_context *context, const struct tally *model, size_t size);

/* In a forked child: describes the same tallies, at zero, in the context's new shard. */
void tally_after_fork(struct iprof_context *context);

/* Zeroes the entries and frees the rest. Nothing may count in the context any more. */
void tally_clear(struct iprof_context *context);

#endif
