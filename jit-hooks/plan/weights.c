/*
 * Estimates edge weights without a profile. It finds the loops (Havlak's algorithm, ignoring the extra
 * entries of irreducible ones), makes leaving a loop unlikely, and propagates the branch probabilities as Wu
 * and Larus do.
 */
#include "jit-hooks/plan/sets.h"
#include "jit-hooks/plan/tree.h"

#define LOOP_EXIT_ODDS 0.06
#define SIDE_ENTRY_WEIGHT 0.01
#define MOST_TRIPS 1000.0
#define MOST_WEIGHT 1e100
#define MOST_PASSES 8 /* Each settles one more level of nesting. The bound keeps the time linear. */

struct loop_node {
    uint32_t first_out, first_in; /* Lists of edges. */
    uint32_t cursor;              /* The next edge for the search to follow. */
    uint32_t number, last;        /* In preorder from 1: its own, and its last descendant's. */
    uint32_t outer;               /* The header of the innermost loop around it, other than its own. */
    uint32_t depth;
    bool heads_loop;
    double trips, runs;
};

struct loop_edge {
    uint32_t next_out, next_in;
    double probability;
};

struct loop_graph {
    const iprof_plan *plan;
    struct loop_node *nodes;
    struct loop_edge *links;
    uint32_t *preorder, *postorder, *stack, *sets;
    uint32_t started, finished;
};

static void link_edges(struct loop_graph *graph)
{
    const iprof_plan *plan = graph->plan;

    for (uint32_t b = 0; b < plan->block_count; b++)
        graph->nodes[b] = (struct loop_node){.first_out = NONE, .first_in = NONE, .outer = NONE, .trips = 1};
    for (uint32_t e = plan->edge_count; e--;) {
        struct loop_node *from = &graph->nodes[plan->edges[e].from], *to = &graph->nodes[plan->edges[e].to];

        graph->links[e] = (struct loop_edge){.next_out = from->first_out, .next_in = to->first_in};
        from->first_out = to->first_in = e;
    }
}

static uint32_t start(struct loop_graph *graph, uint32_t block)
{
    graph->preorder[graph->started++] = block;
    graph->nodes[block].number = graph->started;
    graph->nodes[block].cursor = graph->nodes[block].first_out;
    return block;
}

static void search_from(struct loop_graph *graph, uint32_t root)
{
    uint32_t height = 0;

    graph->stack[height++] = start(graph, root);
    while (height) {
        struct loop_node *node = &graph->nodes[graph->stack[height - 1]];
        uint32_t edge = node->cursor;

        if (edge == NONE) {
            node->last = graph->started;
            graph->postorder[graph->finished++] = graph->stack[--height];
            continue;
        }
        node->cursor = graph->links[edge].next_out;
        if (!graph->nodes[graph->plan->edges[edge].to].number)
            graph->stack[height++] = start(graph, graph->plan->edges[edge].to);
    }
}

static bool descends(const struct loop_graph *graph, uint32_t block, uint32_t ancestor)
{
    uint32_t number = graph->nodes[block].number;

    return number >= graph->nodes[ancestor].number && number <= graph->nodes[ancestor].last;
}

static bool goes_back(const struct loop_graph *graph, uint32_t edge)
{
    return descends(graph, graph->plan->edges[edge].from, graph->plan->edges[edge].to);
}

/* Walks backwards from the header's back edges. An inner loop is already one set, named by its header. */
static void collect_loop(struct loop_graph *graph, uint32_t header)
{
    uint32_t height = 0;

    graph->stack[height++] = header;
    while (height) {
        uint32_t block = graph->stack[--height];

        for (uint32_t e = graph->nodes[block].first_in; e != NONE; e = graph->links[e].next_in) {
            uint32_t from = set_find(graph->sets, graph->plan->edges[e].from);

            if (!descends(graph, from, header))
                continue;
            graph->nodes[header].heads_loop = true;
            if (from != header) {
                graph->nodes[from].outer = graph->sets[from] = header;
                graph->stack[height++] = from;
            }
        }
    }
}

