/* Once shapes are rebuilt, moves what refers to their rows: threads' counts, indirect calls and the rest. */
#include "export/base/search.h"
#include "export/profile/emulated/rebuild.h"

/* An indirect call is known by the offset of the block that made it. */
struct calling_block {
    uint32_t method;
    uint64_t offset;
    uint32_t instructions, last_part; /* Of the longest block there. */
};

/* `places` remembers where each row's count is in the thread's list. */
static bool add_count(struct profile_thread *thread, uint32_t *places, struct profile_thread_count count)
{
    struct profile_thread_count *known =
        places[count.index] < thread->counts.count ? &thread->counts.at[places[count.index]] : NULL;

    if (known && known->kind == count.kind && known->index == count.index) {
        profile_count_add(&known->count, count.count);
        return true;
    }
    places[count.index] = thread->counts.count;
    return array_push(&thread->counts, count);
}

static bool move_count(const struct rebuilder *rebuilder, struct profile_thread *thread,
                       struct profile_thread_count count, uint32_t *places)
{
    if (count.kind == COUNT_SITE) {
        count.index = rebuilder->sites[count.index];
        return add_count(thread, places + rebuilder->profile->blocks.count, count);
    }
    if (count.kind != COUNT_BLOCK) {
        count.index = count.kind == COUNT_EDGE ? rebuilder->edges[count.index] : count.index;
        return array_push(&thread->counts, count);
    }

    struct span parts = rebuilder->blocks[count.index];

    thread->block_runs -= MIN(thread->block_runs, count.count);
    span_each (i, parts) {
        count.index = rebuilder->parts.at[i];
        profile_count_add(&thread->block_runs, count.count);
        if (!add_count(thread, places, count))
            return false;
    }
    return true;
}

static bool move_thread_counts(const struct rebuilder *rebuilder)
{
    const struct profile *profile = rebuilder->profile;
    uint32_t *places = calloc(1UL + profile->blocks.count + profile->sites.count, sizeof *places);
    bool ok = places;

    array_each (thread, &profile->threads) {
        __typeof__(thread->counts) old = thread->counts;

        memset(&thread->counts, 0, sizeof thread->counts);
        array_each (count, &old)
            ok = ok && move_count(rebuilder, thread, *count, places);
        array_free(&old);
    }
    free(places);
    return ok;
}

static int compare_calling(const void *left, const void *right)
{
    const struct calling_block *a = left, *b = right;

    return a->method != b->method ? COMPARE(a->method, b->method) : COMPARE(a->offset, b->offset);
}

static struct calling_block *find_calling(struct calling_block *sorted, uint32_t count, uint32_t method,
                                          uint64_t offset)
{
    struct calling_block key = {.method = method, .offset = offset};
    uint32_t at = search_first(i, count, compare_calling(&sorted[i], &key) >= 0);

    return at < count && !compare_calling(&sorted[at], &key) ? &sorted[at] : NULL;
}

static void find_last_parts(const struct rebuilder *rebuilder, struct calling_block *sorted, uint32_t count)
{
    const struct profile *old = &rebuilder->old;

    for (uint32_t i = 0; i < old->blocks.count; i++) {
        const struct profile_block *block = &old->blocks.at[i];
        struct span parts = rebuilder->blocks[i];
        bool moved = parts.count > 1 || (parts.count && rebuilder->homes[block->shape].origin);
        struct calling_block *calling =
            moved ? find_calling(sorted, count, old->shapes.at[block->shape].method, block->offset) : NULL;

        if (calling && block->instructions > calling->instructions) {
            calling->instructions = block->instructions;
            calling->last_part = rebuilder->parts.at[parts.first];
        }
    }
}

static bool move_calls(const struct rebuilder *rebuilder)
{
    struct profile *profile = rebuilder->profile;
    ARRAY(struct calling_block) sorted = {0};
    bool ok = true;

    array_each (call, &rebuilder->old.calls)
        ok &= array_push(&sorted, (struct calling_block){.method = call->caller, .offset = call->address});
    array_sort(&sorted, compare_calling);
    find_last_parts(rebuilder, sorted.at, sorted.count);
    for (uint32_t i = 0; ok && i < rebuilder->old.calls.count; i++) {
        struct profile_call call = rebuilder->old.calls.at[i];
        const struct calling_block *calling =
            find_calling(sorted.at, sorted.count, call.caller, call.address);

        if (calling && calling->instructions) {
            call.caller = profile->shapes.at[profile->blocks.at[calling->last_part].shape].method;
            call.address = profile->blocks.at[calling->last_part].offset;
        }

        uint32_t row = profile_find_call(profile, &call);

        ok = row != NONE;
        if (ok)
            profile_count_add(&profile->calls.at[row].calls, call.calls);
    }
    array_free(&sorted);
    return ok;
}

/* For a block that was only copied. */
static void move_block(const struct rebuilder *rebuilder, uint32_t *block)
{
    if (*block != NONE)
        *block = rebuilder->parts.at[rebuilder->blocks[*block].first];
}

bool rebuild_references(struct rebuilder *rebuilder)
{
    array_each (exit, &rebuilder->profile->exits)
        move_block(rebuilder, &exit->block);
    array_each (link, &rebuilder->profile->links)
        move_block(rebuilder, &link->block);
    array_each (time, &rebuilder->profile->times)
        move_block(rebuilder, &time->block);
    return move_thread_counts(rebuilder) && move_calls(rebuilder);
}
