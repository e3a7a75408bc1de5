/**
 * Count a few places in a method, and get every block and every edge.
 *
 * What enters a block leaves it, so most counts follow from the others. Register the method's blocks,
 * describe its control-flow graph, and emit only the counters that come back:
 *
 *     iprof_plan_block blocks[] = {{.id = test}, {.id = then, .flags = IPROF_MAY_LEAVE}, {.id = done}};
 *     iprof_plan_edge edges[] = {{.from = 0, .to = 1}, {.from = 0, .to = 2}, {.from = 1, .to = 2}};
 *     iprof_plan plan = {.blocks = blocks, .block_count = 3, .edges = edges, .edge_count = 3};
 *
 *     iprof_plan_make(method, &plan);
 *     at the top of block i:  iprof_emit_block_enter(code, room, blocks[i].counter, NULL);
 *     along edge i:           iprof_emit_edge_take(code, room, edges[i].counter, NULL);
 *
 * Most counters are 0, which emits nothing. Any form of the two hooks will do.
 */
#ifndef IPROF_PLAN_H
#define IPROF_PLAN_H

#include <iprof/iprof.h>

#ifdef __cplusplus
extern "C" {
#endif

enum iprof_plan_block_flag {
    /**
     * Control may not go on to a successor exactly once: the block may return, trap or deoptimise, or makes
     * a call that may throw, exit, longjmp or return twice. Implied for a block with no successor.
     */
    IPROF_MAY_LEAVE = 1,
    /** Control may arrive by no edge: a handler, or on-stack replacement. Implied for the first block. */
    IPROF_MAY_ENTER = 2,
    /**
     * In place of IPROF_MAY_LEAVE, and cheaper: whenever control does not go on to a successor, one of the
     * block's exits is counted. Those may be registered late.
     */
    IPROF_LEAVES_BY_EXITS = 4,
    /**
     * On the first block, for a compiler that generates its own adds: the code sees to each stack's
     * instructions by itself (see iprof_layout), so IPROF_CALLS=1 need not count every block.
     */
    IPROF_ADVANCES_CLOCK = 8,
};

enum iprof_plan_edge_flag {
    /** No code can be put along the edge, so it gets no counter. */
    IPROF_UNSPLITTABLE = 1,
};

typedef struct iprof_plan_block {
    iprof_block_id id;
    uint32_t flags;
    iprof_block_id counter; /**< Out: what to count at the top of the block, or 0. */
} iprof_plan_block;

/** Two edges may join the same blocks, and an edge may join a block to itself. */
typedef struct iprof_plan_edge {
    uint32_t from, to; /**< Indexes into the plan's blocks. */
    uint32_t flags;
    iprof_edge_id counter; /**< Out: what to count when the edge is taken, or 0. */

    /* Both of these are optional. They change what counting costs, never the counts. */
    uint64_t weight; /**< How often it is taken. If every weight is 0, loop structure gives an estimate. */
    float odds;      /**< A hint for that estimate: 0.01 is a hundredth as likely as usual. 0 means 1. */
} iprof_plan_edge;

typedef struct iprof_plan {
    iprof_plan_block *blocks; /**< The entry first. Blocks that are left out keep their own counters. */
    iprof_plan_edge *edges;
    uint32_t block_count, edge_count;
    char problem[120]; /**< Out: why the plan was refused, such as "edge 4 goes to block 9 of 7", or "". */
} iprof_plan;

/**
 * Choose the counters, once per method and before its code runs. The arrays stay yours.
 *
 * Whatever the result, emitting the counters is right: a refused plan counts each block by its own id and
 * no edges, and with profiling off they are all 0. IPROF=paused and IPROF_CALLS=1 also count every block.
 */
IPROF_API iprof_status iprof_plan_make(iprof_method_id method, iprof_plan *plan);

/**
 * An activation that is part-way through planned code puts each of its blocks off by up to one, and leaves no
 * trace. So planned rows are marked as estimates wherever there could be one: after a pause, zero or dump, in
 * a snapshot or region, and at exit if other threads are still alive.
 *
 * With `true`, the VM promises that until it says `false`, every open activation on every thread stands in an
 * IPROF_MAY_LEAVE block or has had an exit counted: at a safepoint, say, or between requests. Counts that are
 * read meanwhile are exact.
 */
IPROF_API void iprof_plan_set_at_rest(bool at_rest);

/** The edge counts of an earlier run, which are the best weights. Immutable, so threads may share it. */
typedef struct iprof_history iprof_history;

/** Read a profile.iprof, or the run's folder that holds one. On failure *out is NULL. */
IPROF_API iprof_status iprof_history_open(const char *path, iprof_history **out);
IPROF_API void iprof_history_free(iprof_history *history);

/**
 * Set the plan's weights from the method of that module and name (NULL reads as ""), if it ran and had the
 * same graph. The plan must list all the blocks, in the order that they were registered. False, with the
 * plan as it was, if there is no such method or `history` is NULL.
 */
IPROF_API bool iprof_history_weigh(const iprof_history *history, const char *module, const char *name,
                                   iprof_plan *plan);

#ifdef IPROF_DISABLE
#include <iprof/disabled/plan.h>
#endif

#ifdef __cplusplus
}
#endif

#endif
