/** The hooks of <iprof/iprof.h> without the call, for interpreters written in C or C++. */
#ifndef IPROF_INLINE_H
#define IPROF_INLINE_H

#include <iprof/iprof.h>

#ifdef __cplusplus
extern "C" {
#endif

/** ABI: inline hooks and emitted code read this. Only iprof writes it. */
struct iprof_thread_state {
    uint64_t *counters; /**< The current context's base. */
    uintptr_t shift;    /**< The same, less the spare shard's address; so 0, as at first, selects that. */
    uint32_t limit;     /**< Ids from 1 to this need a plain add and nothing else. */
    uint32_t block;     /**< The last block entered through a C hook, for the time sampler. */
    uint32_t attached;  /**< 0 until the thread attaches. */
};

#ifndef IPROF_DISABLE
IPROF_API extern __thread struct iprof_thread_state iprof_this_thread
    __attribute__((tls_model("initial-exec")));
#endif

/** Add `amount` to any counter, in any mode: a loop's trip count, say. A hook like the others. */
IPROF_API void iprof_counter_add(uint32_t id, uint64_t amount);

/** Add to a counter that has one writer. A signal handler on the same thread may count as well. */
static inline void iprof_plain_add(uint64_t *counter, uint64_t amount)
{
#if defined(__x86_64__)
    __asm__("addq %1, %0" : "+m"(*counter) : "er"(amount) : "cc"); /* One instruction: no signal splits it. */
#else
    __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
#endif
}

#ifdef IPROF_DISABLE
#pragma GCC system_header
// clang-format off
IPROF_API void iprof_counter_add(uint32_t id, uint64_t amount) {}
static inline void iprof_count_inline(uint32_t id) {}
static inline void iprof_block_enter_inline(iprof_block_id block) {}
// clang-format on
#else
static inline void iprof_count_inline(uint32_t id)
{
    if (__builtin_expect(id - 1 < iprof_this_thread.limit, 1)) /* Id 0 wraps around. */
        iprof_plain_add(&iprof_this_thread.counters[id], 1);
    else if (id)
        iprof_counter_add(id, 1);
}

static inline void iprof_block_enter_inline(iprof_block_id block)
{
    iprof_this_thread.block = block;
    iprof_count_inline(block);
}
#endif

static inline void iprof_site_call_inline(iprof_site_id site)
{
    iprof_count_inline(site);
}

static inline void iprof_exit_take_inline(iprof_exit_id exit)
{
    iprof_count_inline(exit);
}

static inline void iprof_edge_take_inline(iprof_edge_id edge)
{
    iprof_count_inline(edge);
}

#ifdef __cplusplus
}
#endif

#endif
