/*
 * Builds the tree of call stacks. Recorded stacks are copied. Otherwise methods are placed callers first:
 * each gets a stack under each of its callers' stacks, with a weight that says how much of the method's cost
 * belongs there.
 */
#include "export/command/interchange/stacks.h"

#include "export/base/lookup.h"
#include "export/profile/callgraph/share.h"

enum {
    DETAIL = 10000, /* A guessed stack with less than this part of the total joins its heaviest sibling. */
    MOST_SPLITS = 200000, /* Deep graphs get less detail, to keep to this many stacks beyond one per arc. */
    DEEPEST_GUESS = 200
};

/* One of a method's stacks, with a weight that says how much of the method's cost belongs to it. */
struct weighted_stack {
    uint32_t stack, method;
    uint64_t weight;
};

struct method_stacks {
    struct span contexts; /* Heaviest first. Empty until the method is placed. */
    cost weight;          /* Their sum. */
    bool waiting;         /* For one of its callers in the cycle to be placed. */
};

struct stack_builder {
    struct stacks *stacks;
    const struct profile *profile;
    const struct callgraph *graph;
    uint32_t guide; /* The measure that weights are in. */
    cost least;     /* The least weight that gets a stack of its own. */
    ARRAY(struct weighted_stack) contexts;
    ARRAY(uint32_t) queue;
    struct method_stacks *methods;
    bool *arc_is_drawn;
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
    struct stack stack = {parent, method, parent == NONE ? 1 : stacks->all.at[parent].depth + 1, 0};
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
    builder->methods[method] = (struct method_stacks){contexts, weight_of(builder, contexts), false};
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
    builder->arc_is_drawn[index] = true;
    return drawn;
}

/* ---- Recorded stacks ---- */

