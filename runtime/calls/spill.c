#include "runtime/calls/spill.h"

/* A spill is a series of patterns. Each is `period` activations and then this, which says that they repeat to
 * make `count`, with frames `stride` bytes lower each time. */
struct spill_run {
    size_t period, count;
    uintptr_t stride;
};

static struct spill_run *last_run(const struct buffer *spill)
{
    return (struct spill_run *)(spill->bytes + spill->size) - 1;
}

static size_t run_bytes(size_t period)
{
    return period * sizeof(struct iprof_activation) + sizeof(struct spill_run);
}

static struct iprof_activation predict(const struct spill_run *run, size_t index)
{
    struct iprof_activation model = ((const struct iprof_activation *)run - run->period)[index % run->period];

    return (struct iprof_activation){model.frame - index / run->period * run->stride, model.node};
}

static bool continues(const struct spill_run *run, const struct iprof_activation *activations)
{
    for (size_t i = 0; i < SEGMENT_SIZE; i++) {
        struct iprof_activation next = predict(run, run->count + i);

        if (next.frame != activations[i].frame || next.node != activations[i].node)
            return false;
    }
    return true;
}

static bool repeats(const struct iprof_activation *at, size_t period)
{
    for (size_t i = period; i < SEGMENT_SIZE; i++)
        if (at[i].node != at[i - period].node ||
            at[i - period].frame - at[i].frame != at[0].frame - at[period].frame)
            return false;
    return true;
}

bool spill_push(struct buffer *spill, const struct iprof_activation *activations)
{
    size_t period = 1;

    if (spill->size && continues(last_run(spill), activations)) {
        last_run(spill)->count += SEGMENT_SIZE;
        return true;
    }
    while (period < SEGMENT_SIZE && !repeats(activations, period))
        period++;
    if (!buffer_reserve(spill, run_bytes(period)))
        return false;

    struct buffer longer = {spill->bytes, .size = spill->size + run_bytes(period)};

    memcpy(spill->bytes + spill->size, activations, period * sizeof *activations);
    *last_run(&longer) = (struct spill_run){period, SEGMENT_SIZE,
                                            activations[0].frame - activations[period % SEGMENT_SIZE].frame};
    atomic_signal_fence(
        memory_order_release); /* A fork by another thread must not find a run half written. */
    spill->size = longer.size;
    return true;
}

void spill_pop(struct buffer *spill, struct iprof_activation *activations)
{
    struct spill_run *run = last_run(spill);

    run->count -= SEGMENT_SIZE;
    for (size_t i = 0; i < SEGMENT_SIZE; i++)
        activations[i] = predict(run, run->count + i);
    if (!run->count)
        spill->size -= run_bytes(run->period);
}

bool spill_each_node(const struct buffer *spill, bool (*visit)(struct iprof_stack_node *, void *),
                     void *context)
{
    for (struct buffer rest = *spill; rest.size; rest.size -= run_bytes(last_run(&rest)->period))
        for (size_t i = 0; i < last_run(&rest)->period; i++)
            if (!visit(predict(last_run(&rest), i).node, context))
                return false;
    return true;
}
