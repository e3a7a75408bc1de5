/* Turns a thread's keyed counters of call stacks into the profile's frames. */
#include "export/store/keyed.h"

#include "export/base/lookup.h"
#include "export/profile/totals.h"

struct frame_tree {
    struct profile_builder *builder;
    const struct raw_count *nodes;
    uint32_t count, thread;
    struct lookup by_path;
    uint32_t *frames; /* For each node: its row in the profile, plus 1; 0 until it has one. */
    ARRAY(uint32_t) pending;
};

static uint64_t path_of(const struct raw_count *node)
{
    return keyed_path(node->key, TAG_ID(node->tag));
}

static uint32_t find_node(const struct frame_tree *tree, uint64_t path)
{
    return lookup_find(&tree->by_path, path, i, path_of(&tree->nodes[i]) == path);
}

static bool index_nodes(struct frame_tree *tree)
{
    for (uint32_t i = 0; i < tree->count; i++)
        if (!lookup_add(&tree->by_path, path_of(&tree->nodes[i]), i))
            return false;
    return true;
}

/* Adds the node's frame, after those of its callers. NONE if its method is unknown or memory ran out. */
static uint32_t add_frame(struct frame_tree *tree, uint32_t node)
{
    struct profile *profile = tree->builder->profile;
    uint32_t frame = NONE, method = NONE;

    if (tree->frames[node])
        return tree->frames[node] - 1;
    for (; node != NONE && !tree->frames[node] && tree->pending.count < tree->count;
         node = tree->nodes[node].key ? find_node(tree, tree->nodes[node].key) : NONE) {
        if (!array_push(&tree->pending, node)) {
            profile->out_of_memory = true;
            return NONE;
        }
    }
    if (node != NONE)
        frame = tree->frames[node] - 1;
    while (tree->pending.count) {
        node = tree->pending.at[--tree->pending.count];
        method = build_callee(tree->builder, TAG_ID(tree->nodes[node].tag));
        if (method != NONE) {
            frame = profile_find_frame(profile, &(struct profile_frame){tree->thread, frame, method, 0, 0});
            tree->frames[node] = frame + 1;
        }
    }
    return method == NONE ? NONE : frame;
}

bool keyed_build_frames(struct profile_builder *builder, const struct thread_counts *counts, uint32_t thread)
{
    struct span span = keyed_of_kind(counts, KEYED_FRAME);
    struct profile *profile = builder->profile;

    if (!span.count)
        return true;

    struct frame_tree tree = {builder, counts->entries.at + span.first, span.count, thread,
                              .frames = calloc(span.count, sizeof *tree.frames)};
    bool ok = tree.frames && index_nodes(&tree);

    for (uint32_t i = 0; ok && i < tree.count; i++) {
        const struct raw_count *node = &tree.nodes[i];
        uint64_t instructions = keyed_second_value(counts, node);

        if ((int64_t)instructions < 0) /* An exit gave back what was counted before the profile began. */
            instructions = 0;

        uint32_t frame = TAG_ID(node->tag) && (node->value || instructions) ? add_frame(&tree, i) : NONE;

        if (frame != NONE) {
            profile->frames.at[frame].entries += node->value;
            profile->frames.at[frame].instructions += instructions;
        }
        ok = !profile->out_of_memory;
    }
    lookup_free(&tree.by_path);
    array_free(&tree.pending);
    free(tree.frames);
    return ok;
}

/* ---- Instructions outside any activation ---- */

/* The instructions that no frame accounts for yet. */
struct unattributed {
    struct totals totals;
    uint64_t *threads;
};

static void attribute(struct unattributed *unattributed, const struct profile_frame *frame)
{
    uint64_t *left[] = {&unattributed->totals.all.instructions,
                        &unattributed->totals.methods[frame->method].instructions,
                        frame->thread == NONE ? NULL : &unattributed->threads[frame->thread]};

    for (size_t i = 0; i < COUNT_OF(left) && left[i]; i++)
        *left[i] -= MIN(*left[i], frame->instructions);
}

static void add_root(struct profile *profile, struct unattributed *unattributed, uint32_t thread,
                     uint32_t method, uint64_t most)
{
    struct profile_frame root = {thread, NONE, method,
                                 .instructions =
                                     MIN(most, MIN(unattributed->totals.all.instructions,
                                                   unattributed->totals.methods[method].instructions))};
    uint32_t index = root.instructions ? profile_find_frame(profile, &root) : NONE;

    if (index != NONE) {
        profile->frames.at[index].instructions += root.instructions;
        attribute(unattributed, &root);
    }
}

static void add_thread_roots(struct profile *profile, struct unattributed *unattributed, uint32_t thread)
{
    if (profile->threads.at[thread].pooled || !unattributed->threads[thread])
        return;
    array_each (count, &profile->threads.at[thread].counts) {
        if (count->kind != COUNT_BLOCK)
            continue;

        const struct profile_block *block = &profile->blocks.at[count->index];

        add_root(profile, unattributed, thread, profile->shapes.at[block->shape].method,
                 MIN(unattributed->threads[thread], count->count * block->instructions));
    }
}

bool keyed_add_root_frames(struct profile *profile, struct error *error)
{
    struct unattributed unattributed;

    if (!(profile->flags & PROFILE_STACKS))
        return true;
    if (!totals_compute(&unattributed.totals, profile, error))
        return false;
    unattributed.threads = calloc(profile->threads.count + 1UL, sizeof *unattributed.threads);
    if (unattributed.threads) {
        for (uint32_t i = 0; i < profile->threads.count; i++)
            unattributed.threads[i] = profile->threads.at[i].instructions;
        array_each (frame, &profile->frames)
            attribute(&unattributed, frame);
        for (uint32_t i = 0; i < profile->threads.count; i++)
            add_thread_roots(profile, &unattributed, i);
        for (uint32_t i = 0; i < profile->methods.count; i++)
            add_root(profile, &unattributed, NONE, i, UINT64_MAX);
    }

    bool ok = unattributed.threads && !profile->out_of_memory;

    free(unattributed.threads);
    totals_free(&unattributed.totals);
    return ok || fail_memory(error);
}