static uint32_t find_stack(struct stack_builder *builder, struct lookup *lookup, uint32_t parent,
                           uint32_t method)
{
    uint64_t hash = hash_bytes((uint32_t[]){parent, method}, 2 * sizeof(uint32_t), 0);
    uint32_t stack = lookup_find(lookup, hash, i,
                                 builder->stacks->all.at[i].parent == parent &&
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

/* ---- Stacks unrolled from the call graph ---- */

static bool can_hang_from(const struct stack_builder *builder, uint32_t arc)
{
    struct span contexts = builder->methods[builder->graph->arcs.at[arc].caller].contexts;

    return contexts.count &&
           builder->stacks->all.at[builder->contexts.at[contexts.first].stack].depth < DEEPEST_GUESS;
}

/* Within a cycle, an arc has no cost unless one was recorded, so its count of calls stands in. */
static cost arc_weight(const struct stack_builder *builder, uint32_t arc)
{
    const struct callgraph *graph = builder->graph;

    if (graph->nodes[graph->arcs.at[arc].callee].cycle && !profile_has_call_costs(builder->profile))
        return graph->arcs.at[arc].calls;
    return as_weight(callgraph_arc_cost(graph, arc)[builder->guide]);
}

static void place(struct stack_builder *builder, uint32_t method)
{
    const struct callgraph *graph = builder->graph;
    struct share share = {as_weight(callgraph_inclusive(graph, method)[builder->guide]), 0};
    uint32_t first = builder->contexts.count;

    span_each (caller, graph->nodes[method].callers)
        if (can_hang_from(builder, graph->by_callee[caller]))
            share.weight += arc_weight(builder, graph->by_callee[caller]);

    cost unexplained = graph->nodes[method].cycle ? 0 : as_weight(share.amount - share.weight);

    share.amount -= unexplained;
    span_each (caller, graph->nodes[method].callers)
        if (can_hang_from(builder, graph->by_callee[caller]))
            draw_arc(builder, graph->by_callee[caller],
                     share_take(&share, arc_weight(builder, graph->by_callee[caller])));
    if (unexplained || builder->contexts.count == first)
        add_context(builder, NONE, method, unexplained + share.amount);
    settle(builder, method, contexts_since(builder, first));
    builder->stacks->estimate |= graph->nodes[method].cycle || builder->contexts.count - first > 1;
}

/* Places the method, and then all that were waiting for it. */
static void place_with_followers(struct stack_builder *builder, uint32_t method)
{
    builder->queue.count = 0;
    builder->methods[method].waiting = false;
    builder->out_of_memory |= !array_push(&builder->queue, method);
    for (uint32_t next = 0; next < builder->queue.count; next++) {
        struct span callees = builder->graph->nodes[builder->queue.at[next]].callees;

        place(builder, builder->queue.at[next]);
        span_each (arc, callees) {
            uint32_t callee = builder->graph->arcs.at[arc].callee;

            if (builder->methods[callee].waiting)
                builder->out_of_memory |= !array_push(&builder->queue, callee);
            builder->methods[callee].waiting = false;
        }
    }
}

static bool has_placed_caller(const struct stack_builder *builder, uint32_t method)
{
    span_each (caller, builder->graph->nodes[method].callers)
        if (builder->methods[builder->graph->arcs.at[builder->graph->by_callee[caller]].caller]
                .contexts.count)
            return true;
    return false;
}

static int by_inclusive_cost(const void *left, const void *right, void *context)
{
    const struct stack_builder *builder = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(callgraph_inclusive(builder->graph, b)[builder->guide],
                        callgraph_inclusive(builder->graph, a)[builder->guide]);

    return order ? order : COMPARE(a, b);
}

/* A tree cannot hold a cycle, so its costlier members are placed as callers of its cheaper ones. */
static void place_component(struct stack_builder *builder, uint32_t *members, uint32_t count)
{
    qsort_r(members, count, sizeof *members, by_inclusive_cost, builder);
    for (uint32_t *member = members; member < members + count; member++)
        if (has_placed_caller(builder, *member))
            place_with_followers(builder, *member);
        else
            builder->methods[*member].waiting = true;
    for (uint32_t *member = members; member < members + count; member++)
        if (builder->methods[*member].waiting)
            place_with_followers(builder, *member);
}

static void place_unrolled(struct stack_builder *builder)
{
    const struct callgraph *graph = builder->graph;
    uint32_t end = builder->profile->methods.count, *order = calloc(end + 1, sizeof *order);

    builder->out_of_memory |= !order;
    for (uint32_t first = end; end && !builder->out_of_memory; end = first) {
        uint32_t cycle = graph->nodes[graph->order[--first]].cycle;

        while (cycle && first && graph->nodes[graph->order[first - 1]].cycle == cycle)
            first--;
        memcpy(order, graph->order + first, (end - first) * sizeof *order);
        if (callgraph_is_generated(builder->profile, *order))
            place_component(builder, order, end - first);
    }
    free(order);
    /* The calls that were cut become leaves with no cost, so that every arc is on some stack. */
    for (uint32_t arc = 0; arc < graph->arcs.count; arc++)
        if (!builder->arc_is_drawn[arc] &&
            callgraph_is_generated(builder->profile, graph->arcs.at[arc].callee) &&
            builder->methods[graph->arcs.at[arc].caller].contexts.count)
            draw_arc(builder, arc, 0);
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
        cost weight = time[MEASURE_CPU_NS] ? part_of(graph->total[builder->guide], time[MEASURE_CPU_NS],
                                                     graph->total[MEASURE_CPU_NS])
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

static cost least_weight(const struct callgraph *graph, uint32_t methods, uint32_t guide)
{
    cost least = as_weight(graph->total[guide]) / DETAIL, all_levels = 0;

    for (uint32_t method = 0; method < methods; method++)
        all_levels += as_weight(callgraph_inclusive(graph, method)[guide]);
    return 1 + MAX(all_levels / MOST_SPLITS, least);
}

bool stacks_build(struct stacks *stacks, const struct profile *profile, const struct callgraph *graph,
                  uint32_t measure)
{
    bool recorded = profile->flags & PROFILE_STACKS;
    struct stack_builder builder = {
        .stacks = stacks,
        .profile = profile,
        .graph = graph,
        .guide = profile_has_call_costs(profile) ? measure : MEASURE_INSTRUCTIONS,
        .methods = calloc(profile->methods.count + 1, sizeof *builder.methods),
        .arc_is_drawn = calloc(graph->arcs.count + 1, sizeof *builder.arc_is_drawn),
    };

    *stacks = (struct stacks){.estimate = recorded && callgraph_is_estimate(graph, measure)};
    builder.least = least_weight(graph, profile->methods.count, builder.guide);
    builder.out_of_memory = !builder.methods || !builder.arc_is_drawn;
    if (!builder.out_of_memory)
        (recorded ? place_recorded : place_unrolled)(&builder);
    for (uint32_t method = 0; method < profile->methods.count && !builder.out_of_memory; method++)
        if (!callgraph_is_generated(profile, method))
            place_leaf(&builder, method);
    array_free(&builder.contexts);
    array_free(&builder.queue);
    free(builder.methods);
    free(builder.arc_is_drawn);
    return !builder.out_of_memory;
}

void stacks_free(struct stacks *stacks)
{
    array_free(&stacks->all);
    array_free(&stacks->costs);
}
