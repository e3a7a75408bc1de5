/**
 * Contexts: sets of counters that the VM owns.
 *
 * Each thread has a context of its own. Make more for whatever you want a row in threads.tsv for: a vCPU,
 * fiber, isolate or request. A context has one writer at a time; hand it between threads as you would any
 * other memory. It stays private in atomic mode too.
 */
#ifndef IPROF_CONTEXT_H
#define IPROF_CONTEXT_H

#include <iprof/iprof.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct iprof_context iprof_context;

/** NULL when profiling is off or no context can be made. Everywhere below, NULL means the thread's own. */
IPROF_API iprof_context *iprof_context_new(const char *name);

/** End a context that no other thread is in. Its counts stay in the profile. NULL does nothing. */
IPROF_API void iprof_context_free(iprof_context *context);

/** Send this thread's hooks and thread-local emitted code to `context`. Returns the one that it was in. */
IPROF_API iprof_context *iprof_context_switch(iprof_context *context);

/**
 * The value for a pinned register: counter `id` is base[id]. It never moves while the context lives, even
 * across fork. NULL when profiling is off. Reload a cached base after a fiber may have changed threads.
 */
IPROF_API uint64_t *iprof_context_base(iprof_context *context);

/** A base that is safe for any thread, for one that has none yet. Counting through it marks the profile. */
IPROF_API uint64_t *iprof_spare_base(void);

#ifdef IPROF_DISABLE
#include <iprof/disabled/context.h>
#endif

#ifdef __cplusplus
}
#endif

#endif
