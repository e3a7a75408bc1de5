#include "export/store/keyed.h"

#include "export/base/search.h"

static bool add_indirect_calls(struct profile_builder *builder, const struct raw_count *tally,
                               uint32_t thread)
{
    const struct catalog_item *block = &builder->catalog->items.at[catalog_item(builder->catalog, tally->id)];
    struct profile *profile = builder->profile;

    if (block->kind != ITEM_BLOCK)
        return true;

    struct profile_call call = {.thread = thread,
                                .caller = build_method(builder, ID_MAKE(ID_METHOD, block->method)),
                                .callee = build_method(builder, (uint32_t)tally->key),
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

static uint32_t first_of_kind(const struct thread_counts *row, unsigned kind)
{
    return search_first(i, row->entries.count, row->entries.at[i].kind >= kind);
}

struct span keyed_of_kind(const struct thread_counts *row, enum keyed_kind kind)
{
    uint32_t first = first_of_kind(row, kind);

    return (struct span){first, first_of_kind(row, kind + 1) - first};
}

uint64_t keyed_second_value(const struct thread_counts *row, const struct raw_count *first)
{
    const struct raw_count *second = thread_counts_find(
        row, &(struct raw_count){.id = first->id, .kind = (uint16_t)(first->kind + 1), .key = first->key});

    return second ? second->value : 0;
}

bool keyed_build(struct profile_builder *builder, const struct thread_counts *row, uint32_t thread)
{
    struct span calls = keyed_of_kind(row, KEYED_INDIRECT_CALLS);

    span_each (i, calls)
        if (row->entries.at[i].value && !add_indirect_calls(builder, &row->entries.at[i], thread))
            return false;
    return keyed_build_frames(builder, row, thread) && keyed_build_times(builder, row, thread);
}

bool keyed_needs_live_shape(const struct catalog *catalog, const struct raw_count *tally)
{
    bool is_time = tally->kind >= KEYED_CPU_NS && tally->kind <= KEYED_WALL_NS;
    uint32_t item = is_time ? catalog_item(catalog, tally->id) : 0;

    return tally->kind == KEYED_LASTING_OBJECT_PATH || (item && !catalog_method_of(catalog, item)->retired);
}
