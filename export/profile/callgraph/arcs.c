/* Finds the call graph's arcs, one for each caller and callee, from sites, calls, time samples and stacks. */
#include "export/base/search.h"
#include "export/profile/callgraph/steps.h"
#include "export/profile/emulated/emulated.h"

static bool gather_arcs(struct callgraph *graph, const struct profile *profile)
{
    size_t most =
        (size_t)profile->sites.count + profile->calls.count + profile->times.count + profile->frames.count;

    if (!array_reserve(&graph->arcs, most + 1))
        return false;

    struct callgraph_arc *end = graph->arcs.at;

    array_each (site, &profile->sites)
        if (site->calls)
            *end++ = (struct callgraph_arc){profile->shapes.at[profile->blocks.at[site->block].shape].method,
                                            site->callee, site->calls};
    array_each (call, &profile->calls)
        *end++ = (struct callgraph_arc){call->caller, call->callee, call->calls};
    array_each (time, &profile->times)
        if (time->method != NONE && time->callee != NONE)
            *end++ = (struct callgraph_arc){time->method, time->callee, 0};
    array_each (frame, &profile->frames)
        if (frame->parent != NONE)
            *end++ = (struct callgraph_arc){profile->frames.at[frame->parent].method, frame->method, 0};
    graph->arcs.count = (uint32_t)(end - graph->arcs.at);
    return !profile_is_emulated(profile) || jumps_add_arcs(graph, profile);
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
    struct callgraph_arc *by_callee = calloc(graph->arcs.count + 1, sizeof *by_callee);

    if (!by_callee)
        return false;
    lay_out_spans(graph, methods);
    array_each (arc, &graph->arcs)
        by_callee[extend(&graph->nodes[arc->callee].callers)] = *arc;
    for (const struct callgraph_arc *arc = by_callee; arc < by_callee + graph->arcs.count; arc++)
        graph->arcs.at[extend(&graph->nodes[arc->caller].callees)] = *arc;
    free(by_callee);
    return true;
}

/* Sums the sorted arcs that have the same ends, and indexes what is left. */
static void join_arcs(struct callgraph *graph, uint32_t methods)
{
    uint32_t kept = 0;

    array_each (arc, &graph->arcs) {
        struct callgraph_arc *last = kept ? &graph->arcs.at[kept - 1] : NULL;

        if (last && last->caller == arc->caller && last->callee == arc->callee)
            profile_count_add(&last->calls, arc->calls);
        else
            graph->arcs.at[kept++] = *arc;
    }
    graph->arcs.count = kept;
    lay_out_spans(graph, methods);
    array_each (arc, &graph->arcs) {
        struct callgraph_node *callee = &graph->nodes[arc->callee];

        extend(&graph->nodes[arc->caller].callees);
        graph->by_callee[extend(&callee->callers)] = (uint32_t)(arc - graph->arcs.at);
        profile_count_add(&callee->calls, arc->calls);
    }
}

uint32_t callgraph_find_arc(const struct callgraph *graph, uint32_t caller, uint32_t callee)
{
    struct span callees = graph->nodes[caller].callees;
    const struct callgraph_arc *arcs = graph->arcs.at + callees.first;
    uint32_t found = search_first(i, callees.count, arcs[i].callee >= callee);

    return found < callees.count && arcs[found].callee == callee ? callees.first + found : NONE;
}

/* If no site or hook counted any call to a method, takes its calls from the call stacks. */
static void count_calls_from_frames(struct callgraph *graph, const struct profile *profile)
{
    array_each (frame, &profile->frames)
        if (frame->parent != NONE && !graph->nodes[frame->method].calls) {
            uint32_t caller = profile->frames.at[frame->parent].method;
            struct callgraph_arc *arc = &graph->arcs.at[callgraph_find_arc(graph, caller, frame->method)];

            profile_count_add(&arc->calls, frame->entries);
        }
    if (profile->frames.count)
        join_arcs(graph, profile->methods.count);
}

bool arcs_find(struct callgraph *graph, const struct profile *profile, struct error *error)
{
    uint32_t methods = profile->methods.count;

    graph->nodes = calloc(methods + 1, sizeof *graph->nodes);
    if (!graph->nodes || !gather_arcs(graph, profile))
        return fail_memory(error);
    graph->by_callee = calloc(graph->arcs.count + 1, sizeof *graph->by_callee);
    if (!graph->by_callee || !sort_arcs(graph, methods))
        return fail_memory(error);
    join_arcs(graph, methods);
    count_calls_from_frames(graph, profile);
    return true;
}