/* Returns the deepest nesting. */
static uint32_t find_loops(struct loop_graph *graph)
{
    uint32_t count = graph->plan->block_count, deepest = 0;

    for (uint32_t b = 0; b < count; b++)
        if (!graph->nodes[b].number)
            search_from(graph, b);
    sets_reset(graph->sets, count);
    for (uint32_t i = count; i--;)
        collect_loop(graph, graph->preorder[i]);
    for (uint32_t i = 0; i < count; i++) {
        struct loop_node *node = &graph->nodes[graph->preorder[i]];

        node->depth = (node->outer == NONE ? 0 : graph->nodes[node->outer].depth) + node->heads_loop;
        deepest = MAX(node->depth, deepest);
    }
    return deepest;
}

static double odds_of(const struct loop_graph *graph, uint32_t e)
{
    const iprof_plan_edge *edge = &graph->plan->edges[e];
    const struct loop_node *to = &graph->nodes[edge->to];
    uint32_t depth_kept = to->depth - (to->heads_loop && !goes_back(graph, e));
    double odds = edge->odds > 0 ? edge->odds : 1;

    return depth_kept < graph->nodes[edge->from].depth ? odds * LOOP_EXIT_ODDS : odds;
}

static void set_probabilities(struct loop_graph *graph, const struct loop_node *node)
{
    double sum = 0;

    for (uint32_t e = node->first_out; e != NONE; e = graph->links[e].next_out)
        sum += graph->links[e].probability = odds_of(graph, e);
    for (uint32_t e = node->first_out; e != NONE; e = graph->links[e].next_out)
        graph->links[e].probability /= sum;
}

static double inflow(const struct loop_graph *graph, const struct loop_node *node, const double *weights,
                     bool back)
{
    double sum = 0;

    for (uint32_t e = node->first_in; e != NONE; e = graph->links[e].next_in)
        if (goes_back(graph, e) == back)
            sum += weights[e];
    return sum;
}

static void propagate(struct loop_graph *graph, double *weights)
{
    for (uint32_t i = graph->plan->block_count; i--;) {
        uint32_t block = graph->postorder[i];
        struct loop_node *node = &graph->nodes[block];
        double entries = graph->plan->blocks[block].flags & IPROF_MAY_ENTER ? SIDE_ENTRY_WEIGHT : 0;

        node->runs = ((block ? entries : 1) + inflow(graph, node, weights, false)) * node->trips;
        node->runs = MIN(node->runs, MOST_WEIGHT);
        for (uint32_t e = node->first_out; e != NONE; e = graph->links[e].next_out)
            weights[e] = node->runs * graph->links[e].probability;
    }
}

static void update_trips(struct loop_graph *graph, const double *weights)
{
    for (struct loop_node *node = graph->nodes; node < graph->nodes + graph->plan->block_count; node++) {
        if (!node->heads_loop || node->runs <= 0)
            continue;

        double leaving = 1 - inflow(graph, node, weights, true) / node->runs;

        node->trips = leaving > 1 / MOST_TRIPS ? 1 / leaving : MOST_TRIPS;
    }
}

static void estimate(struct loop_graph *graph, double *weights)
{
    link_edges(graph);

    uint32_t deepest = find_loops(graph);

    for (uint32_t b = 0; b < graph->plan->block_count; b++)
        set_probabilities(graph, &graph->nodes[b]);
    propagate(graph, weights);
    for (uint32_t pass = 0; pass < deepest && pass < MOST_PASSES; pass++) {
        update_trips(graph, weights);
        propagate(graph, weights);
    }
}

bool plan_estimate_weights(const iprof_plan *plan, double *weights)
{
    size_t count = plan->block_count;
    struct loop_node *nodes = calloc(count, sizeof *nodes);
    struct loop_edge *links = calloc(plan->edge_count + 1, sizeof *links);
    uint32_t *lists = calloc(4 * count, sizeof *lists);
    bool allocated = nodes && links && lists;

    if (allocated)
        estimate(&(struct loop_graph){.plan = plan,
                                      .nodes = nodes,
                                      .links = links,
                                      .preorder = lists,
                                      .postorder = lists + count,
                                      .stack = lists + 2 * count,
                                      .sets = lists + 3 * count},
                 weights);
    free(nodes);
    free(links);
    free(lists);
    return allocated;
}
