/*
 * Maps shards, and lends them to threads and contexts. Nothing here locks or allocates, since a thread's
 * first hook may run in a signal handler.
 */
#ifndef RUNTIME_THREADS_SHARDS_H
#define RUNTIME_THREADS_SHARDS_H

#include "export/store/shard.h"
#include "runtime/host/host.h"
#include "runtime/sampler/sampler.h"
#include "runtime/threads/keyed.h"

#include <iprof/context.h>

enum context_state {
    CONTEXT_FREE,
    CONTEXT_IN_USE,
    CONTEXT_ENDING /* It is on compaction's list, which archives it once nothing can count in it. */
};

/* A shard and whoever has it. It is never freed, only lent again. */
struct iprof_context {
    _Alignas(1024) struct keyed_table keyed[KEYED_WRITERS];
    struct call_stack *stack; /* NULL until the first activation. */
    struct shard shard;
    size_t counter_bytes; /* The size of their mapping. */
    uint32_t slot;
    uint64_t *shared_set; /* In atomic mode, where a thread's plain counters are. */

    _Atomic enum context_state state;
    _Atomic uint64_t serial;
    _Atomic pid_t thread;  /* The kernel's id of the thread whose own it is, or 0 for one that the VM made. */
    _Atomic bool freed;    /* By the VM. */
    bool shared;           /* As SLOT_SHARED. */
    bool named;            /* By the VM. */
    _Atomic uint32_t next; /* The slot of the next on the list of free or of ending contexts, or 0. */
    char name[SLOT_NAME_BYTES];

    struct sampling sampling;
    _Atomic(struct thread *) occupant; /* The last thread to switch to it. */
    _Atomic bool being_sampled;        /* A thread is writing to its WRITER_SAMPLER table. */

    /* What compaction has archived of it so far. */
    struct {
        uint32_t owner; /* Of its buckets, or 0. */
        bool counted;
        uint64_t totals[THREAD_TOTALS];
    } archived;
};

/* Maps the spare shard, when the profile starts. */
bool shards_open(void);

/* How many slots have been used; and the context in one, which is NULL if it has no shard mapped. */
uint32_t shards_count(void);
struct iprof_context *shards_context(uint32_t slot);

/* For store.own_shard. */
struct shard *shards_get(uint32_t slot);

struct store_slot *shards_slot(const struct iprof_context *context);

/* NULL if no shard can be had. */
struct iprof_context *shards_claim(const char *name, pid_t thread, bool shared);
void shards_rename(struct iprof_context *context, const char *name);

/* Takes back a shard whose counters are all zero. */
void shards_release(struct iprof_context *context);

/* The number of counters that every shard has room for. It falls if address space runs short. */
uint32_t shards_capacity(void);

/* Makes counters up to `id` writable in every shard, and then issues them. The caller holds LOCK_REGISTRY. */
bool shards_issue(uint32_t id);

/*
 * In a forked child. The first puts the shards of host.store where the parent's were, since registers hold
 * those addresses, and frees those of threads other than `survivor`. The second puts private memory there
 * instead.
 */
bool shards_after_fork(struct iprof_context *survivor);
void shards_detach(void);

#endif
