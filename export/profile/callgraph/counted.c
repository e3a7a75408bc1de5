/*
 * Bounds inclusive costs when only the numbers of calls are known. A method costs at least what it dominates.
 * It costs at most what it reaches, together with the roots that may have been entered beneath it.
 */
#include "export/profile/callgraph/steps.h"

struct nesting {
    bool is_nested;    /* A root that may nest reaches it. */
    bool reaches_host; /* A root may have been entered beneath it. */
    uint32_t outer;    /* A root that may nest, but not beneath this method; or NONE. */
};

struct bounder {
    struct callgraph *graph;
    const struct profile *profile;
    struct nesting *nesting; /* By method, as are the rest. */
    cost *low, *high;
    cost *calls;       /* Made by the methods that it reaches; NULL if there are no stubs. */
    cost stub_size;    /* The most instructions that a call runs in a stub, once it is bound. */
    cost stub_binding; /* The most that are run to bind them all. */
};

/* Marks the methods that the marked ones reach, or those that reach them. `queue` has room for all. */
static void spread(const struct callgraph *graph, bool *marked, uint32_t *queue, bool to_callees)
{
    uint32_t count = 0;

    for (uint32_t method = 0; method < graph->methods; method++)
        if (marked[method])
            queue[count++] = method;
    for (uint32_t next = 0; next < count; next++) {
        const struct callgraph_node *node = &graph->nodes[queue[next]];

        span_each (i, to_callees ? node->callees : node->callers) {
            uint32_t other =
                to_callees ? graph->arcs.at[i].callee : graph->arcs.at[graph->by_callee[i]].caller;

            if (!marked[other])
                queue[count++] = other;
            marked[other] = true;
        }
    }
}

/* A root that each thread entered once holds all that it dominates, so it cannot lie beneath any of that. */
static bool is_outermost(const struct callgraph *graph, uint32_t method)
{
    const struct callgraph_node *node = &graph->nodes[method];

    span_each (i, node->callers)
        if (!callgraph_dominates(graph, method, graph->arcs.at[graph->by_callee[i]].caller))
            return false;
    return node->may_nest && !node->repeats && !node->is_stub;
}

static void fill_nesting(struct bounder *bounder, bool *nested, bool *hosts, uint32_t *queue)
{
    const struct callgraph *graph = bounder->graph;

    for (uint32_t method = 0; method < graph->methods; method++) {
        nested[method] = graph->nodes[method].may_nest && !graph->nodes[method].is_stub;
        hosts[method] = graph->nodes[method].may_host;
    }
    spread(graph, nested, queue, true);
    spread(graph, hosts, queue, false);
    for (const uint32_t *method = graph->tree; method < graph->tree + graph->methods; method++) {
        uint32_t dominator = graph->nodes[*method].dominator;
        uint32_t outer = dominator != NONE              ? bounder->nesting[dominator].outer
                         : is_outermost(graph, *method) ? *method
                                                        : NONE;

        bounder->nesting[*method] = (struct nesting){nested[*method], hosts[*method], outer};
    }
}

static bool find_nesting(struct bounder *bounder)
{
    size_t count = bounder->graph->methods + 1UL;
    bool *marks = calloc(2 * count, sizeof *marks);
    uint32_t *queue = calloc(count, sizeof *queue);
    bool allocated = marks && queue;

    if (allocated)
        fill_nesting(bounder, marks, marks + count, queue);
    free(marks);
    free(queue);
    return allocated;
}

/* The first call through a stub may run two more of its blocks, which lead to the dynamic linker. */
static bool measure_stubs(struct bounder *bounder)
{
    const struct callgraph *graph = bounder->graph;
    const struct profile *profile = bounder->profile;

    array_each (block, &profile->blocks) {
        if (graph->nodes[profile->shapes.at[block->shape].method].is_stub) {
            bounder->stub_size = MAX(bounder->stub_size, block->instructions);
            bounder->stub_binding += 2;
        }
    }
    bounder->stub_binding *= bounder->stub_size;
    if (!bounder->stub_size)
        return true;
    if (!(bounder->calls = calloc(graph->methods + 1UL, sizeof *bounder->calls)))
        return false;
    array_each (arc, &graph->arcs)
        bounder->calls[arc->caller] += callgraph_is_generated(profile, arc->callee) ? arc->calls : 0;
    return reach_add_up(graph, bounder->calls);
}

