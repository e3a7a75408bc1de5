/* The exported hooks: the inline ones, and their slow path. */
#include "runtime/registry/registry.h"
#include "runtime/threads/threads.h"

__attribute__((noinline)) void iprof_counter_add(uint32_t id, uint64_t amount)
{
    uint32_t issued = atomic_load_explicit(&host.issued, memory_order_acquire); /* From shards_issue(). */

    if (id - 1 >= issued)
        return;
    if (__builtin_expect(!iprof_this_thread.attached, 0))
        iprof_thread_attach();
    if (!iprof_this_thread.shift) {
        __atomic_fetch_add(&host.spare[id], amount, __ATOMIC_RELAXED);
        return;
    }
    iprof_plain_add(&iprof_this_thread.counters[id], amount);
    if (host.settings.calls)
        iprof_plain_add(&iprof_this_thread.counters[0], amount * (uint64_t)registry_counter(id).instructions);
    else
        iprof_this_thread.limit = issued;
}

/* Aligned so that the whole fast path is in one fetch line. */
#define HOOK __attribute__((aligned(64)))

HOOK void iprof_block_enter(iprof_block_id block)
{
    iprof_block_enter_inline(block);
}

HOOK void iprof_site_call(iprof_site_id site)
{
    iprof_count_inline(site);
}

void iprof_exit_take(iprof_exit_id exit) __attribute__((alias("iprof_site_call")));
void iprof_edge_take(iprof_edge_id edge) __attribute__((alias("iprof_site_call")));
