#include "export/store/tallies.h"

static bool add_indirect_calls(struct building *building, const struct entry *tally, uint32_t thread)
{
    const struct item *block = &building->catalog->items.at[catalog_item(building->catalog, tally->id)];
    struct profile *profile = building->profile;

    if (block->kind != ITEM_BLOCK)
        return true;

    struct profile_call call = {.thread = thread,
                                .caller = build_method(building, ID_MAKE(ID_METHOD, block->method)),
                                .callee = build_method(building, (uint32_t)tally->key),
                                .line = block->block.line,
                                .address = block->block.offset == NONE ? 0 : block->block.offset};
    uint32_t index = call.caller == NONE || call.callee == NONE ? NONE : profile_find_call(profile, &call);

    if (index == NONE)
        return !profile->out_of_memory;
    profile->calls.at[index].calls += tally->value;
    if (thread != NONE && ID_CLASS((uint32_t)tally->key) == ID_HELPER)
        profile->threads.at[thread].helper_calls += tally->value;
    return true;
}

static uint32_t first_of_kind(const struct row *row, unsigned kind)
{
    uint32_t low = 0, high = row->entries.count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (row->entries.at[middle].kind < kind)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct span tallies_of_kind(const struct row *row, enum tally_kind kind)
{
    uint32_t first = first_of_kind(row, kind);

    return (struct span){first, first_of_kind(row, kind + 1) - first};
}

uint64_t tally_second_value(const struct row *row, const struct entry *first)
{
    const struct entry *second = row_find(
        row, &(struct entry){.id = first->id, .kind = (uint16_t)(first->kind + 1), .key = first->key});

    return second ? second->value : 0;
}

bool tallies_build(struct building *building, const struct row *row, uint32_t thread)
{
    struct span calls = tallies_of_kind(row, TALLY_INDIRECT_CALLS);

    span_each (i, calls)
        if (row->entries.at[i].value && !add_indirect_calls(building, &row->entries.at[i], thread))
            return false;
    return tallies_build_frames(building, row, thread) && tallies_build_times(building, row, thread);
}

bool tally_needs_live_shape(const struct catalog *catalog, const struct entry *tally)
{
    bool is_time = tally->kind >= TALLY_CPU_NS && tally->kind <= TALLY_WALL_NS;
    uint32_t item = is_time ? catalog_item(catalog, tally->id) : 0;

    return tally->kind == TALLY_LASTING_OBJECT_PATH || (item && !catalog_method_of(catalog, item)->retired);
}