/* Time in a helper is recorded by caller, so it counts as the caller's own. */
static cost own_cost(const struct bounder *bounder, uint32_t method, uint32_t measure)
{
    return callgraph_is_generated(bounder->profile, method)
               ? cost_outside_cycle(bounder->graph, method, measure)
               : 0;
}

static struct bounds bound_method(const struct bounder *bounder, uint32_t method, cost nested, cost stubs)
{
    const struct nesting *nesting = &bounder->nesting[method];
    struct bounds bounds = {bounder->low[method], bounder->high[method]};

    if (nesting->reaches_host)
        bounds.high += MAX(nested - (nesting->outer == NONE ? 0 : bounder->low[nesting->outer]), 0);
    if (bounder->calls && bounder->calls[method])
        bounds.high += MIN(stubs, bounder->calls[method] * bounder->stub_size + bounder->stub_binding);
    return bounds;
}

/* All of a callee's cost is due to an arc only if there is no other way in. */
static void bound_arcs_to(const struct bounder *bounder, uint32_t callee, uint32_t measure)
{
    struct callgraph *graph = bounder->graph;
    const struct callgraph_node *node = &graph->nodes[callee];
    struct bounds whole = callgraph_bounds(graph, callee, measure);
    uint32_t ways_in = node->is_root;

    span_each (i, node->callers)
        ways_in += !callgraph_dominates(graph, callee, graph->arcs.at[graph->by_callee[i]].caller);
    span_each (i, node->callers) {
        uint32_t arc = graph->by_callee[i], caller = graph->arcs.at[arc].caller;
        cost most = callgraph_bounds(graph, caller, measure).high;

        if (!callgraph_dominates(graph, callee, caller))
            set_arc_bounds(graph, arc, measure,
                           (struct bounds){ways_in == 1 && node->dominator == caller ? whole.low : 0,
                                           MIN(whole.high, most)});
    }
}

static bool bound_measure(struct bounder *bounder, uint32_t measure)
{
    struct callgraph *graph = bounder->graph;
    cost nested = 0, stubs = 0, all = 0;

    for (uint32_t method = 0; method < graph->methods; method++) {
        all += bounder->low[method] = bounder->high[method] = own_cost(bounder, method, measure);
        stubs += graph->nodes[method].is_stub ? bounder->low[method] : 0;
        nested += bounder->nesting[method].is_nested ? bounder->low[method] : 0;
    }
    dominators_add_up(graph, bounder->low);
    if (all && !reach_add_up(graph, bounder->high))
        return false;
    for (uint32_t method = 0; method < graph->methods; method++) {
        struct bounds bounds = bound_method(bounder, method, nested, stubs);

        bounds.high = MIN(bounds.high, all);
        if (!callgraph_is_generated(bounder->profile, method))
            bounds.low = bounds.high = callgraph_self(graph, method)[measure];
        set_bounds(graph, method, measure, bounds);
    }
    for (uint32_t method = 0; all && method < graph->methods; method++)
        if (callgraph_is_generated(bounder->profile, method))
            bound_arcs_to(bounder, method, measure);
    return true;
}

bool inclusive_from_counts(struct callgraph *graph, const struct profile *profile)
{
    size_t count = graph->methods + 1UL;
    struct bounder bounder = {graph, profile, calloc(count, sizeof *bounder.nesting),
                              calloc(count, sizeof *bounder.low),
                              .high = calloc(count, sizeof *bounder.high)};
    bool done =
        bounder.nesting && bounder.low && bounder.high && find_nesting(&bounder) && measure_stubs(&bounder);

    for (uint32_t measure = 0; done && measure < graph->measures; measure++)
        done = bound_measure(&bounder, measure);
    free(bounder.nesting);
    free(bounder.calls);
    free(bounder.low);
    free(bounder.high);
    return done;
}
