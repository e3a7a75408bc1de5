/* Matches each indirect call to the block of its caller that starts at the recorded offset. */
#include "export/command/disassembly/origins.h"

#include "export/base/search.h"

struct block_position {
    uint32_t method, block;
    uint64_t offset, runs;
};

static int compare_places(const struct block_position *a, const struct block_position *b)
{
    return a->method != b->method ? COMPARE(a->method, b->method) : COMPARE(a->offset, b->offset);
}

/* Of the blocks at one place, the hottest comes first. */
static int compare_positions(const void *left, const void *right)
{
    const struct block_position *a = left, *b = right;
    int order = compare_places(a, b);

    order = order ? order : COMPARE(b->runs, a->runs);
    return order ? order : COMPARE(a->block, b->block);
}

static struct call_origin origin_of(const struct profile_call *call, const struct block_position *sorted,
                                    uint32_t count)
{
    struct block_position key = {.method = call->caller, .offset = call->address};
    uint32_t first = search_first(i, count, compare_places(&sorted[i], &key) >= 0);

    if (first == count || compare_places(&sorted[first], &key) != 0)
        return (struct call_origin){NONE, false};
    return (struct call_origin){sorted[first].block,
                                first + 1 < count && compare_places(&sorted[first + 1], &key) == 0};
}

bool call_origins_find(struct call_origins *origins, const struct profile *profile)
{
    ARRAY(struct block_position) ran = {0};
    bool ok = true;

    for (uint32_t n = 0; profile->calls.count && n < profile->blocks.count; n++) {
        const struct profile_block *block = &profile->blocks.at[n];
        uint32_t method = profile->shapes.at[block->shape].method,
                 offset = block->offset == NONE ? 0 : block->offset;

        if (block->runs)
            ok &= array_push(&ran, (struct block_position){method, n, offset, block->runs});
    }
    array_sort(&ran, compare_positions);
    array_each (call, &profile->calls)
        ok &= array_push(&origins->list, origin_of(call, ran.at, ran.count));
    array_free(&ran);
    return ok;
}
