/* The steps of callgraph_build(). Those that return false with no error ran out of memory. */
#ifndef EXPORT_PROFILE_CALLGRAPH_STEPS_H
#define EXPORT_PROFILE_CALLGRAPH_STEPS_H

#include "export/profile/callgraph/callgraph.h"

/* Fills in the arcs, and each node's callers, callees and calls. */
bool arcs_find(struct callgraph *graph, const struct profile *profile, struct error *error);

/* Fills `order` and each node's `cycle`. */
bool cycles_find(struct callgraph *graph, uint32_t methods);

/* The component that begins at `first` in graph->order: a cycle, or one method that is in none. */
static inline struct span component_at(const struct callgraph *graph, uint32_t first)
{
    uint32_t cycle = first < graph->methods ? graph->nodes[graph->order[first]].cycle : 0, end = first + 1;

    while (cycle && end < graph->methods && graph->nodes[graph->order[end]].cycle == cycle)
        end++;
    return (struct span){first, end - first};
}

/* Each component in turn, callees first. */
// NOLINTBEGIN(bugprone-macro-parentheses): `part` is a name being declared.
#define component_each(part, graph)                                                \
    for (struct span part = component_at(graph, 0); part.first < (graph)->methods; \
         part = component_at(graph, part.first + part.count))
// NOLINTEND(bugprone-macro-parentheses)

/* For an emulated program: adds an arc with no calls for each jump or call into the middle of another method.
 */
bool jumps_add_arcs(struct callgraph *graph, const struct profile *profile);

/* Whether the method is an emulated file's procedure linkage table. */
bool emulation_is_stub(const struct profile *profile, uint32_t method);

/* Sets `hands_over` and `is_stub`. */
bool emulation_mark(struct callgraph *graph, const struct profile *profile);

/* Each sets `is_root`. The first also sets the nodes' other flags. */
bool entries_from_counts(struct callgraph *graph, const struct profile *profile, const struct totals *totals);
void entries_from_costs(struct callgraph *graph);

/* Fills `tree`, and each node's `dominator` and `dominated`. Adds roots until every method is reached. */
bool dominators_find(struct callgraph *graph);

/* Given a cost for each method, these replace it with the sum over those that it dominates, or reaches. */
void dominators_add_up(const struct callgraph *graph, cost *costs);
bool reach_add_up(const struct callgraph *graph, cost *costs);

/* Each fills in the inclusive costs of the methods, and of the arcs that have none yet. */
bool inclusive_from_frames(struct callgraph *graph, const struct profile *profile);
bool inclusive_from_costs(struct callgraph *graph, const struct profile *profile);
bool inclusive_from_counts(struct callgraph *graph, const struct profile *profile);

/* A method's own cost, with the costs so far known of those of its calls that do not recurse. */
static inline cost cost_outside_cycle(const struct callgraph *graph, uint32_t method, uint32_t measure)
{
    cost sum = callgraph_self(graph, method)[measure];

    span_each (arc, graph->nodes[method].callees)
        if (!callgraph_recurses(graph, &graph->arcs.at[arc]))
            sum += callgraph_arc_cost(graph, arc)[measure];
    return sum;
}

static inline void set_bounds(struct callgraph *graph, uint32_t method, uint32_t measure,
                              struct bounds bounds)
{
    callgraph_inclusive(graph, method)[measure] = bounds.low;
    graph->doubts[(size_t)method * graph->measures + measure] = bounds.high - bounds.low;
}

static inline void set_arc_bounds(struct callgraph *graph, uint32_t arc, uint32_t measure,
                                  struct bounds bounds)
{
    callgraph_arc_cost(graph, arc)[measure] = bounds.low;
    graph->arc_doubts[(size_t)arc * graph->measures + measure] = MAX(bounds.high - bounds.low, 0);
}

#endif
