/* Builds a call graph: finds its arcs and cycles, copies in the known costs, and derives inclusive ones. */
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
    array_each (call, &profile->calls) {
        if (!stored || call->caller == call->callee)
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

/*
 * Sums each measure, and limits inclusive costs to that sum. They could pass it because an input file can be
 * inconsistent and time is sampled. Negative costs, such as freed memory, do not lower the limit.
 */
static void add_up_and_cap(struct callgraph *graph, uint32_t methods)
{
    for (uint32_t measure = 0; measure < graph->measures; measure++) {
        cost most = 0;

        for (uint32_t method = 0; method < methods; method++) {
            cost self = callgraph_self(graph, method)[measure];

            graph->total[measure] += self;
            most += MAX(self, 0);
        }
        for (uint32_t method = 0; method < methods; method++)
            if (callgraph_inclusive(graph, method)[measure] > most)
                callgraph_inclusive(graph, method)[measure] = most;
        for (uint32_t arc = 0; arc < graph->arcs.count; arc++)
            if (callgraph_arc_cost(graph, arc)[measure] > most)
                callgraph_arc_cost(graph, arc)[measure] = most;
    }
}

static bool find_costs(struct callgraph *graph, const struct profile *profile, const struct totals *totals)
{
    size_t row_bytes = graph->measures * sizeof(cost);

    graph->total = calloc(1, row_bytes);
    graph->self = calloc(profile->methods.count + 1, row_bytes);
    graph->inclusive = calloc(profile->methods.count + 1, row_bytes);
    graph->arc_costs = calloc(graph->arcs.count + 1, row_bytes);
    if (!graph->total || !graph->self || !graph->inclusive || !graph->arc_costs)
        return false;
    take_known_costs(graph, profile, totals);
    if (profile_has_call_costs(profile)) {
        inclusive_from_costs(graph, profile);
    } else if (profile->flags & PROFILE_STACKS) {
        /*
         * A thread that runs out of room for stacks charges new ones to their callers, so an incomplete
         * profile's inclusive instructions are estimates too.
         */
        graph->estimates = profile->flags & PROFILE_INCOMPLETE ? ~0U : ~(1U << MEASURE_INSTRUCTIONS);
        if (!inclusive_from_frames(graph, profile))
            return false;
    } else {
        graph->estimates = ~0U;
        inclusive_from_counts(graph, profile, totals);
    }
    add_up_and_cap(graph, profile->methods.count);
    return true;
}

bool callgraph_build(struct callgraph *graph, const struct profile *profile, const struct totals *totals,
                     struct error *error)
{
    *graph = (struct callgraph){.measures = profile_measure_count(profile)};

    bool built = arcs_find(graph, profile, error);

    if (built && (!cycles_find(graph, profile->methods.count) || !find_costs(graph, profile, totals)))
        built = fail_memory(error);
    if (!built)
        callgraph_free(graph);
    return built;
}

void callgraph_free(struct callgraph *graph)
{
    free(graph->nodes);
    free(graph->arcs.at);
    free(graph->by_callee);
    free(graph->order);
    free(graph->total);
    free(graph->self);
    free(graph->inclusive);
    free(graph->arc_costs);
    *graph = (struct callgraph){0};
}
