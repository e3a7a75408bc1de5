#include "runtime/calls/spill.h"

#include <sys/mman.h>

/* It follows the `period` activations that it repeats, `stride` bytes lower each time. */
struct spill_run {
    size_t period, count;
    uintptr_t stride;
};

static struct spill_run *last_run(const struct spill *spill)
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

    return (struct iprof_activation){model.frame - index / run->period * run->stride, model.tally};
}

static bool continues(const struct spill_run *run, const struct iprof_activation *activations)
{
    for (size_t i = 0; i < SEGMENT_SIZE; i++) {
        struct iprof_activation next = predict(run, run->count + i);

        if (next.frame != activations[i].frame || next.tally != activations[i].tally)
            return false;
    }
    return true;
}

static bool repeats(const struct iprof_activation *at, size_t period)
{
    for (size_t i = period; i < SEGMENT_SIZE; i++)
        if (at[i].tally != at[i - period].tally ||
            at[i - period].frame - at[i].frame != at[0].frame - at[period].frame)
            return false;
    return true;
}

static bool reserve(struct spill *spill, size_t more)
{
    if (more <= spill->room - spill->size)
        return true;

    size_t room = grains(2 * spill->room + more);
    char *bytes = spill->bytes ? mremap(spill->bytes, spill->room, room, MREMAP_MAYMOVE)
                               : mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (bytes == MAP_FAILED)
        return false;
    spill->bytes = bytes;
    spill->room = room;
    return true;
}

bool spill_push(struct spill *spill, const struct iprof_activation *activations)
{
    size_t period = 1;

    if (spill->size && continues(last_run(spill), activations)) {
        last_run(spill)->count += SEGMENT_SIZE;
        return true;
    }
    while (period < SEGMENT_SIZE && !repeats(activations, period))
        period++;
    if (!reserve(spill, run_bytes(period)))
        return false;
    memcpy(spill->bytes + spill->size, activations, period * sizeof *activations);
    spill->size += run_bytes(period);
    *last_run(spill) = (struct spill_run){period, SEGMENT_SIZE,
                                          activations[0].frame - activations[period % SEGMENT_SIZE].frame};
    return true;
}

void spill_pop(struct spill *spill, struct iprof_activation *activations)
{
    struct spill_run *run = last_run(spill);

    run->count -= SEGMENT_SIZE;
    for (size_t i = 0; i < SEGMENT_SIZE; i++)
        activations[i] = predict(run, run->count + i);
    if (!run->count)
        spill->size -= run_bytes(run->period);
}

void spill_free(struct spill *spill)
{
    if (spill->bytes)
        munmap(spill->bytes, spill->room);
}
