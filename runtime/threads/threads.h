/* Which context each thread counts in. */
#ifndef RUNTIME_THREADS_THREADS_H
#define RUNTIME_THREADS_THREADS_H

#include "runtime/threads/shards.h"

#include <iprof/inline.h>

struct thread {
    struct iprof_context *current; /* `entered` if there is one, and otherwise `own`. */
    struct iprof_context *own;     /* NULL until the thread attaches, or if it could get none. */
    struct iprof_context *entered; /* One that the VM made, or NULL. */
};

extern __thread struct thread this_thread __attribute__((tls_model("initial-exec")));

/* Where this thread's keyed counters go, or NULL. In atomic mode its plain counters are a shared set's. */
static inline struct iprof_context *thread_attached_context(void)
{
    if (!iprof_this_thread.attached)
        iprof_thread_attach();
    return this_thread.current;
}

/* Makes the key whose destructor says that a thread is ending. */
void threads_prepare(void);

/* Whether nothing can count in an ending context any more. */
bool threads_context_is_over(const struct iprof_context *context);

/* In a forked child, after shards_after_fork(). */
void threads_after_fork(void);

#endif
