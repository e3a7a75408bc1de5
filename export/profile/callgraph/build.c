/* A graph's own and recorded costs, and the order of the steps that build it. */
#include "export/profile/callgraph/steps.h"

static void add_costs(cost *sums, const cost *costs, uint32_t measures)
{
    for (uint32_t measure = 0; measure < measures; measure++)
        sums[measure] += costs[measure];
}

static void add_time(cost *sums, const struct profile_time *time)
{
    sums[MEASURE_CPU_NS] += time->cpu_ns;
    sums[MEASURE_SAMPLES] += time->samples;
}

static void take_native_costs(struct callgraph *graph, const struct profile *profile,
                              const struct totals *totals)
{
    for (uint32_t method = 0; method < profile->methods.count; method++) {
        const struct method_totals *own = &totals->methods[method];
        cost *self = callgraph_self(graph, method);

        self[MEASURE_INSTRUCTIONS] = own->instructions;
        self[MEASURE_BLOCK_RUNS] = own->block_runs;
        self[MEASURE_HELPER_CALLS] = own->helper_calls;
        self[MEASURE_CPU_NS] = own->cpu_ns;
        self[MEASURE_SAMPLES] = own->samples;
    }
    array_each (time, &profile->times) {
        if (time->method == NONE && time->callee == NONE)
            add_time(graph->total, time);
        else if (time->method != NONE && time->callee != NONE &&
                 !callgraph_is_generated(profile, time->callee))
            add_time(callgraph_arc_cost(graph, callgraph_find_arc(graph, time->method, time->callee)), time);
    }
}

static void take_callgrind_costs(struct callgraph *graph, const struct profile *profile)
{
    array_each (position, &profile->positions)
        add_costs(callgraph_self(graph, position->method), &profile->costs.at[position->costs],
                  graph->measures);
    array_each (call, &profile->calls)
        if (call->caller != call->callee)
            add_costs(callgraph_arc_cost(graph, callgraph_find_arc(graph, call->caller, call->callee)),
                      &profile->costs.at[call->costs], graph->measures);
}

/* Files disagree with themselves, and time is sampled. Negative costs, such as freed memory, cap nothing. */
static void add_up_and_cap(struct callgraph *graph, uint32_t methods)
{
    for (uint32_t measure = 0; measure < graph->measures; measure++) {
        cost most = 0;

        for (uint32_t method = 0; method < methods; method++) {
            cost self = callgraph_self(graph, method)[measure];

            graph->total[measure] += self;
            most += self > 0 ? self : 0;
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

    if (!(graph->total = calloc(1, row_bytes)) ||
        !(graph->self = calloc(profile->methods.count + 1, row_bytes)) ||
        !(graph->inclusive = calloc(profile->methods.count + 1, row_bytes)) ||
        !(graph->arc_costs = calloc(graph->arcs.count + 1, row_bytes)))
        return false;
    if (profile->events.count) {
        take_callgrind_costs(graph, profile);
        inclusive_from_costs(graph, profile);
    } else if (profile->flags & PROFILE_STACKS) {
        /* Once a context has no room for more stacks, it charges them to their callers. */
        graph->estimates = profile->flags & PROFILE_INCOMPLETE ? ~0U : ~(1U << MEASURE_INSTRUCTIONS);
        take_native_costs(graph, profile, totals);
        if (!inclusive_from_frames(graph, profile))
            return false;
    } else {
        graph->estimates = ~0U;
        take_native_costs(graph, profile, totals);
        inclusive_from_counts(graph, profile, totals);
    }
    add_up_and_cap(graph, profile->methods.count);
    return true;
}

bool callgraph_build(struct callgraph *graph, const struct profile *profile, const struct totals *totals,
                     struct error *error)
{
    *graph = (struct callgraph){.measures = profile->events.count ? profile->events.count : NATIVE_MEASURES};
    if (arcs_find(graph, profile, error) &&
        ((cycles_find(graph, profile->methods.count) && find_costs(graph, profile, totals)) ||
         fail_memory(error)))
        return true;
    callgraph_free(graph);
    return false;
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

const char *callgraph_measure_name(const struct profile *profile, uint32_t measure)
{
    static const char *const names[NATIVE_MEASURES] = {"instructions", "block_runs", "helper_calls", "cpu_ns",
                                                       "samples"};

    return profile->events.count ? profile_text(profile, profile->events.at[measure]) : names[measure];
}
