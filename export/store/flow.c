#include "export/store/flow.h"

struct flow_node {
    uint64_t surplus;     /* Known inflow less known outflow. */
    uint32_t unknown;     /* Unsolved arcs that touch it. */
    uint32_t unknown_xor; /* Their indexes, combined; with one left, this is it. */
};

static void pour(struct flow_node *nodes, const struct flow_arc *arc, uint64_t value)
{
    nodes[arc->from].surplus -= value;
    nodes[arc->to].surplus += value;
}

static void toggle(struct flow_node *nodes, const struct flow_arc *arcs, uint32_t index, uint32_t step)
{
    nodes[arcs[index].from].unknown += step;
    nodes[arcs[index].from].unknown_xor ^= index;
    nodes[arcs[index].to].unknown += step;
    nodes[arcs[index].to].unknown_xor ^= index;
}

bool flow_solve(const struct flow_arc *arcs, uint32_t arc_count, uint32_t node_count, uint64_t *values)
{
    struct flow_node *nodes = calloc(node_count, sizeof *nodes);

    if (!nodes)
        return false;
    for (uint32_t i = 0; i < arc_count; i++) {
        if (arcs[i].counted)
            pour(nodes, &arcs[i], values[arcs[i].value]);
        else
            toggle(nodes, arcs, i, 1);
    }

    /* A node with one unsolved arc decides it, which may leave the arc's other end with one. */
    for (uint32_t start = 1; start < node_count; start++) {
        for (uint32_t leaf = start; leaf && nodes[leaf].unknown == 1;) {
            uint32_t index = nodes[leaf].unknown_xor;
            const struct flow_arc *arc = &arcs[index];

            values[arc->value] = arc->from == leaf ? nodes[leaf].surplus : -nodes[leaf].surplus;
            pour(nodes, arc, values[arc->value]);
            toggle(nodes, arcs, index, UINT32_MAX);
            leaf = arc->from == leaf ? arc->to : arc->from;
        }
    }
    free(nodes);
    return true;
}
