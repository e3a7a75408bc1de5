#include "runtime/calls/spill.h"

#include <sys/mman.h>

/* It follows the `period` activations that it repeats, `stride` bytes lower each time. */
struct run {
    size_t period, count;
    uintptr_t stride;
};

static struct run *last_run(const struct spill *spill)
{
    return (struct run *)(spill->bytes + spill->size) - 1;
}

static size_t run_bytes(size_t period)
{
    return period * sizeof(struct activation) + sizeof(struct run);
}

static struct activation predict(const struct run *run, size_t index)
{
    struct activation model = ((const struct activation *)run - run->period)[index % run->period];

    return (struct activation){model.frame - index / run->period * run->stride, model.node};
}

static bool continues(const struct run *run, const struct activation *activations)
{
    for (size_t i = 0; i < SPILL_SIZE; i++) {
        struct activation next = predict(run, run->count + i);

        if (next.frame != activations[i].frame || next.node != activations[i].node)
            return false;
    }
    return true;
}

static bool repeats(const struct activation *at, size_t period)
{
    for (size_t i = period; i < SPILL_SIZE; i++)
        if (at[i].node != at[i - period].node ||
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

bool spill_push(struct spill *spill, const struct activation *activations)
{
    size_t period = 1;

    if (spill->size && continues(last_run(spill), activations)) {
        last_run(spill)->count += SPILL_SIZE;
        return true;
    }
    while (period < SPILL_SIZE && !repeats(activations, period))
        period++;
    if (!reserve(spill, run_bytes(period)))
        return false;
    memcpy(spill->bytes + spill->size, activations, period * sizeof *activations);
    spill->size += run_bytes(period);
    *last_run(spill) =
        (struct run){period, SPILL_SIZE, activations[0].frame - activations[period % SPILL_SIZE].frame};
    return true;
}

void spill_pop(struct spill *spill, struct activation *activations)
{
    struct run *run = last_run(spill);

    run->count -= SPILL_SIZE;
    for (size_t i = 0; i < SPILL_SIZE; i++)
        activations[i] = predict(run, run->count + i);
    if (!run->count)
        spill->size -= run_bytes(run->period);
}

void spill_free(struct spill *spill)
{
    if (spill->bytes)
        munmap(spill->bytes, spill->room);
}
