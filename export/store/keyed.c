#include "export/store/keyed.h"

#include "export/base/search.h"

#define NEXT_KIND(tag) ((tag) + TAG(1, 0))

bool keyed_append(struct thread_counts *counts, uint64_t tag, uint64_t key, uint64_t first, uint64_t second)
{
    return array_push(&counts->entries, (struct raw_count){tag, key, first}) &&
           (!second || array_push(&counts->entries, (struct raw_count){NEXT_KIND(tag), key, second}));
}

uint64_t keyed_second_value(const struct thread_counts *counts, const struct raw_count *first)
{
    return thread_counts_get(counts, NEXT_KIND(first->tag), first->key);
}

struct span keyed_of_kind(const struct thread_counts *counts, enum keyed_kind kind)
{
    uint32_t first = search_first(i, counts->entries.count, TAG_KIND(counts->entries.at[i].tag) >= kind);
    uint32_t end = search_first(i, counts->entries.count, TAG_KIND(counts->entries.at[i].tag) > kind);

    return (struct span){first, end - first};
}

static bool add_indirect_calls(struct profile_builder *builder, const struct raw_count *entry,
                               uint32_t thread)
{
    const struct catalog_item *block =
        &builder->catalog->items.at[catalog_item(builder->catalog, tag_counter(entry->tag))];
    struct profile *profile = builder->profile;

    if (block->kind != ITEM_BLOCK)
        return true;

    struct profile_call call = {.thread = thread,
                                .caller = build_method(builder, block->method),
                                .callee = build_callee(builder, entry->key),
                                .line = block->block.line,
                                .address = block->block.offset == NONE ? 0 : block->block.offset};
    uint32_t index = call.caller == NONE || call.callee == NONE ? NONE : profile_find_call(profile, &call);

    if (index != NONE)
        profile->calls.at[index].calls += entry->value;
    return !profile->out_of_memory;
}

bool keyed_build(struct profile_builder *builder, const struct thread_counts *counts, uint32_t thread)
{
    struct span calls = keyed_of_kind(counts, KEYED_INDIRECT_CALLS);

    span_each (i, calls)
        if (counts->entries.at[i].value && !add_indirect_calls(builder, &counts->entries.at[i], thread))
            return false;
    return keyed_build_frames(builder, counts, thread) && keyed_build_times(builder, counts, thread);
}
