/** ABI: the per-thread words that inline hooks and emitted code read. Only iprof writes them. */
#ifndef IPROF_ABI_THREAD_H
#define IPROF_ABI_THREAD_H

#include <iprof/iprof.h>

#ifdef __cplusplus
extern "C" {
#endif

struct iprof_thread_state {
    uint64_t *counters; /**< The current context's base. */
    uintptr_t shift;    /**< The same, less the spare shard's address; so 0, as at first, selects that. */
    uint32_t limit;     /**< Ids from 1 to this need a plain add and nothing else. */
    uint32_t block;     /**< The last block entered through a C hook, for the time sampler. */
    uint32_t attached;  /**< 0 until the thread attaches. */
    uint32_t shared;    /**< Whether it is attached to counters that other threads add to as well. */
};

#ifndef IPROF_DISABLE

#ifdef IPROF_EMBED_H
/* @THREAD_LOCALS: iprof_embed.h has its own forms of what follows. */
#else
IPROF_API extern __thread struct iprof_thread_state iprof_this_thread
    __attribute__((tls_model("initial-exec")));

#define IPROF_LOADED 1
#define iprof_thread_counters() (iprof_this_thread.counters)
#define iprof_thread_covers(id) ((id) - 1 < iprof_this_thread.limit) /* Id 0 wraps around. */
#define iprof_thread_note_block(id) (iprof_this_thread.block = (id))
#endif

/** Add to a counter that has one writer. A signal handler on the same thread may count as well. */
static inline void iprof_plain_add(uint64_t *counter, uint64_t amount)
{
#if defined(__x86_64__)
    /* One instruction, so no signal splits it. The braces hold the AT&T and the Intel syntax. */
    __asm__("add{q %1, %0| qword ptr %0, %1}" : "+m"(*counter) : "er"(amount) : "cc");
#else
    __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
#endif
}

#endif

#ifdef __cplusplus
}
#endif

#endif
