#include "export/model/index.h"

static uint32_t find_page(struct cell_finder *finder, uint64_t key)
{
    uint64_t hash = hash_bytes(&key, sizeof key, 0);

    for (uint32_t page; (page = lookup_next(&finder->lookup, &hash)) != NONE;)
        if (finder->pages.at[page].key == key)
            return page;
    if (!array_reserve(&finder->pages, 1) || !lookup_add(&finder->lookup, hash, finder->pages.count))
        return NONE;
    finder->pages.at[finder->pages.count] = (struct cell_page){.key = key};
    return finder->pages.count++;
}

/* Where the cell's place is noted. A place is only believed if that cell is found there. */
static uint32_t *place_of(struct cell_finder *finder, uint32_t thread, enum cell_kind kind, uint32_t index)
{
    uint64_t key = (uint64_t)thread << 32 | (index / PAGE_CELLS * CELL_KINDS + kind);

    if (finder->last_page >= finder->pages.count || finder->pages.at[finder->last_page].key != key)
        finder->last_page = find_page(finder, key);
    return finder->last_page == NONE ? NULL : &finder->pages.at[finder->last_page].cells[index % PAGE_CELLS];
}

static bool enter_cells(struct cell_finder *finder, const struct profile *profile, uint32_t thread)
{
    const struct profile_thread *owner = &profile->threads.at[thread];

    if (thread >= finder->entered.count &&
        !array_append(&finder->entered, NULL, thread + 1 - finder->entered.count))
        return false;

    uint32_t *entered = &finder->entered.at[thread];

    if (*entered > owner->cells.count)
        *entered = 0;
    for (; *entered < owner->cells.count; ++*entered) {
        uint32_t *place =
            place_of(finder, thread, owner->cells.at[*entered].kind, owner->cells.at[*entered].index);

        if (!place)
            return false;
        *place = *entered;
    }
    return true;
}

uint32_t index_find_cell(struct profile *profile, uint32_t thread, enum cell_kind kind, uint32_t index)
{
    struct profile_thread *owner = &profile->threads.at[thread];
    struct cell_finder *finder = index_of(profile) ? &profile->index->cell_finder : NULL;
    uint32_t *place =
        finder && enter_cells(finder, profile, thread) ? place_of(finder, thread, kind, index) : NULL;

    if (!place)
        return index_fail(profile);
    if (*place < owner->cells.count && owner->cells.at[*place].kind == kind &&
        owner->cells.at[*place].index == index)
        return *place;
    if (!array_push(&owner->cells, (struct profile_cell){kind, index, 0}))
        return index_fail(profile);
    return owner->cells.count - 1;
}
