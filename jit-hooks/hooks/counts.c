/* The exported forms of the hooks that add to a counter, and the slow path that they share with the inline
 * ones. */
#include "runtime/host/messages.h"
#include "runtime/registry/ids.h"
#include "runtime/threads/threads.h"

__attribute__((noinline)) static void add_slowly(uint32_t id, uint64_t amount, const char *call)
{
    uint32_t issued = atomic_load_explicit(&host.issued, memory_order_acquire); /* From shards_issue(). */

    if (id - 1 >= issued) {
        host_reject(call);
        return;
    }
    if (__builtin_expect(!iprof_this_thread.attached, 0))
        iprof_thread_attach();
    if (!iprof_this_thread.shift || iprof_this_thread.shared) {
        __atomic_fetch_add((uint64_t *)((uintptr_t)&host.spare[id] + iprof_this_thread.shift), amount,
                           __ATOMIC_RELAXED);
        return;
    }
    iprof_plain_add(&iprof_this_thread.counters[id], amount);
    if (host.calls)
        iprof_plain_add(&iprof_this_thread.counters[0], amount * (uint64_t)ids_counter(id).instructions);
    else
        iprof_this_thread.limit = issued;
}

static inline void add(uint32_t id, uint64_t amount, const char *call)
{
    if (__builtin_expect(id - 1 < iprof_this_thread.limit, 1)) /* Id 0 wraps around. */
        iprof_plain_add(&iprof_this_thread.counters[id], amount);
    else if (id)
        add_slowly(id, amount, call);
}

/* Aligned so that the whole fast path is in one fetch line. */
#define HOOK __attribute__((aligned(64)))

HOOK void iprof_counter_add(uint32_t id, uint64_t amount)
{
    add(id, amount, "iprof_counter_add or an inline hook");
}

HOOK void iprof_block_enter(iprof_block_id block)
{
    iprof_this_thread.block = block;
    add(block, 1, __func__);
}

HOOK void iprof_site_call(iprof_site_id site)
{
    add(site, 1, __func__);
}

HOOK void iprof_exit_take(iprof_exit_id exit)
{
    add(exit, 1, __func__);
}

HOOK void iprof_edge_take(iprof_edge_id edge)
{
    add(edge, 1, __func__);
}

HOOK void iprof_stat_add(iprof_stat_id stat, uint64_t amount)
{
    add(stat, amount, __func__);
}
