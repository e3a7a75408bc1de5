/* Seeded random control-flow graphs, and walks through them that keep their own counts. */
#ifndef TESTS_PLAN_GRAPHS_H
#define TESTS_PLAN_GRAPHS_H

#include "tests/support/random.h"

#include <iprof/plan.h>

#include <stdlib.h>

struct graph {
    iprof_method_id method;
    iprof_plan plan;
    uint32_t
        *first_edge; /* Each block's edges are adjacent. The first goes forward, so that walks can end. */
    uint64_t *runs, *taken;
};

static inline void *zeroed(size_t count, size_t size)
{
    void *items = calloc(count + 1, size);

    if (!items)
        abort();
    return items;
}

/* Edges go anywhere, which gives irreducible loops, self-loops, duplicates and blocks that nothing reaches.
 */
static inline struct graph graph_make(const char *name, uint32_t blocks, uint64_t *seed)
{
    struct graph graph = {.method = iprof_method_register(name),
                          .plan = {.blocks = zeroed(blocks, sizeof(iprof_plan_block)),
                                   .edges = zeroed(4 * blocks, sizeof(iprof_plan_edge)),
                                   .block_count = blocks},
                          .first_edge = zeroed(blocks, sizeof(uint32_t)),
                          .runs = zeroed(blocks, sizeof(uint64_t)),
                          .taken = zeroed(4 * blocks, sizeof(uint64_t))};
    uint32_t unsplittable = random_below(seed, 3) * 4, weighted = random_below(seed, 2);

    for (uint32_t b = 0; b < blocks; b++) {
        uint32_t count = b + 1 == blocks || !random_below(seed, 12) ? 0 : 1 + random_below(seed, 4);

        graph.plan.blocks[b].id = iprof_block_register(graph.method, 1 + b % 5);
        graph.plan.blocks[b].flags = random_below(seed, 5) ? 0 : IPROF_MAY_LEAVE;
        graph.plan.blocks[b].flags |= random_below(seed, 9) ? 0 : IPROF_MAY_ENTER;
        for (uint32_t i = 0; i < count; i++) {
            iprof_plan_edge *edge = &graph.plan.edges[graph.plan.edge_count++];

            edge->from = b;
            edge->to = i ? random_below(seed, blocks) : b + 1 + random_below(seed, b + 2 < blocks ? 2 : 1);
            edge->flags = random_below(seed, 10) < unsplittable ? IPROF_UNSPLITTABLE : 0;
            edge->weight = random_below(seed, 1000) * weighted;
            edge->odds = (float)random_below(seed, 4);
        }
        graph.first_edge[b + 1] = graph.plan.edge_count;
    }
    return graph;
}

static inline void graph_free(struct graph *graph)
{
    free(graph->plan.blocks);
    free(graph->plan.edges);
    free(graph->first_edge);
    free(graph->runs);
    free(graph->taken);
}

/*
 * One activation. After `steps` blocks it heads for an exit or, if `killed`, stops where it is. It may leave
 * any block that says so, and go on from one a second time, as after setjmp.
 */
static inline void graph_walk(struct graph *graph, uint64_t *seed, uint32_t steps, bool killed)
{
    const iprof_plan *plan = &graph->plan;
    uint32_t block = random_below(seed, plan->block_count), again = UINT32_MAX;

    block = plan->blocks[block].flags & IPROF_MAY_ENTER ? block : 0;
    for (; steps || !killed; steps -= steps > 0) {
        graph->runs[block]++;
        iprof_block_enter(plan->blocks[block].counter);

        bool may_leave = plan->blocks[block].flags & IPROF_MAY_LEAVE;

        if (graph->first_edge[block] == graph->first_edge[block + 1] ||
            (may_leave && !random_below(seed, 4))) {
            if (again == UINT32_MAX || !steps)
                return;
            block = again;
        } else if (may_leave && random_below(seed, 2)) {
            again = block;
        }

        uint32_t first = graph->first_edge[block];
        uint32_t edge = first + (steps ? random_below(seed, graph->first_edge[block + 1] - first) : 0);

        graph->taken[edge]++;
        iprof_edge_take(plan->edges[edge].counter);
        block = plan->edges[edge].to;
    }
}

#endif
