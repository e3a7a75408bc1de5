/* The calls of <iprof/sampling.h>. */
#include <iprof/sampling.h>

#include "export/base/clock.h"
#include "runtime/host/options.h"
#include "runtime/registry/ids.h"
#include "runtime/sampler/blame.h"
#include "runtime/sampler/code_map.h"
#include "runtime/sampler/unwinder.h"
#include "runtime/threads/threads.h"

#include <errno.h>

#define LARGEST_CODE_BYTES ((size_t)1 << 30)

bool iprof_time_enabled(void)
{
    return options_enabled() && host.settings.time;
}

/* The thread is attached because a VM's time in its compiler is worth naming too. */
static bool prepare(void)
{
    if (!iprof_time_enabled() || !host_is_on())
        return false;

    int saved_errno = errno;

    iprof_thread_attach();
    unwinder_load();
    errno = saved_errno;
    return true;
}

static bool can_own_code(uint32_t id)
{
    struct counter_info counter = registry_counter(id);
    const struct method_record *method = ids_method(counter.kind == COUNTER_BLOCK ? counter.method : id);

    return method ? method->state == METHOD_LIVE : ID_CLASS(id) == ID_HELPER;
}

void iprof_code_place(uint32_t block_or_method, const void *start, size_t size_bytes)
{
    if (!block_or_method || size_bytes > LARGEST_CODE_BYTES || !prepare() || !host_lock(LOCK_WRITER))
        return;
    if (can_own_code(block_or_method))
        code_map_place(block_or_method, (uintptr_t)start, size_bytes);
    host_leave();
}

void iprof_code_remove(const void *start, size_t size_bytes)
{
    if (!iprof_time_enabled() || !host_lock(LOCK_WRITER))
        return;
    code_map_remove((uintptr_t)start, size_bytes);
    host_leave();
}

static bool place_function(uint32_t id, const void *function)
{
    uintptr_t start;
    size_t size;

    if (!function || !prepare() || !host_lock(LOCK_WRITER))
        return false;

    bool found = unwinder_find_function((uintptr_t)function, &start, &size);

    if (found)
        code_map_place(id, start, size);
    host_leave();
    return found;
}

void iprof_helper_set_address(iprof_helper_id helper, const void *function)
{
    if (ID_CLASS(helper) == ID_HELPER)
        place_function(helper, function);
}

void iprof_interpreter_set_address(const void *function)
{
    if (place_function(CODE_INTERPRETER, function))
        blame_expect_interpreter();
}

uint64_t iprof_helper_enter(void)
{
    return host.stage == HOST_RUNNING && host.settings.time ? clock_ns(CLOCK_MONOTONIC) : 0;
}

void iprof_helper_leave(iprof_block_id from, iprof_helper_id helper, uint64_t entered)
{
    uint64_t now = entered && ID_CLASS(helper) == ID_HELPER ? iprof_helper_enter() : 0;
    struct iprof_context *context = now > entered ? thread_attached_context() : NULL;
    struct keyed_counter *tally = context ? keyed_get(context, KEYED_WALL_NS, from, helper) : NULL;

    if (tally)
        iprof_plain_add(tally->head.counts, now - entered);
}
