/* Lists what each method cost at each source position, and hands that out to its stacks. */
#include "export/command/interchange/leaves.h"

#include "export/profile/callgraph/share.h"

enum {
    DETAIL = 10000 /* A stack with less than this part of the total takes from as few leaves as it can. */
};

static bool add_leaf(struct leaves *leaves, struct leaf leaf, bool lines)
{
    if (!lines)
        leaf.position = (struct source_position){leaf.position.inlined, 0, 0};
    leaf.method = profile_block_method(leaves->data->profile, leaf.block);
    return (leaf.position.inlined == NONE && !leaf.position.line) || array_push(&leaves->all, leaf);
}

static bool add_blocks(struct leaves *leaves, bool lines)
{
    const struct profile *profile = leaves->data->profile;
    struct splitter splitter;
    bool done = splitter_open(&splitter, profile);

    for (uint32_t block = 0; done && block < profile->blocks.count; block++) {
        uint64_t runs = profile->blocks.at[block].runs;

        if (!runs)
            continue;
        done = splitter_split(&splitter, block);
        array_each (stretch, &splitter.stretches) {
            struct leaf leaf = {.block = block, .position = stretch->position};

            leaf.left[MEASURE_INSTRUCTIONS] = stretch->instructions;
            leaf.left[MEASURE_BLOCK_RUNS] = stretch == splitter.stretches.at ? runs : 0;
            done = done && add_leaf(leaves, leaf, lines);
        }
    }
    splitter_close(&splitter);
    return done;
}

/* Time is sampled by block, so it goes to the line of the method itself on which its block starts. */
static bool add_times(struct leaves *leaves, bool lines)
{
    const struct profile *profile = leaves->data->profile;

    array_each (time, &profile->times) {
        if (time->block == NONE || time->callee != NONE)
            continue;

        struct leaf leaf = {.block = time->block,
                            .left = {[MEASURE_CPU_NS] = time->cpu_ns, [MEASURE_SAMPLES] = time->samples}};

        leaf.position = position_in_method(profile, time->block, position_in_block(profile, time->block, 0));
        if (!add_leaf(leaves, leaf, lines))
            return false;
    }
    return true;
}

static int compare_leaves(const void *left, const void *right)
{
    const struct leaf *a = left, *b = right;

    return a->method != b->method ? COMPARE(a->method, b->method)
                                  : position_compare(&a->position, &b->position);
}

static void join_leaves(struct leaves *leaves)
{
    uint32_t kept = 0;

    array_sort(&leaves->all, compare_leaves);
    array_each (leaf, &leaves->all) {
        if (kept && !compare_leaves(&leaves->all.at[kept - 1], leaf)) {
            for (uint32_t measure = 0; measure < BLOCK_MEASURES; measure++)
                leaves->all.at[kept - 1].left[measure] += leaf->left[measure];
            continue;
        }
        if (!leaves->of_method[leaf->method].count++)
            leaves->of_method[leaf->method].first = kept;
        leaves->all.at[kept++] = *leaf;
    }
    leaves->all.count = kept;
}

bool leaves_build(struct leaves *leaves, const struct export_data *data, bool lines)
{
    const struct profile *profile = data->profile;

    *leaves = (struct leaves){.data = data};
    if (!(lines ? profile_has_lines(profile) : profile->inlines.count) || !profile_has_blocks(profile) ||
        data->totals.all.saturated)
        return true;
    leaves->of_method = calloc(profile->methods.count + 1UL, sizeof *leaves->of_method);
    leaves->left = calloc(profile->methods.count + 1UL, sizeof *leaves->left);
    if (!leaves->of_method || !leaves->left || !add_blocks(leaves, lines) || !add_times(leaves, lines))
        return false;
    join_leaves(leaves);
    for (uint32_t method = 0; method < profile->methods.count; method++)
        memcpy(leaves->left[method], callgraph_self(&data->graph, method), sizeof *leaves->left);
    return true;
}

void leaves_free(struct leaves *leaves)
{
    array_free(&leaves->all);
    free(leaves->of_method);
    free(leaves->left);
}

/* Returns what is left of `amount`. */
static cost take_measure(struct leaves *leaves, uint32_t method, uint32_t measure, cost amount)
{
    struct share share = {amount, leaves->left[method][measure]};
    bool is_small = amount < leaves->data->graph.total[measure] / DETAIL;
    bool is_partial = amount && amount < share.weight;

    leaves->left[method][measure] -= amount;
    span_each (i, leaves->of_method[method]) {
        struct leaf *leaf = &leaves->all.at[i];
        cost left = leaf->left[measure];

        leaves->estimate |= is_partial && measure == leaves->data->measure && left && left < share.weight;
        leaf->taken[measure] = is_small || !left ? MIN(amount, left) : share_take(&share, left);
        leaf->left[measure] -= leaf->taken[measure];
        amount -= leaf->taken[measure];
    }
    return amount;
}

struct span leaves_take(struct leaves *leaves, uint32_t method, cost *own)
{
    if (!leaves->all.count || !leaves->of_method[method].count)
        return (struct span){0};
    for (uint32_t measure = 0; measure < BLOCK_MEASURES; measure++)
        own[measure] = take_measure(leaves, method, measure, own[measure]);
    return leaves->of_method[method];
}
