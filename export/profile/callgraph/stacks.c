/*
 * Builds the tree of call stacks: a copy of the recorded ones, or else the dominator tree. Where a method has
 * several stacks, each has a weight that says how much of the method's cost belongs to it.
 */
#include "export/profile/callgraph/stacks.h"

#include "export/base/lookup.h"
#include "export/profile/callgraph/share.h"

enum {
    DETAIL = 10000, /* A helper's stack with less than this part of the total joins its heaviest sibling. */
    MOST_FRAMES = 1 << 20, /* Over all the stacks of a dominator tree, which formats spell out one by one. */
    LEAST_DEPTH = 16
};

/* One of a method's stacks, with a weight that says how much of the method's cost belongs to it. */
struct weighted_stack {
    uint32_t stack, method;
    uint64_t weight;
};

struct method_stacks {
    struct span contexts; /* Heaviest first. Empty until the method is placed. */
    cost weight;          /* Their sum. */
};

struct stack_builder {
    struct stacks *stacks;
    const struct profile *profile;
    const struct callgraph *graph;
    cost least; /* The least weight that gets a stack of its own. */
    ARRAY(struct weighted_stack) contexts;
    struct method_stacks *methods;
    bool out_of_memory;
};

static uint64_t as_weight(cost value)
{
    return value < 0 ? 0 : value > UINT64_MAX ? UINT64_MAX : (uint64_t)value;
}

static cost part_of(cost amount, cost weight, cost whole)
{
    return share_take(&(struct share){amount, whole}, weight);
}

static void add_context(struct stack_builder *builder, uint32_t parent, uint32_t method, cost weight)
{
    struct stacks *stacks = builder->stacks;
    struct stack stack = {parent, method, parent < stacks->all.count ? stacks->all.at[parent].depth + 1 : 1,
                          0};
    struct weighted_stack weighted = {stacks->all.count, method, as_weight(weight)};
    bool has_room = array_reserve(&builder->contexts, 1) && array_reserve(&stacks->all, 1);

    if (!has_room || !array_append(&stacks->costs, NULL, builder->graph->measures)) {
        builder->out_of_memory = true;
        return;
    }
    stacks->all.at[stacks->all.count++] = stack;
    builder->contexts.at[builder->contexts.count++] = weighted;
}

static struct span contexts_since(const struct stack_builder *builder, uint32_t first)
{
    return (struct span){first, builder->contexts.count - first};
}

static cost weight_of(const struct stack_builder *builder, struct span contexts)
{
    cost weight = 0;

    span_each (index, contexts)
        weight += builder->contexts.at[index].weight;
    return weight;
}

static void share_costs(struct stack_builder *builder, struct span contexts, const cost *costs)
{
    uint32_t measures = builder->graph->measures;
    cost weight = weight_of(builder, contexts);

    for (uint32_t measure = 0; measure < measures; measure++) {
        struct share share = {costs[measure], weight};

        span_each (index, contexts) {
            const struct weighted_stack *context = &builder->contexts.at[index];

            builder->stacks->costs.at[(size_t)context->stack * measures + measure] +=
                share_take(&share, context->weight);
        }
    }
}

static int by_method_and_weight(const void *left, const void *right)
{
    const struct weighted_stack *a = left, *b = right;

    return a->method != b->method   ? COMPARE(a->method, b->method)
           : a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                    : COMPARE(a->stack, b->stack);
}

static void settle(struct stack_builder *builder, uint32_t method, struct span contexts)
{
    if (contexts.count > 1)
        qsort(&builder->contexts.at[contexts.first], contexts.count, sizeof *builder->contexts.at,
              by_method_and_weight);
    builder->methods[method] = (struct method_stacks){contexts, weight_of(builder, contexts)};
    share_costs(builder, contexts, callgraph_self(builder->graph, method));
}

/*
 * Adds a stack for the arc's callee under each of the caller's stacks whose share of `weight` is large
 * enough. The rest goes under the heaviest.
 */
static struct span draw_arc(struct stack_builder *builder, uint32_t index, cost weight)
{
    const struct callgraph_arc *arc = &builder->graph->arcs.at[index];
    const struct method_stacks *caller = &builder->methods[arc->caller];
    cost rest = weight;
    uint32_t first = builder->contexts.count;

