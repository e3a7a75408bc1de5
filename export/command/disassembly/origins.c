/* Matches each indirect call to the block of its caller that starts at the recorded offset. */
#include "export/command/disassembly/origins.h"

struct block_position {
    uint32_t method;
    uint64_t address, runs;
    struct call_origin origin;
};

static int compare_places(const void *left, const void *right)
{
    const struct block_position *a = left, *b = right;

    return a->method != b->method ? COMPARE(a->method, b->method) : COMPARE(a->address, b->address);
}

static int compare_hottest_first(const void *left, const void *right)
{
    const struct block_position *a = left, *b = right;
    int by_place = compare_places(a, b);

    return by_place             ? by_place
           : a->runs != b->runs ? COMPARE(b->runs, a->runs)
                                : COMPARE(a->origin.block, b->origin.block);
}

/* Lists the blocks that ran, keeping only the hottest at each offset of a method. Returns how many. */
static uint32_t list_positions(struct block_position *positions, const struct profile *profile)
{
    uint32_t count = 0, kept = 0;

    for (uint32_t n = 0; n < profile->blocks.count; n++) {
        const struct profile_block *block = &profile->blocks.at[n];

        if (block->runs)
            positions[count++] = (struct block_position){profile->shapes.at[block->shape].method,
                                                         block->offset == NONE ? 0 : block->offset,
                                                         block->runs,
                                                         {n, false}};
    }
    qsort(positions, count, sizeof *positions, compare_hottest_first);
    for (uint32_t n = 0; n < count; n++) {
        if (kept && !compare_places(&positions[kept - 1], &positions[n]))
            positions[kept - 1].origin.ambiguous = true;
        else
            positions[kept++] = positions[n];
    }
    return kept;
}

bool call_origins_find(struct call_origins *origins, const struct profile *profile)
{
    if (!profile->calls.count)
        return true;

    struct block_position *positions = calloc((size_t)profile->blocks.count + 1, sizeof *positions);
    bool ok = positions && array_reserve(&origins->list, profile->calls.count);
    uint32_t count = ok ? list_positions(positions, profile) : 0;

    for (uint32_t n = 0; ok && n < profile->calls.count; n++) {
        struct block_position key = {.method = profile->calls.at[n].caller,
                                     .address = profile->calls.at[n].address};
        const struct block_position *position = bsearch(&key, positions, count, sizeof key, compare_places);

        origins->list.at[origins->list.count++] =
            position ? position->origin : (struct call_origin){NONE, false};
    }
    free(positions);
    return ok;
}
