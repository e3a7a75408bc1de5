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

bool tallies_build(struct building *building, const struct row *row, uint32_t thread)
{
    array_each (entry, &row->entries)
        if (entry->kind == TALLY_INDIRECT_CALLS && entry->value &&
            !add_indirect_calls(building, entry, thread))
            return false;
    return true;
}

bool tally_needs_live_shape(const struct catalog *catalog, const struct entry *tally)
{
    (void)catalog, (void)tally;
    return false;
}