    if (builder->out_of_memory)
        return contexts_since(builder, first);
    for (uint32_t other = 1; other < caller->contexts.count && caller->weight; other++) {
        struct weighted_stack context = builder->contexts.at[caller->contexts.first + other];
        cost part = part_of(weight, context.weight, caller->weight);

        if (part < builder->least)
            break;
        add_context(builder, context.stack, arc->callee, part);
        rest -= part;
    }
    add_context(builder, builder->contexts.at[caller->contexts.first].stack, arc->callee, rest);

    struct span drawn = contexts_since(builder, first);
    struct share calls = {arc->calls, weight_of(builder, drawn)};

    span_each (context, drawn)
        builder->stacks->all.at[builder->contexts.at[context].stack].calls =
            (uint64_t)share_take(&calls, builder->contexts.at[context].weight);
    return drawn;
}

/* ---- Recorded stacks ---- */

static uint32_t find_stack(struct stack_builder *builder, struct lookup *lookup, uint32_t parent,
                           uint32_t method)
{
    uint64_t hash = hash_bytes((uint32_t[]){parent, method}, 2 * sizeof(uint32_t), 0);
    uint32_t stack =
        lookup_find(lookup, hash, i,
                    i < builder->stacks->all.count && builder->stacks->all.at[i].parent == parent &&
                        builder->stacks->all.at[i].method == method);

    if (stack != NONE)
        return stack;
    stack = builder->stacks->all.count;
    add_context(builder, parent, method, 0);
    builder->out_of_memory |= !lookup_add(lookup, hash, stack);
    return stack;
}

static void copy_frames(struct stack_builder *builder)
{
    const struct profile *profile = builder->profile;
    uint32_t *stack_of = calloc(profile->frames.count + 1, sizeof *stack_of);
    struct lookup lookup = {0};

    builder->out_of_memory |= !stack_of;
    for (uint32_t index = 0; index < profile->frames.count && !builder->out_of_memory; index++) {
        const struct profile_frame *frame = &profile->frames.at[index];
        uint32_t stack = find_stack(builder, &lookup, frame->parent == NONE ? NONE : stack_of[frame->parent],
                                    frame->method);

        if (builder->out_of_memory || !builder->contexts.at)
            break;
        stack_of[index] = stack;
        builder->contexts.at[stack].weight += frame->instructions;
        if (callgraph_is_generated(profile, frame->method)) /* A helper's calls come with its arcs. */
            builder->stacks->all.at[stack].calls += frame->entries;
    }
    lookup_free(&lookup);
    free(stack_of);
}

static void place_recorded(struct stack_builder *builder)
{
    copy_frames(builder);
    array_sort(&builder->contexts, by_method_and_weight);
    array_each (context, &builder->contexts) {
        struct span *contexts = &builder->methods[context->method].contexts;

        if (!contexts->count++)
            contexts->first = (uint32_t)(context - builder->contexts.at);
    }
    for (uint32_t method = 0; method < builder->profile->methods.count; method++) {
        struct span contexts = builder->methods[method].contexts;

        if (!callgraph_is_generated(builder->profile, method))
            continue;
        if (!contexts.count) {
            contexts = (struct span){builder->contexts.count, 1};
            add_context(builder, NONE, method, 0);
        }
        if (!builder->out_of_memory)
            settle(builder, method, contexts);
    }
}

/* ---- The dominator tree ---- */

/* The depth to which stacks can go before their frames are too many. `at_depth` is zeroed scratch. */
static uint32_t deepest_allowed(const struct callgraph *graph, uint32_t *depths, uint32_t *at_depth)
{
    uint64_t frames = 0, deeper = graph->methods;
    uint32_t depth = 0;

    for (const uint32_t *method = graph->tree; method < graph->tree + graph->methods; method++) {
        uint32_t dominator = graph->nodes[*method].dominator;

        depths[*method] = dominator == NONE ? 1 : depths[dominator] + 1;
        at_depth[depths[*method]]++;
    }
    for (; deeper && (frames += deeper) <= MOST_FRAMES; deeper -= at_depth[depth])
        depth++;
    return MAX(depth, LEAST_DEPTH);
}

/* Whether the method's stack names every method that was ever beneath it. */
static bool has_one_caller(const struct callgraph *graph, uint32_t method)
{
    const struct callgraph_node *node = &graph->nodes[method];

    span_each (i, node->callers) {
        uint32_t caller = graph->arcs.at[graph->by_callee[i]].caller;

        if (caller != method && caller != node->dominator)
            return false;
    }
    return true;
}

