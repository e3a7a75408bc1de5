/* The calls of <iprof/sampling.h>. */
#include <iprof/sampling.h>

#include "export/base/clock.h"
#include "runtime/host/guard.h"
#include "runtime/host/messages.h"
#include "runtime/host/options.h"
#include "runtime/registry/registry.h"
#include "runtime/sampler/blame.h"
#include "runtime/sampler/code_map.h"
#include "runtime/sampler/symbols.h"
#include "runtime/sampler/unwinder.h"
#include "runtime/threads/threads.h"

#define LARGEST_CODE_BYTES ((size_t)1 << 30)

bool iprof_time_enabled(void)
{
    return options_enabled() && options_current()->time;
}

/* The thread is attached because a VM's time in its compiler is worth naming too. */
static bool prepare(void)
{
    if (!iprof_time_enabled() || !host_start())
        return false;

    GUARD(guard, 0);

    iprof_thread_attach();
    unwinder_load();
    return true;
}

static bool can_own_code(uint32_t id)
{
    struct counter_info counter = ids_counter(id);

    return ids_is_live(counter.kind == COUNTER_BLOCK ? counter.method : id) || registry_is_helper(id);
}

void iprof_code_place(uint32_t block_or_method, const void *start, size_t size_bytes)
{
    if (!block_or_method || !prepare())
        return;

    GUARD(guard, LOCK_REGISTRY);

    if (guard.status == IPROF_OK && size_bytes <= LARGEST_CODE_BYTES && can_own_code(block_or_method))
        code_map_place(block_or_method, (uintptr_t)start, size_bytes);
    else
        host_reject(__func__);
}

void iprof_code_remove(const void *start, size_t size_bytes)
{
    if (!host.time)
        return;

    GUARD(guard, LOCK_REGISTRY);

    if (guard.status == IPROF_OK)
        code_map_remove((uintptr_t)start, size_bytes);
}

static bool place_function(const char *call, uint32_t id, const void *function)
{
    uintptr_t start;
    size_t size;

    if (!function || !prepare())
        return false;

    GUARD_FOR(guard, LOCK_REGISTRY, call);
    bool found = guard.status == IPROF_OK && unwinder_find_function((uintptr_t)function, &start, &size);

    if (found && id != CODE_INTERPRETER) { /* An interpreter takes in all its handlers. */
        size = symbols_function_size((uintptr_t)function, start + size - (uintptr_t)function);
        start = (uintptr_t)function;
    }
    if (found)
        code_map_place(id, start, size);
    return found;
}

void iprof_helper_set_address(iprof_helper_id helper, const void *function)
{
    if (registry_is_helper(helper))
        place_function(__func__, helper, function);
    else if (helper)
        host_reject(__func__);
}

void iprof_interpreter_set_address(const void *function)
{
    if (place_function(__func__, CODE_INTERPRETER, function))
        blame_expect_interpreter();
}

uint64_t iprof_helper_enter(void)
{
    return host.stage == HOST_RUNNING && host.time ? clock_ns(CLOCK_MONOTONIC) : 0;
}

void iprof_helper_leave(iprof_block_id from, iprof_helper_id helper, uint64_t entered)
{
    uint64_t now = entered && helper ? iprof_helper_enter() : 0;

    if (now <= entered)
        return;
    if (!registry_is_helper(helper) || (from && ids_counter(from).kind != COUNTER_BLOCK)) {
        host_reject(__func__);
        return;
    }

    struct iprof_context *context = thread_attached_context();
    struct keyed_counter *counter =
        context ? keyed_get(context, WRITER_HOOKS, TAG(KEYED_WALL_NS, from), helper) : NULL;

    if (counter)
        iprof_plain_add(counter->head.counts, now - entered);
}
