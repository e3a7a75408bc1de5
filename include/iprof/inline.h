/** The hooks of <iprof/iprof.h> without the call, for interpreters written in C or C++. */
#ifndef IPROF_INLINE_H
#define IPROF_INLINE_H

#include <iprof/abi/thread.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Add `amount` to any counter, in any mode: a loop's trip count, say. A hook like the others. */
IPROF_API void iprof_counter_add(uint32_t id, uint64_t amount);

#ifdef IPROF_DISABLE
#include <iprof/disabled/inline.h>
#else

static inline void iprof_stat_add_inline(iprof_stat_id stat, uint64_t amount)
{
    if (__builtin_expect(iprof_thread_covers(stat), 1))
        iprof_plain_add(&iprof_thread_counters()[stat], amount);
    else if (stat)
        iprof_counter_add(stat, amount);
}

static inline void iprof_count_inline(uint32_t id)
{
    iprof_stat_add_inline(id, 1);
}

static inline void iprof_block_enter_inline(iprof_block_id block)
{
    if (__builtin_expect(iprof_thread_covers(block), 1)) {
        iprof_thread_note_block(block);
        iprof_plain_add(&iprof_thread_counters()[block], 1);
    } else if (block) {
        iprof_block_enter(block);
    }
}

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

#endif

#ifdef __cplusplus
}
#endif

#endif
