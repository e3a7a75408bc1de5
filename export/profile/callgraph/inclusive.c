/*
 * Derives inclusive costs in one of three ways: from the recorded costs of calls, from call counts, or from
 * call stacks. A "component" is a cycle of methods that call each other, or one method that is in none.
 */
#include "export/profile/callgraph/share.h"
#include "export/profile/callgraph/steps.h"

/* The cycle, or the lone method, that begins at `first` in graph->order. */
static struct span component_at(const struct callgraph *graph, uint32_t first, uint32_t methods)
{
    uint32_t cycle = graph->nodes[graph->order[first]].cycle, end = first + 1;

    while (cycle && end < methods && graph->nodes[graph->order[end]].cycle == cycle)
        end++;
    return (struct span){first, end - first};
}

/* Gives each member its own cost and that of its calls out of the component. Returns their sum. */
static cost add_up_component(struct callgraph *graph, struct span component, uint32_t measure)
{
    cost whole = 0;

    span_each (member, component) {
        uint32_t method = graph->order[member];
        cost sum = callgraph_self(graph, method)[measure];

        span_each (arc, graph->nodes[method].callees)
            if (!callgraph_recurses(graph, &graph->arcs.at[arc]))
                sum += callgraph_arc_cost(graph, arc)[measure];
        callgraph_inclusive(graph, method)[measure] = sum;
        whole += sum;
    }
    return whole;
}

/* ---- From recorded costs ---- */

/*
 * Sets the inclusive cost of a method in a cycle. The costs of the calls to it add up to that if only its
 * outermost activations have one, which is how the Callgrind reader leaves Valgrind's files. If nested
 * activations have costs too, the sum is too high, so it is limited to `whole`, the cycle's cost.
 */
static void settle_cycle_member(struct callgraph *graph, uint32_t method, uint32_t measure, cost whole)
{
    cost *inclusive = &callgraph_inclusive(graph, method)[measure];
    cost called = 0, calling = callgraph_self(graph, method)[measure];

    span_each (caller, graph->nodes[method].callers) {
        cost *arc_cost = &callgraph_arc_cost(graph, graph->by_callee[caller])[measure];

        called += *arc_cost;
        *arc_cost = MIN(*arc_cost, whole);
    }
    span_each (arc, graph->nodes[method].callees)
        calling += callgraph_arc_cost(graph, arc)[measure];
    /* With no cost from callers, it was already running when the profile began. */
    cost recorded = called ? called : calling;

    *inclusive = MAX(*inclusive, MIN(recorded, whole));
}

void inclusive_from_costs(struct callgraph *graph, const struct profile *profile)
{
    for (struct span part = {0}; (part.first += part.count) < profile->methods.count;) {
        part = component_at(graph, part.first, profile->methods.count);
        for (uint32_t measure = 0; measure < graph->measures; measure++) {
            cost whole = add_up_component(graph, part, measure);

            if (part.count > 1)
                span_each (member, part)
                    settle_cycle_member(graph, graph->order[member], measure, whole);
        }
    }
}

/* ---- From call counts ---- */

static void share_among_callers(struct callgraph *graph, const struct profile *profile,
                                const struct totals *totals, struct span component, uint32_t measure)
{
    struct share share = {add_up_component(graph, component, measure), 0};
    cost whole = share.amount;

    if (!whole || !callgraph_is_generated(profile, graph->order[component.first]))
        return;
    span_each (member, component) {
        share.weight += callgraph_host_calls(graph, profile, totals, graph->order[member]);
        span_each (caller, graph->nodes[graph->order[member]].callers)
            if (!callgraph_recurses(graph, &graph->arcs.at[graph->by_callee[caller]]))
                share.weight += graph->arcs.at[graph->by_callee[caller]].calls;
    }
    span_each (member, component) {
        uint32_t method = graph->order[member];
        cost *inclusive = &callgraph_inclusive(graph, method)[measure];
        cost entering =
            share.weight ? share_take(&share, callgraph_host_calls(graph, profile, totals, method)) : 0;

        span_each (caller, graph->nodes[method].callers) {
            uint32_t arc = graph->by_callee[caller];

            if (graph->arcs.at[arc].calls && !callgraph_recurses(graph, &graph->arcs.at[arc]))
                entering += callgraph_arc_cost(graph, arc)[measure] =
                    share_take(&share, graph->arcs.at[arc].calls);
        }
        /*
         * The method gets all the cost that entered the cycle through it, and a share of the rest in
         * proportion to its own cost.
         */
        *inclusive = entering + share_take(&(struct share){*inclusive, whole}, whole - entering);
    }
}

