#include "export/command/disassembly/origins.h"

struct spot {
    uint32_t method;
    uint64_t address, runs;
    struct call_origin origin;
};

static int compare_places(const void *left, const void *right)
{
    const struct spot *a = left, *b = right;

    return a->method != b->method ? COMPARE(a->method, b->method) : COMPARE(a->address, b->address);
}

static int compare_spots(const void *left, const void *right)
{
    const struct spot *a = left, *b = right;
    int by_place = compare_places(a, b);

    return by_place             ? by_place
           : a->runs != b->runs ? COMPARE(b->runs, a->runs)
                                : COMPARE(a->origin.block, b->origin.block);
}

/* Keeps the hottest at each place. Returns how many are left. */
static uint32_t list_spots(struct spot *spots, const struct profile *profile)
{
    uint32_t count = 0, kept = 0;

    for (uint32_t n = 0; n < profile->blocks.count; n++) {
        const struct profile_block *block = &profile->blocks.at[n];

        if (block->runs)
            spots[count++] = (struct spot){profile->shapes.at[block->shape].method,
                                           block->offset == NONE ? 0 : block->offset,
                                           block->runs,
                                           {n, false}};
    }
    qsort(spots, count, sizeof *spots, compare_spots);
    for (uint32_t n = 0; n < count; n++) {
        if (kept && !compare_places(&spots[kept - 1], &spots[n]))
            spots[kept - 1].origin.ambiguous = true;
        else
            spots[kept++] = spots[n];
    }
    return kept;
}

bool call_origins_find(struct call_origins *origins, const struct profile *profile)
{
    if (!profile->calls.count)
        return true;

    struct spot *spots = calloc((size_t)profile->blocks.count + 1, sizeof *spots);
    bool ok = spots && array_reserve(&origins->list, profile->calls.count);
    uint32_t count = ok ? list_spots(spots, profile) : 0;

    for (uint32_t n = 0; ok && n < profile->calls.count; n++) {
        struct spot key = {.method = profile->calls.at[n].caller, .address = profile->calls.at[n].address};
        const struct spot *spot = bsearch(&key, spots, count, sizeof key, compare_places);

        origins->list.at[origins->list.count++] = spot ? spot->origin : (struct call_origin){NONE, false};
    }
    free(spots);
    return ok;
}
