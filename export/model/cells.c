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

__attribute__((noinline)) static bool turn_to_page(struct cell_finder *finder, uint64_t key)
{
    uint32_t page = finder->pages.count ? finder->pages.at[finder->last_page].next : NONE;

    if (page == NONE || finder->pages.at[page].key != key)
        page = find_page(finder, key);
    if (page == NONE)
        return false;
    finder->pages.at[finder->last_page].next = page;
    finder->last_page = page;
    return true;
}

/* Where the cell's place is noted: one more than its index, or 0. */
static inline uint32_t *place_of(struct cell_finder *finder, uint32_t thread, enum cell_kind kind,
                                 uint32_t index)
{
    uint64_t key = (uint64_t)thread << 32 | (index / PAGE_CELLS * CELL_KINDS + kind);

    if ((!finder->pages.count || finder->pages.at[finder->last_page].key != key) &&
        !turn_to_page(finder, key))
        return NULL;
    return &finder->pages.at[finder->last_page].cells[index % PAGE_CELLS];
}

bool index_enter_cells(struct profile *profile, uint32_t thread)
{
    const struct profile_thread *owner = &profile->threads.at[thread];
    struct cell_finder *finder = index_of(profile) ? &profile->index->cell_finder : NULL;

    if (!finder || (thread >= finder->entered.count &&
                    !array_append(&finder->entered, NULL, thread + 1 - finder->entered.count)))
        return false;

    uint32_t *entered = &finder->entered.at[thread];

    if (*entered > owner->cells.count) /* Its cells were dropped, as pooling does. */
        *entered = 0;
    while (*entered < owner->cells.count) {
        const struct profile_cell *cell = &owner->cells.at[*entered];
        uint32_t *place = place_of(finder, thread, cell->kind, cell->index);

        if (!place)
            return false;
        *place = ++*entered;
    }
    return true;
}

uint32_t index_find_cell(struct profile *profile, uint32_t thread, enum cell_kind kind, uint32_t index)
{
    struct profile_thread *owner = &profile->threads.at[thread];
    struct cell_finder *finder = &profile->index->cell_finder;
    uint32_t *place = place_of(finder, thread, kind, index);

    if (!place)
        return NONE;

    uint32_t cell = *place - 1;

    if (cell < owner->cells.count && owner->cells.at[cell].kind == kind &&
        owner->cells.at[cell].index == index)
        return cell;
    if (!array_push(&owner->cells, (struct profile_cell){kind, index, 0}))
        return NONE;
    *place = finder->entered.at[thread] = owner->cells.count;
    return owner->cells.count - 1;
}
