/* Maps shards, and lends them to threads and contexts. The caller holds LOCK_WRITER. */
#ifndef RUNTIME_THREADS_SHARDS_H
#define RUNTIME_THREADS_SHARDS_H

#include "runtime/host/host.h"
#include "runtime/sampler/sampler.h"
#include "runtime/threads/keyed.h"

#include <iprof/context.h>

/* A shard and whoever has it. It is never freed or unmapped, only lent again. */
struct iprof_context {
    uint64_t *counters;
    uint32_t slot;
    uint64_t serial; /* SERIAL_FREE while nobody has it. */
    pid_t thread;    /* The kernel's id of the thread whose own it is, or 0 for one that the VM made. */
    bool named;      /* By the VM. */
    bool ending;     /* Its thread has begun to exit. */
    struct iprof_context *next; /* Among the free, or the ending. */
    struct keyed_table keyed;
    struct call_stack *stack; /* NULL until the first activation. */
    struct sampling sampling;
    _Atomic(struct thread *) occupant; /* The last thread to switch to it. */
};

/* Maps the spare shard of host.store. */
bool shards_open(struct error *error);

/* Makes counters up to `id` writable in every shard, and then issues them. */
bool shards_issue(uint32_t id);

/* NULL if no shard can be had. `shared` is as in struct store_slot. */
struct iprof_context *shards_claim(const char *name, pid_t thread, bool shared);
void shards_rename(struct iprof_context *context, const char *name);

/* Moves the counts to the log, and frees the shard. Nothing may count in it any more. */
void shards_release(struct iprof_context *context);

/* Every context that has been mapped, by slot; NULL past the last. Slot 0 is the spare. */
struct iprof_context *shards_context(uint32_t slot);

/* Its tallies. They start out inaccessible: whoever writes them makes room with mprotect(). */
static inline struct keyed_area *shards_keyed_area(const struct iprof_context *context)
{
    return (struct keyed_area *)(context->counters + host.store.geometry.capacity);
}

/* Before a fork: describes the same shards in the child's store. */
bool shards_copy_slots(struct store *to);

/*
 * In a forked child: puts the shards of host.store where the parent's were, since registers hold those
 * addresses, and frees those of threads other than `survivor`. With no store, puts private memory there.
 */
bool shards_remap(struct iprof_context *survivor, bool have_store);

#endif
