#include "export/analysis/callgraph_steps.h"

/* ---- Arcs ---- */

static bool gather_arcs(struct callgraph *graph, const struct profile *profile)
{
    size_t most =
        (size_t)profile->sites.count + profile->calls.count + profile->times.count + profile->frames.count;

    if (!array_reserve(&graph->arcs, most + 1))
        return false;

    struct arc *end = graph->arcs.at;

    array_each (site, &profile->sites)
        if (site->calls)
            *end++ = (struct arc){profile->shapes.at[profile->blocks.at[site->block].shape].method,
                                  site->callee, site->calls};
    array_each (call, &profile->calls)
        *end++ = (struct arc){call->caller, call->callee, call->calls};
    array_each (time, &profile->times)
        if (time->method != NONE && time->callee != NONE)
            *end++ = (struct arc){time->method, time->callee, 0};
    array_each (frame, &profile->frames)
        if (frame->parent != NONE)
            *end++ = (struct arc){profile->frames.at[frame->parent].method, frame->method, 0};
    graph->arcs.count = (uint32_t)(end - graph->arcs.at);
    return true;
}

/* Gives each node its run of callers and of callees, still empty, for a counting sort to fill. */
static void lay_out_spans(struct callgraph *graph, uint32_t methods)
{
    uint32_t callers = 0, callees = 0;

    memset(graph->nodes, 0, methods * sizeof *graph->nodes);
    array_each (arc, &graph->arcs) {
        graph->nodes[arc->caller].callees.count++;
        graph->nodes[arc->callee].callers.count++;
    }
    for (struct callgraph_node *node = graph->nodes; node < graph->nodes + methods; node++) {
        struct callgraph_node counted = *node;

        *node = (struct callgraph_node){.callees.first = callees, .callers.first = callers};
        callees += counted.callees.count;
        callers += counted.callers.count;
    }
}

static uint32_t extend(struct span *span)
{
    return span->first + span->count++;
}

static bool sort_arcs(struct callgraph *graph, uint32_t methods)
{
    struct arc *by_callee = calloc(graph->arcs.count + 1, sizeof *by_callee);

    if (!by_callee)
        return false;
    lay_out_spans(graph, methods);
    array_each (arc, &graph->arcs)
        by_callee[extend(&graph->nodes[arc->callee].callers)] = *arc;
    for (const struct arc *arc = by_callee; arc < by_callee + graph->arcs.count; arc++)
        graph->arcs.at[extend(&graph->nodes[arc->caller].callees)] = *arc;
    free(by_callee);
    return true;
}

/* Sums the sorted arcs that have the same ends, and indexes what is left. False if a count overflows. */
static bool join_arcs(struct callgraph *graph, uint32_t methods)
{
    uint32_t kept = 0;
    bool overflow = false;

    array_each (arc, &graph->arcs) {
        struct arc *last = kept ? &graph->arcs.at[kept - 1] : NULL;

        if (last && last->caller == arc->caller && last->callee == arc->callee)
            overflow |= !profile_count_add(&last->calls, arc->calls);
        else
            graph->arcs.at[kept++] = *arc;
    }
    graph->arcs.count = kept;
    lay_out_spans(graph, methods);
    array_each (arc, &graph->arcs) {
        struct callgraph_node *callee = &graph->nodes[arc->callee];

        extend(&graph->nodes[arc->caller].callees);
        graph->by_callee[extend(&callee->callers)] = (uint32_t)(arc - graph->arcs.at);
        overflow |= !profile_count_add(&callee->calls, arc->calls);
    }
    return !overflow;
}

static int compare_callees(const void *left, const void *right)
{
    return COMPARE(((const struct arc *)left)->callee, ((const struct arc *)right)->callee);
}

uint32_t callgraph_find_arc(const struct callgraph *graph, uint32_t caller, uint32_t callee)
{
    struct span callees = graph->nodes[caller].callees;
    const struct arc *arc = bsearch(&(struct arc){.callee = callee}, graph->arcs.at + callees.first,
                                    callees.count, sizeof *arc, compare_callees);

    return arc ? (uint32_t)(arc - graph->arcs.at) : NONE;
}

/* For methods that no site or hook counts calls to, the call stacks know. False if a count overflows. */
static bool count_calls_from_frames(struct callgraph *graph, const struct profile *profile)
{
    bool overflow = false;

    array_each (frame, &profile->frames)
        if (frame->parent != NONE && !graph->nodes[frame->method].calls) {
            uint32_t caller = profile->frames.at[frame->parent].method;
            struct arc *arc = &graph->arcs.at[callgraph_find_arc(graph, caller, frame->method)];

            overflow |= !profile_count_add(&arc->calls, frame->entries);
        }
    return !overflow && (!profile->frames.count || join_arcs(graph, profile->methods.count));
}

/* ---- Recorded costs ---- */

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
        graph->estimates = ~(1U << MEASURE_INSTRUCTIONS);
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

static bool build(struct callgraph *graph, const struct profile *profile, const struct totals *totals,
                  struct error *error)
{
    uint32_t methods = profile->methods.count;

    if (!(graph->nodes = calloc(methods + 1, sizeof *graph->nodes)) ||
        !(graph->order = calloc(methods + 1, sizeof *graph->order)) || !gather_arcs(graph, profile) ||
        !(graph->by_callee = calloc(graph->arcs.count + 1, sizeof *graph->by_callee)) ||
        !sort_arcs(graph, methods))
        return fail_memory(error);
    if (!join_arcs(graph, methods) || !count_calls_from_frames(graph, profile))
        return fail_input(error, "the calls to one method add up to more than 2^64");
    return (cycles_find(graph, methods) && find_costs(graph, profile, totals)) || fail_memory(error);
}

bool callgraph_build(struct callgraph *graph, const struct profile *profile, const struct totals *totals,
                     struct error *error)
{
    *graph = (struct callgraph){.measures = profile->events.count ? profile->events.count : NATIVE_MEASURES};
    if (build(graph, profile, totals, error))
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
