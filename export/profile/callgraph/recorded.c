/*
 * Derives inclusive costs from the recorded cost of each call. Outside cycles they simply add up. Within a
 * cycle, a call's cost may also be part of another call's to the same method, so it gives only bounds, unless
 * the profile has PROFILE_OUTERMOST_COSTS.
 */
#include "export/profile/callgraph/steps.h"

/* The recorded costs of the calls to a method, from others. */
struct inflow {
    cost all, from_outside_cycle;
    cost dearest_call; /* At least one call cost this much. */
};

/* What is known of a component as a whole. */
struct component_costs {
    cost whole;
    cost uncalled;  /* The part of `whole` that no call from outside accounts for. */
    bool conserved; /* No member's calls in cost more than it and its calls out. */
};

static struct inflow inflow_of(const struct callgraph *graph, uint32_t method, uint32_t measure)
{
    struct inflow inflow = {0};

    span_each (i, graph->nodes[method].callers) {
        const struct callgraph_arc *arc = &graph->arcs.at[graph->by_callee[i]];
        cost recorded = callgraph_arc_cost(graph, graph->by_callee[i])[measure];

        inflow.all += recorded;
        inflow.from_outside_cycle += callgraph_recurses(graph, arc) ? 0 : recorded;
        if (arc->calls && recorded > inflow.dearest_call)
            inflow.dearest_call = MAX(inflow.dearest_call, recorded / arc->calls);
    }
    return inflow;
}

/* If every call has its cost, this is the cost of the activations that had no caller. */
static cost surplus_of(const struct callgraph *graph, uint32_t method, uint32_t measure)
{
    cost surplus = callgraph_self(graph, method)[measure];

    span_each (arc, graph->nodes[method].callees)
        surplus += callgraph_arc_cost(graph, arc)[measure];
    span_each (i, graph->nodes[method].callers)
        surplus -= callgraph_arc_cost(graph, graph->by_callee[i])[measure];
    return surplus;
}

/* Producers that round times leave each arc off by up to 1. */
static cost rounding_of(const struct callgraph *graph, uint32_t method)
{
    return (cost)graph->nodes[method].callers.count + graph->nodes[method].callees.count;
}

static struct component_costs costs_of(const struct callgraph *graph, struct span component, uint32_t measure)
{
    struct component_costs costs = {.conserved = true};

    span_each (member, component) {
        uint32_t method = graph->order[member];
        cost surplus = surplus_of(graph, method, measure);

        costs.whole += cost_outside_cycle(graph, method, measure);
        costs.uncalled += surplus;
        costs.conserved &= surplus >= -rounding_of(graph, method);
    }
    return costs;
}

void entries_from_costs(struct callgraph *graph)
{
    component_each(part, graph)
    {
        cost uncalled = costs_of(graph, part, 0).uncalled;

        span_each (member, part) {
            uint32_t method = graph->order[member];
            cost surplus = surplus_of(graph, method, 0);

            graph->nodes[method].is_root = MIN(uncalled, surplus) > rounding_of(graph, method);
        }
    }
}

static struct bounds bound_cycle_member(const struct callgraph *graph, uint32_t method, uint32_t measure,
                                        struct component_costs cycle, bool outermost)
{
    struct inflow inflow = inflow_of(graph, method, measure);
    cost uncalled = MAX(cycle.uncalled, 0);

    if (outermost)
        return (struct bounds){inflow.all, inflow.all + uncalled};
    if (!cycle.conserved)
        return (struct bounds){MAX(inflow.from_outside_cycle, inflow.dearest_call), cycle.whole};

    cost surplus = surplus_of(graph, method, measure), as_root = MAX(surplus, 0);

    return (struct bounds){MAX(inflow.from_outside_cycle + as_root, inflow.dearest_call),
                           inflow.all + as_root};
}

/* An arc within a cycle may have nested calls, which its recorded cost holds more than once. */
static void bound_cycle_arcs(struct callgraph *graph, uint32_t method, uint32_t measure)
{
    cost most = callgraph_bounds(graph, method, measure).high;

    span_each (i, graph->nodes[method].callers) {
        uint32_t index = graph->by_callee[i];
        const struct callgraph_arc *arc = &graph->arcs.at[index];
        cost recorded = callgraph_arc_cost(graph, index)[measure];

        if (callgraph_dominates(graph, method, arc->caller))
            set_arc_bounds(graph, index, measure, (struct bounds){0});
        else if (callgraph_recurses(graph, arc) && recorded > 0)
            set_arc_bounds(graph, index, measure, (struct bounds){0, MIN(recorded, most)});
    }
}

/* The sums of the negative and of the positive self costs, between which every inclusive cost lies. */
static struct bounds widest_bounds(const struct callgraph *graph, uint32_t measure)
{
    struct bounds widest = {0};

    for (uint32_t method = 0; method < graph->methods; method++) {
        cost self = callgraph_self(graph, method)[measure];

        *(self < 0 ? &widest.low : &widest.high) += self;
    }
    return widest;
}

static void bound_cycle(struct callgraph *graph, struct span cycle, uint32_t measure, bool outermost,
                        const cost *dominated, struct bounds widest)
{
    struct component_costs costs = costs_of(graph, cycle, measure);

    span_each (member, cycle) {
        uint32_t method = graph->order[member];
        struct bounds bounds = bound_cycle_member(graph, method, measure, costs, outermost);
        cost own = cost_outside_cycle(graph, method, measure), least = MAX(own, dominated[method]);

        if (widest.low < 0) { /* With costs such as freed memory, a part may be more than the whole. */
            bounds = outermost && !costs.uncalled ? bounds : widest;
        } else {
            bounds.high = MAX(MIN(bounds.high, costs.whole), own);
            bounds.low = MIN(MAX(bounds.low, least), bounds.high);
        }
        set_bounds(graph, method, measure, bounds);
    }
    span_each (member, cycle)
        if (!outermost)
            bound_cycle_arcs(graph, graph->order[member], measure);
}

static void bound_measure(struct callgraph *graph, uint32_t measure, bool outermost, cost *dominated)
{
    struct bounds widest = widest_bounds(graph, measure);

    for (uint32_t method = 0; method < graph->methods; method++)
        dominated[method] = callgraph_self(graph, method)[measure];
    dominators_add_up(graph, dominated);
    component_each(part, graph)
    {
        uint32_t method = graph->order[part.first];

        if (part.count > 1)
            bound_cycle(graph, part, measure, outermost, dominated, widest);
        else
            callgraph_inclusive(graph, method)[measure] = cost_outside_cycle(graph, method, measure);
    }
}

bool inclusive_from_costs(struct callgraph *graph, const struct profile *profile)
{
    cost *dominated = calloc(graph->methods + 1UL, sizeof *dominated);

    if (!dominated)
        return false;
    for (uint32_t measure = 0; measure < graph->measures; measure++)
        bound_measure(graph, measure, profile->flags & PROFILE_OUTERMOST_COSTS, dominated);
    free(dominated);
    return true;
}
