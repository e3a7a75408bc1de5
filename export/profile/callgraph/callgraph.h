/*
 * Who calls whom, and what each method and call costs with its callees included.
 *
 * A recursive method is charged once, so no inclusive cost passes the total. Inclusive costs come from
 *   - the recorded call stacks, with PROFILE_STACKS: exact for instructions;
 *   - the recorded costs of calls, if the profile has those;
 *   - otherwise call counts, as if all calls to a method cost the same: an estimate.
 */
#ifndef EXPORT_PROFILE_CALLGRAPH_CALLGRAPH_H
#define EXPORT_PROFILE_CALLGRAPH_CALLGRAPH_H

#include "export/profile/totals.h"

/* Every call from one method to another method, a helper or native code. */
struct callgraph_arc {
    uint32_t caller, callee;
    uint64_t calls; /* 0 if only a time sample or a call stack shows the arc. */
};

struct callgraph_node {
    struct span callees; /* In arcs. */
    struct span callers; /* In by_callee. */
    uint64_t calls;      /* Over all its callers. */
    uint32_t cycle;      /* From 1, shared by methods that call each other; 0 for the rest. */
};

struct callgraph {
    uint32_t measures;
    uint32_t estimates;                 /* A bit for each measure; see callgraph_is_estimate(). */
    struct callgraph_node *nodes;       /* By method. */
    ARRAY(struct callgraph_arc) arcs;   /* Sorted by caller, then callee. */
    uint32_t *by_callee;                /* Indexes of arcs, sorted by callee, then caller. */
    uint32_t *order;                    /* The methods, callees first, with each cycle's members adjacent. */
    cost *total;                        /* By measure. It includes time that no sample placed. */
    cost *self, *inclusive, *arc_costs; /* Use the functions below. */
};

/* Fails only if memory runs out. */
bool callgraph_build(struct callgraph *graph, const struct profile *profile, const struct totals *totals,
                     struct error *error);
void callgraph_free(struct callgraph *graph);

/* The index of the arc, or NONE. */
uint32_t callgraph_find_arc(const struct callgraph *graph, uint32_t caller, uint32_t callee);

/* Whether this measure's inclusive costs are estimates, and must be labelled so. */
static inline bool callgraph_is_estimate(const struct callgraph *graph, uint32_t measure)
{
    return measure < BLOCK_MEASURES && (graph->estimates >> measure & 1);
}

/* Whether the arc leads back to its own caller, at once or around a cycle. */
static inline bool callgraph_recurses(const struct callgraph *graph, const struct callgraph_arc *arc)
{
    uint32_t cycle = graph->nodes[arc->caller].cycle;

    return cycle ? cycle == graph->nodes[arc->callee].cycle : arc->caller == arc->callee;
}

static inline bool callgraph_is_generated(const struct profile *profile, uint32_t method)
{
    return profile->methods.at[method].kind == METHOD_GENERATED;
}

/*
 * How often the host called the method: its entries, less the calls that arcs account for. This is 0 for a
 * simulated function, since a simulator sees every call, and its first block may be the head of a loop.
 */
static inline uint64_t callgraph_host_calls(const struct callgraph *graph, const struct profile *profile,
                                            const struct totals *totals, uint32_t method)
{
    uint64_t entries = totals->methods[method].entries, calls = graph->nodes[method].calls;

    return entries > calls && !profile->methods.at[method].file_address ? entries - calls : 0;
}

/* Each of these gives one cost per measure. */

static inline cost *callgraph_self(const struct callgraph *graph, uint32_t method)
{
    return graph->self + (size_t)method * graph->measures;
}

static inline cost *callgraph_inclusive(const struct callgraph *graph, uint32_t method)
{
    return graph->inclusive + (size_t)method * graph->measures;
}

/* The part of the callee's inclusive cost that is due to this arc. A call that recurses adds nothing. */
static inline cost *callgraph_arc_cost(const struct callgraph *graph, uint32_t arc)
{
    return graph->arc_costs + (size_t)arc * graph->measures;
}

#endif
