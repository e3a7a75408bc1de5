#include "runtime/control/counters.h"

#include "runtime/compaction/compilation.h"
#include "runtime/registry/records.h"

#include <iprof/control.h>

/*
 * By counter: what ended threads and contexts counted. While `version` is odd, one shard's value is moving
 * there, and a reader goes by the other fields; so it need not wait, even if the thread that is moving it has
 * been stopped.
 */
static struct {
    struct area sums;
    _Atomic uint64_t version, new_sum;
    _Atomic uint32_t id, slot;
} ended;

#define LOAD(field) atomic_load_explicit(&(field), memory_order_acquire)
#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_release)

static _Atomic uint64_t *sum_if_mapped(uint32_t id)
{
    return area_peek(&ended.sums, id * sizeof(uint64_t));
}

bool counters_collect(struct iprof_context *context, uint32_t id, uint64_t *counter)
{
    _Atomic uint64_t *sum = area_item(&ended.sums, _Atomic uint64_t, id);

    if (!sum)
        return false;
    STORE(ended.id, id);
    STORE(ended.slot, context->slot);
    STORE(ended.new_sum, *sum + *counter);
    STORE(ended.version, ended.version + 1);
    STORE(*sum, ended.new_sum);
    __atomic_store_n(counter, 0, __ATOMIC_RELEASE);
    STORE(ended.version, ended.version + 1);
    return true;
}

void counters_forget(uint32_t id)
{
    if (sum_if_mapped(id) && *sum_if_mapped(id))
        STORE(*sum_if_mapped(id), 0);
}

void counters_after_fork(void)
{
    memset(&ended, 0, sizeof ended);
}

static uint64_t sum_shards(uint32_t id, uint32_t left_out)
{
    uint64_t sum = 0;

    for (uint32_t slot = 0, count = shards_count(); slot < count; slot++) {
        const struct iprof_context *context = shards_context(slot);

        if (context && slot != left_out && context->state != CONTEXT_FREE &&
            !(host.atomic && context->thread))
            sum += __atomic_load_n(&context->shard.counters[id], __ATOMIC_ACQUIRE);
    }
    return sum;
}

uint64_t iprof_counter_read(uint32_t id)
{
    if (ids_counter(id).kind == COUNTER_UNUSED)
        return id ? record_reject(__func__) : 0;
    if (host.stage != HOST_RUNNING || host_is_foreign_child())
        return 0;
    for (;;) {
        uint64_t version = LOAD(ended.version), sum;

        if (version % 2 && LOAD(ended.id) == id)
            sum = LOAD(ended.new_sum) + sum_shards(id, LOAD(ended.slot));
        else
            sum = (sum_if_mapped(id) ? LOAD(*sum_if_mapped(id)) : 0) + sum_shards(id, NONE);
        if (version == LOAD(ended.version))
            return sum;
    }
}

static void add_instructions(uint32_t id, void *sum)
{
    uint64_t weight = counter_notes(id)->weights[TOTAL_INSTRUCTIONS];

    *(uint64_t *)sum += weight ? weight * iprof_counter_read(id) : 0;
}

uint64_t iprof_method_read(iprof_method_id method)
{
    GUARD(guard, LOCK_REGISTRY);
    struct compilation compilation;
    uint64_t sum = 0;

    if (!record_begin(&guard, __func__, method, OF_METHOD) || !compilation_load(&compilation, method))
        return 0;
    compilation_each (record, &compilation) {
        record_each_new_counter(record, add_instructions, &sum);
        if (record->type == LOG_EXIT_LINK)
            sum += counter_notes(record->id)->weights[TOTAL_INSTRUCTIONS] * iprof_counter_read(record->b);
    }
    return (int64_t)sum < 0 ? 0
                            : sum; /* An unfinished activation of a planned method can take it below zero. */
}
