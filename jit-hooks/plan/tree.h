/* Chooses which arcs of a method's flow graph to count: those off a heaviest spanning tree. */
#ifndef JIT_HOOKS_PLAN_TREE_H
#define JIT_HOOKS_PLAN_TREE_H

#include "export/base/array.h"

#include <iprof/plan.h>

/* Each block is two nodes, so that its runs are an arc like any other. */
#define NODE_OUTSIDE 0
#define NODE_TOP(block) (2 * (block) + 1)
#define NODE_BOTTOM(block) (2 * (block) + 2)
#define NODE_BLOCK(node) (((node) - 1) / 2)

enum arc_role {
    ARC_DERIVED, /* On the tree. */
    ARC_COUNTED,
    ARC_HIDDEN, /* On the tree and on a cycle that nothing counts, so its flow is not its edge's count. */
    ARC_DROPPED /* Closes such a cycle. Its flow goes round the other way. */
};

struct plan_arc {
    uint32_t from, to; /* Nodes. */
    enum arc_role role;
};

/* The plan's edges, then its blocks, each in order; then the ways in and out of the method. */
typedef ARRAY(struct plan_arc) arc_list;

/* Fills an empty list from a valid plan. False if memory ran out. */
bool plan_choose_arcs(const iprof_plan *plan, bool every_block, arc_list *arcs);

/*
 * In weights.c. Estimates how often each edge of a valid plan is taken for one entry to the method. False if
 * memory ran out.
 */
bool plan_estimate_weights(const iprof_plan *plan, double *weights);

#endif