static void place_dominated(struct stack_builder *builder, uint32_t method, uint32_t deepest)
{
    const struct callgraph_node *node = &builder->graph->nodes[method];
    struct stacks *stacks = builder->stacks;
    uint32_t first = builder->contexts.count, parent = NONE;

    if (node->dominator != NONE && builder->methods[node->dominator].contexts.count)
        parent = builder->contexts.at[builder->methods[node->dominator].contexts.first].stack;
    if (parent != NONE && stacks->all.at[parent].depth >= deepest) {
        parent = stacks->all.at[parent].parent;
        stacks->partial = true;
    }
    add_context(builder, parent, method, 1);
    if (builder->out_of_memory)
        return;
    stacks->all.at[stacks->all.count - 1].calls = node->calls;
    stacks->partial |= !has_one_caller(builder->graph, method);
    settle(builder, method, contexts_since(builder, first));
}

static void place_dominators(struct stack_builder *builder)
{
    const struct callgraph *graph = builder->graph;
    size_t count = graph->methods + 1UL;
    uint32_t *scratch = calloc(2 * count, sizeof *scratch);
    uint32_t deepest = scratch ? deepest_allowed(graph, scratch, scratch + count) : 0;

    builder->out_of_memory |= !scratch;
    free(scratch);
    for (uint32_t place = 0; place < graph->methods && !builder->out_of_memory; place++)
        if (callgraph_is_generated(builder->profile, graph->tree[place]))
            place_dominated(builder, graph->tree[place], deepest);
}

/* ---- Helpers and native code, whose time is recorded by caller ---- */

static void place_leaf(struct stack_builder *builder, uint32_t method)
{
    const struct callgraph *graph = builder->graph;
    cost rest[BLOCK_MEASURES];
    uint32_t first;

    memcpy(rest, callgraph_self(graph, method), sizeof rest);
    span_each (caller, graph->nodes[method].callers) {
        uint32_t arc = graph->by_callee[caller];
        const struct method_stacks *from = &builder->methods[graph->arcs.at[arc].caller];
        cost time[BLOCK_MEASURES] = {[MEASURE_CPU_NS] = callgraph_arc_cost(graph, arc)[MEASURE_CPU_NS],
                                     [MEASURE_SAMPLES] = callgraph_arc_cost(graph, arc)[MEASURE_SAMPLES]};
        cost weight = time[MEASURE_CPU_NS]
                          ? part_of(graph->total[0], time[MEASURE_CPU_NS], graph->total[MEASURE_CPU_NS])
                          : 0;

        if (!from->contexts.count || !callgraph_is_generated(builder->profile, graph->arcs.at[arc].caller) ||
            time[MEASURE_CPU_NS] > rest[MEASURE_CPU_NS] || time[MEASURE_SAMPLES] > rest[MEASURE_SAMPLES])
            continue;
        share_costs(builder, draw_arc(builder, arc, as_weight(weight + from->weight)), time);
        rest[MEASURE_CPU_NS] -= time[MEASURE_CPU_NS];
        rest[MEASURE_SAMPLES] -= time[MEASURE_SAMPLES];
    }
    first = builder->contexts.count;
    add_context(builder, NONE, method, 0);
    share_costs(builder, contexts_since(builder, first), rest);
}

bool stacks_build(struct stacks *stacks, const struct profile *profile, const struct callgraph *graph,
                  uint32_t measure)
{
    bool recorded = profile->flags & PROFILE_STACKS;
    struct stack_builder builder = {
        .stacks = stacks,
        .profile = profile,
        .graph = graph,
        .least = 1 + as_weight(graph->total[0]) / DETAIL,
        .methods = calloc(profile->methods.count + 1, sizeof *builder.methods),
    };

    *stacks = (struct stacks){.estimate = callgraph_is_estimate(graph, measure)};
    builder.out_of_memory = !builder.methods;
    if (!builder.out_of_memory)
        (recorded ? place_recorded : place_dominators)(&builder);
    for (uint32_t method = 0; method < profile->methods.count && !builder.out_of_memory; method++)
        if (!callgraph_is_generated(profile, method))
            place_leaf(&builder, method);
    array_free(&builder.contexts);
    free(builder.methods);
    return !builder.out_of_memory;
}

void stacks_free(struct stacks *stacks)
{
    array_free(&stacks->all);
    array_free(&stacks->costs);
}
