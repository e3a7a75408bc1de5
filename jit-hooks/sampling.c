/* The calls of <iprof/sampling.h>. */
#include <iprof/sampling.h>

#include "runtime/options.h"
#include "runtime/registry.h"
#include "runtime/threads.h"

#include <time.h>

bool iprof_time_enabled(void)
{
    return options_enabled() && host.settings.time;
}

void iprof_code_place(uint32_t block_or_method, const void *start, size_t size_bytes)
{
    (void)block_or_method, (void)start, (void)size_bytes;
}

void iprof_code_remove(const void *start, size_t size_bytes)
{
    (void)start, (void)size_bytes;
}

void iprof_helper_set_address(iprof_helper_id helper, const void *function)
{
    (void)helper, (void)function;
}

uint64_t iprof_helper_enter(void)
{
    struct timespec now;

    if (host.stage != HOST_RUNNING || !host.settings.time)
        return 0;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void iprof_helper_leave(iprof_block_id from, iprof_helper_id helper, uint64_t entered)
{
    uint64_t now = entered && ID_CLASS(helper) == ID_HELPER ? iprof_helper_enter() : 0;
    struct iprof_context *context = now > entered ? thread_attached_context() : NULL;
    struct tally *tally = context ? tally_get(context, TALLY_WALL_NS, from, helper) : NULL;

    if (tally)
        iprof_plain_add(&tally->entries->value, now - entered);
}
