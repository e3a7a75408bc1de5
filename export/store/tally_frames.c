/* From the tallies of call stacks to the profile's frames. */
#include "export/store/tallies.h"

#include "export/analysis/totals.h"
#include "export/base/lookup.h"

struct tree {
    struct building *building;
    const struct entry *nodes;
    uint32_t count, thread;
    struct lookup by_path;
    uint32_t *frames; /* For each node: its row in the profile, plus 1; 0 until it has one. */
    ARRAY(uint32_t) pending;
};

static uint64_t path_of(const struct entry *node)
{
    return tally_path(node->key, node->id);
}

static uint32_t find_node(const struct tree *tree, uint64_t path, uint64_t *hash)
{
    uint32_t index;

    *hash = path;
    while ((index = lookup_next(&tree->by_path, hash)) != NONE && path_of(&tree->nodes[index]) != path)
        continue;
    return index;
}

static bool index_nodes(struct tree *tree)
{
    uint64_t hash;

    for (uint32_t i = 0; i < tree->count; i++)
        if (find_node(tree, path_of(&tree->nodes[i]), &hash) == NONE && !lookup_add(&tree->by_path, hash, i))
            return false;
    return true;
}

/* Adds the node's frame, after those of its callers. NONE if its method is unknown or memory ran out. */
static uint32_t add_frame(struct tree *tree, uint32_t node)
{
    struct profile *profile = tree->building->profile;
    uint32_t frame = NONE, method = NONE;
    uint64_t hash;

    if (tree->frames[node])
        return tree->frames[node] - 1;
    for (; node != NONE && !tree->frames[node] && tree->pending.count < tree->count;
         node = tree->nodes[node].key ? find_node(tree, tree->nodes[node].key, &hash) : NONE) {
        if (!array_push(&tree->pending, node)) {
            profile->out_of_memory = true;
            return NONE;
        }
    }
    if (node != NONE)
        frame = tree->frames[node] - 1;
    while (tree->pending.count) {
        node = tree->pending.at[--tree->pending.count];
        method = build_method(tree->building, tree->nodes[node].id);
        if (method != NONE) {
            frame = profile_find_frame(profile, &(struct profile_frame){tree->thread, frame, method, 0, 0});
            tree->frames[node] = frame + 1;
        }
    }
    return method == NONE ? NONE : frame;
}

bool tallies_build_frames(struct building *building, const struct row *row, uint32_t thread)
{
    struct span span = tallies_of_kind(row, TALLY_FRAME);
    struct profile *profile = building->profile;

    if (!span.count)
        return true;

    struct tree tree = {building, row->entries.at + span.first, span.count, thread,
                        .frames = calloc(span.count, sizeof *tree.frames)};
    bool ok = tree.frames && index_nodes(&tree);

    for (uint32_t i = 0; ok && i < tree.count; i++) {
        const struct entry *node = &tree.nodes[i];
        uint64_t instructions = tally_second_value(row, node);

        if ((int64_t)instructions < 0) /* An exit gave back what was counted before the profile began. */
            instructions = 0;

        uint32_t frame = node->id && (node->value || instructions) ? add_frame(&tree, i) : NONE;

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

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The instructions that no frame accounts for yet. */
struct debts {
    struct totals totals;
    uint64_t *threads;
};

static void pay(struct debts *debts, const struct profile_frame *frame)
{
    uint64_t *owed[] = {&debts->totals.all.instructions, &debts->totals.methods[frame->method].instructions,
                        frame->thread == NONE ? NULL : &debts->threads[frame->thread]};

    for (size_t i = 0; i < COUNT_OF(owed) && owed[i]; i++)
        *owed[i] -= least(*owed[i], frame->instructions);
}

static void add_root(struct profile *profile, struct debts *debts, uint32_t thread, uint32_t method,
                     uint64_t most)
{
    struct profile_frame root = {
        thread, NONE, method,
        .instructions =
            least(most, least(debts->totals.all.instructions, debts->totals.methods[method].instructions))};
    uint32_t index = root.instructions ? profile_find_frame(profile, &root) : NONE;

    if (index != NONE) {
        profile->frames.at[index].instructions += root.instructions;
        pay(debts, &root);
    }
}

static void add_thread_roots(struct profile *profile, struct debts *debts, uint32_t thread)
{
    if (profile->threads.at[thread].pooled || !debts->threads[thread])
        return;
    array_each (cell, &profile->threads.at[thread].cells) {
        if (cell->kind != CELL_BLOCK)
            continue;

        const struct profile_block *block = &profile->blocks.at[cell->index];

        add_root(profile, debts, thread, profile->shapes.at[block->shape].method,
                 least(debts->threads[thread], cell->count * block->instructions));
    }
}

bool tallies_finish(struct profile *profile, struct error *error)
{
    struct debts debts;

    if (!(profile->flags & PROFILE_STACKS))
        return true;
    if (!totals_compute(&debts.totals, profile, error))
        return false;
    debts.threads = calloc(profile->threads.count + 1UL, sizeof *debts.threads);
    if (debts.threads) {
        for (uint32_t i = 0; i < profile->threads.count; i++)
            debts.threads[i] = profile->threads.at[i].instructions;
        array_each (frame, &profile->frames)
            pay(&debts, frame);
        for (uint32_t i = 0; i < profile->threads.count; i++)
            add_thread_roots(profile, &debts, i);
        for (uint32_t i = 0; i < profile->methods.count; i++)
            add_root(profile, &debts, NONE, i, UINT64_MAX);
    }

    bool ok = debts.threads && !profile->out_of_memory;

    free(debts.threads);
    totals_free(&debts.totals);
    return ok || fail_memory(error);
}
