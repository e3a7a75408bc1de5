/*
 * Who calls whom, and what each method and call costs with its callees included.
 *
 * A recursive method is charged once, so no inclusive cost passes the total. Inclusive costs come from
 *   - the recorded call stacks, with PROFILE_STACKS: exact for instructions;
 *   - the recorded costs of calls, if the profile has those: exact, or within a cycle perhaps only bounded;
 *   - otherwise the graph's shape, which bounds them.
 */
#ifndef EXPORT_PROFILE_CALLGRAPH_CALLGRAPH_H
#define EXPORT_PROFILE_CALLGRAPH_CALLGRAPH_H

#include "export/profile/totals.h"

/* Every call from one method to another method, a helper or native code. */
struct callgraph_arc {
    uint32_t caller, callee;
    uint64_t calls; /* 0 if only a time sample, a call stack or a jump shows the arc. */
};

struct callgraph_node {
    struct span callees; /* In arcs. */
    struct span callers; /* In by_callee. */
    uint64_t calls;      /* Over all its callers. */
    uint32_t cycle;      /* From 1, shared by methods that call each other; 0 for the rest. */

    uint32_t dominator;    /* The nearest method that was on the stack whenever this one was, or NONE. */
    struct span dominated; /* In `tree`, starting with itself. */
    bool is_root;          /* It ran at least once without a call that the profile knows of. */
    bool may_nest;         /* That may have been beneath another method. */
    bool repeats;          /* It may have been more than once in one thread. */
    bool may_host;         /* It may have been running when a root was entered. */
    bool hands_over; /* Its callee may take its place on the stack, as with a threaded interpreter's handlers.
                      */
    bool is_stub;    /* It is a linkage table, which any call may pass through without an arc. */
};

/* A cost is somewhere from `low` to `high`. */
struct bounds {
    cost low, high;
};

struct callgraph {
    uint32_t methods, measures;
    uint32_t estimates;                 /* A bit for each measure; see callgraph_is_estimate(). */
    struct callgraph_node *nodes;       /* By method. */
    ARRAY(struct callgraph_arc) arcs;   /* Sorted by caller, then callee. */
    uint32_t *by_callee;                /* Indexes of arcs, sorted by callee, then caller. */
    uint32_t *order;                    /* The methods, callees first, with each cycle's members adjacent. */
    uint32_t *tree;                     /* The methods, each followed by those that it dominates. */
    cost *total;                        /* By measure. It includes time that no sample placed. */
    cost *self, *inclusive, *arc_costs; /* Use the functions below. */
    cost *doubts, *arc_doubts;          /* How much more than `inclusive` and `arc_costs` the truth may be. */
};

/* Fails only if memory runs out. */
bool callgraph_build(struct callgraph *graph, const struct profile *profile, const struct totals *totals,
                     struct error *error);

/* The same without inclusive costs, which is all that stacks_build() needs. */
bool callgraph_build_tree(struct callgraph *graph, const struct profile *profile, const struct totals *totals,
                          struct error *error);
void callgraph_free(struct callgraph *graph);

/* The index of the arc, or NONE. */
uint32_t callgraph_find_arc(const struct callgraph *graph, uint32_t caller, uint32_t callee);

/* Whether this measure's inclusive costs are estimates: shared out among recorded stacks, or bounded by only
 * some calls. */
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

/* Whether `outer` was on the stack whenever `inner` was. A method dominates itself. */
static inline bool callgraph_dominates(const struct callgraph *graph, uint32_t outer, uint32_t inner)
{
    struct span dominated = graph->nodes[outer].dominated;

    return graph->nodes[inner].dominated.first - dominated.first < dominated.count;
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

/* Each of these gives one cost per measure. An inclusive cost that is not known is its lower bound. */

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

static inline struct bounds callgraph_bounds(const struct callgraph *graph, uint32_t method, uint32_t measure)
{
    size_t at = (size_t)method * graph->measures + measure;

    return (struct bounds){graph->inclusive[at], graph->inclusive[at] + graph->doubts[at]};
}

static inline struct bounds callgraph_arc_bounds(const struct callgraph *graph, uint32_t arc,
                                                 uint32_t measure)
{
    size_t at = (size_t)arc * graph->measures + measure;

    return (struct bounds){graph->arc_costs[at], graph->arc_costs[at] + graph->arc_doubts[at]};
}

/* Whether any method's or arc's cost in this measure is only bounded. */
bool callgraph_has_doubts(const struct callgraph *graph, uint32_t measure);

/* Bounds that lie within 2% of the total are shown as one figure, the lower. Others are shown as a range. */
static inline bool bounds_are_close(struct bounds bounds, cost total)
{
    return (bounds.high - bounds.low) * 50 <= cost_magnitude(total);
}

#endif
