/* Which context each thread counts in. */
#ifndef RUNTIME_THREADS_THREADS_H
#define RUNTIME_THREADS_THREADS_H

#include "runtime/threads/shards.h"

#include <iprof/inline.h>

struct thread {
    struct iprof_context *own;     /* NULL until it attaches, or if it could get none. */
    struct iprof_context *entered; /* One that the VM made, or NULL. */
};

extern __thread struct thread this_thread __attribute__((tls_model("initial-exec")));

/* Where this thread's tallies go, or NULL. In atomic mode its counters are the spare shard's. */
static inline struct iprof_context *thread_context(void)
{
    return this_thread.entered ? this_thread.entered : this_thread.own;
}

static inline struct iprof_context *thread_attached_context(void)
{
    if (!iprof_this_thread.attached)
        iprof_thread_attach();
    return thread_context();
}

bool threads_open(struct error *error);

/* In a forked child, after shards_remap(). */
void threads_after_fork(void);

#endif