void inclusive_from_counts(struct callgraph *graph, const struct profile *profile,
                           const struct totals *totals)
{
    for (struct span part = {0}; (part.first += part.count) < profile->methods.count;) {
        part = component_at(graph, part.first, profile->methods.count);
        for (uint32_t measure = 0; measure < graph->measures; measure++)
            share_among_callers(graph, profile, totals, part, measure);
    }
}

/* ---- From call stacks ---- */

struct frame_state {
    cost subtree;
    uint32_t child, sibling;
    uint32_t arc;   /* From its parent, or NONE. */
    bool outermost; /* No ancestor of this frame is in the same method. */
};

struct method_share {
    struct share own;
    uint32_t active;
};

static void mark_outermost(const struct callgraph *graph, const struct profile *profile,
                           struct frame_state *frames, struct method_share *methods)
{
    uint32_t at = NONE;

    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        const struct profile_frame *row = &profile->frames.at[frame];
        uint32_t *first = row->parent == NONE ? &at : &frames[row->parent].child;

        frames[frame] = (struct frame_state){.child = NONE, .sibling = *first, .arc = NONE};
        if (row->parent != NONE)
            frames[frame].arc =
                callgraph_find_arc(graph, profile->frames.at[row->parent].method, row->method);
        *first = frame;
    }
    for (bool entering = true; at != NONE;) {
        const struct profile_frame *row = &profile->frames.at[at];

        if (entering)
            frames[at].outermost = !methods[row->method].active++;
        if (entering && frames[at].child != NONE) {
            at = frames[at].child;
            continue;
        }
        methods[row->method].active--;
        entering = frames[at].sibling != NONE;
        at = entering ? frames[at].sibling : row->parent;
    }
}

/*
 * Frames record only instructions. So a method's costs in other measures, its helpers' included, are split
 * among its frames in proportion to their instructions.
 */
static void find_frames_own_costs(const struct callgraph *graph, const struct profile *profile,
                                  uint32_t measure, struct frame_state *frames, struct method_share *methods)
{
    for (uint32_t method = 0; method < profile->methods.count; method++)
        methods[method].own = (struct share){callgraph_inclusive(graph, method)[measure], 0};
    array_each (row, &profile->frames)
        methods[row->method].own.weight += row->instructions;
    array_each (row, &profile->frames) {
        cost *own = &frames[row - profile->frames.at].subtree;

        if (measure == MEASURE_INSTRUCTIONS)
            *own = row->instructions;
        else if (callgraph_is_generated(profile, row->method))
            *own = share_take(&methods[row->method].own, row->instructions);
        else
            *own = 0;
    }
}

static void add_up_frames(struct callgraph *graph, const struct profile *profile, uint32_t measure,
                          struct frame_state *frames, struct method_share *methods)
{
    for (uint32_t method = 0; method < profile->methods.count; method++)
        add_up_component(graph, (struct span){method, 1}, measure);
    find_frames_own_costs(graph, profile, measure, frames, methods);
    array_each (row, &profile->frames)
        if (callgraph_is_generated(profile, row->method))
            callgraph_inclusive(graph, row->method)[measure] = 0;
    for (uint32_t frame = profile->frames.count; frame--;) {
        const struct profile_frame *row = &profile->frames.at[frame];

        if (row->parent != NONE)
            frames[row->parent].subtree += frames[frame].subtree;
        if (frames[frame].outermost)
            callgraph_inclusive(graph, row->method)[measure] += frames[frame].subtree;
        if (frames[frame].outermost && row->parent != NONE)
            callgraph_arc_cost(graph, frames[frame].arc)[measure] += frames[frame].subtree;
    }
}

bool inclusive_from_frames(struct callgraph *graph, const struct profile *profile)
{
    struct frame_state *frames = calloc(profile->frames.count + 1, sizeof *frames);
    struct method_share *methods = calloc(profile->methods.count + 1, sizeof *methods);
    bool done = frames && methods;

    if (done)
        mark_outermost(graph, profile, frames, methods);
    for (uint32_t measure = 0; done && measure < graph->measures; measure++)
        add_up_frames(graph, profile, measure, frames, methods);
    free(frames);
    free(methods);
    return done;
}
