/* Builds a call graph: finds its arcs, cycles and roots, copies in the known costs, and derives inclusive
 * ones. */
#include "export/profile/callgraph/steps.h"

static void add_time(cost *sums, const struct profile_time *time)
{
    sums[MEASURE_CPU_NS] += time->cpu_ns;
    sums[MEASURE_SAMPLES] += time->samples;
}

/* Copies in what the profile says directly: each method's own costs, and the known costs of calls. */
static void take_known_costs(struct callgraph *graph, const struct profile *profile,
                             const struct totals *totals)
{
    uint32_t stored = profile_stored_measures(profile);

    totals_list_costs(totals, profile, graph->self);
    for (size_t i = 0; i < (size_t)graph->methods * graph->measures; i++)
        graph->total[i % graph->measures] += graph->self[i];
    array_each (call, &profile->calls) {
        if (!profile_has_call_costs(profile) || call->caller == call->callee)
            continue;

        cost *sums = callgraph_arc_cost(graph, callgraph_find_arc(graph, call->caller, call->callee));

        for (uint32_t measure = 0; measure < stored; measure++)
            sums[measure] += profile->costs.at[call->costs + measure];
    }
    array_each (time, &profile->times) {
        bool in_leaf = time->callee != NONE && !callgraph_is_generated(profile, time->callee);

        if (time->method == NONE && time->callee == NONE)
            add_time(graph->total, time);
        else if (time->method != NONE && in_leaf)
            add_time(callgraph_arc_cost(graph, callgraph_find_arc(graph, time->method, time->callee)), time);
    }
}

static struct bounds capped(struct bounds bounds, cost most)
{
    return (struct bounds){MIN(bounds.low, most), MIN(bounds.high, most)};
}

/*
 * Limits inclusive costs to the sum of the self costs. They could pass it because an input file can be
 * inconsistent and time is sampled. Negative costs, such as freed memory, do not lower the limit.
 */
static void cap(struct callgraph *graph, uint32_t measure)
{
    cost most = 0;

    for (uint32_t method = 0; method < graph->methods; method++)
        most += MAX(callgraph_self(graph, method)[measure], 0);
    for (uint32_t method = 0; method < graph->methods; method++)
        if (callgraph_bounds(graph, method, measure).high > most)
            set_bounds(graph, method, measure, capped(callgraph_bounds(graph, method, measure), most));
    for (uint32_t arc = 0; arc < graph->arcs.count; arc++)
        if (callgraph_arc_bounds(graph, arc, measure).high > most)
            set_arc_bounds(graph, arc, measure, capped(callgraph_arc_bounds(graph, arc, measure), most));
}

static cost *new_costs(const struct callgraph *graph, uint32_t rows)
{
    return calloc(rows + 1UL, graph->measures * sizeof(cost));
}

static bool find_tree(struct callgraph *graph, const struct profile *profile, const struct totals *totals)
{
    graph->total = new_costs(graph, 1);
    graph->self = new_costs(graph, graph->methods);
    graph->arc_costs = new_costs(graph, graph->arcs.count);
    if (!graph->total || !graph->self || !graph->arc_costs || !cycles_find(graph, graph->methods))
        return false;
    take_known_costs(graph, profile, totals);
    if (profile_has_call_costs(profile))
        entries_from_costs(graph);
    else if (profile_has_blocks(profile) && !entries_from_counts(graph, profile, totals))
        return false;
    return dominators_find(graph);
}

static bool find_inclusive(struct callgraph *graph, const struct profile *profile)
{
    graph->inclusive = new_costs(graph, graph->methods);
    graph->doubts = new_costs(graph, graph->methods);
    graph->arc_doubts = new_costs(graph, graph->arcs.count);
    if (!graph->inclusive || !graph->doubts || !graph->arc_doubts)
        return false;

    bool found = profile_has_call_costs(profile)   ? inclusive_from_costs(graph, profile)
                 : profile->flags & PROFILE_STACKS ? inclusive_from_frames(graph, profile)
                                                   : inclusive_from_counts(graph, profile);

    for (uint32_t measure = 0; found && measure < graph->measures; measure++)
        cap(graph, measure);
    return found;
}

bool callgraph_build_tree(struct callgraph *graph, const struct profile *profile, const struct totals *totals,
                          struct error *error)
{
    *graph =
        (struct callgraph){.methods = profile->methods.count, .measures = profile_measure_count(profile)};
    /*
     * A thread that runs out of room for stacks charges new ones to their callers, so an incomplete profile's
     * inclusive instructions are estimates too.
     */
    if (profile->flags & PROFILE_STACKS)
        graph->estimates = profile->flags & PROFILE_INCOMPLETE ? ~0U : ~(1U << MEASURE_INSTRUCTIONS);
    else if (profile->flags & PROFILE_MIDWAY) /* A method that was active already may have had any caller. */
        graph->estimates = ~0U;
    if (arcs_find(graph, profile, error) && find_tree(graph, profile, totals))
        return true;
    callgraph_free(graph);
    return fail_memory(error);
}

bool callgraph_build(struct callgraph *graph, const struct profile *profile, const struct totals *totals,
                     struct error *error)
{
    if (callgraph_build_tree(graph, profile, totals, error) && find_inclusive(graph, profile))
        return true;
    callgraph_free(graph);
    return fail_memory(error);
}

bool callgraph_has_doubts(const struct callgraph *graph, uint32_t measure)
{
    for (size_t method = 0; method < graph->methods; method++)
        if (graph->doubts[method * graph->measures + measure])
            return true;
    for (size_t arc = 0; arc < graph->arcs.count; arc++)
        if (graph->arc_doubts[arc * graph->measures + measure])
            return true;
    return false;
}

void callgraph_free(struct callgraph *graph)
{
    free(graph->nodes);
    free(graph->arcs.at);
    free(graph->by_callee);
    free(graph->order);
    free(graph->tree);
    free(graph->doubts);
    free(graph->arc_doubts);
    free(graph->total);
    free(graph->self);
    free(graph->inclusive);
    free(graph->arc_costs);
    *graph = (struct callgraph){0};
}
