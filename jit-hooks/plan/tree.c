/*
 * Chooses the arcs to count. Flow is conserved at each node, so the counts of a spanning tree's arcs can be
 * derived from those of the others. The tree takes the arcs that would cost most to count.
 */
#include "jit-hooks/plan/tree.h"

#include "jit-hooks/plan/sets.h"

/* A counter between a branch and a join needs a block of its own, and so usually a jump. */
#define SPLIT_COST 1.6
/* Where a block and an edge run equally often, count the block. */
#define EDGE_COST 1.001

struct spanning_node {
    uint32_t degree;
    uint32_t up;   /* The tree arc towards the root. Until that is known, the XOR of all its tree arcs. */
    uint32_t rank; /* Higher than any node below it. */
    double weight;
};

struct arc_cost {
    double cost;
    uint32_t arc;
};

struct spanning_tree {
    const iprof_plan *plan;
    arc_list *arcs;
    struct spanning_node *nodes;
    uint32_t *sets;
    uint32_t node_count;
};

static bool add_arc(struct spanning_tree *tree, uint32_t from, uint32_t to)
{
    return array_push(tree->arcs, (struct plan_arc){from, to, ARC_COUNTED});
}

static bool list_arcs(struct spanning_tree *tree)
{
    const iprof_plan *plan = tree->plan;
    bool ok = true;

    for (uint32_t e = 0; e < plan->edge_count; e++) {
        uint32_t from = NODE_BOTTOM(plan->edges[e].from), to = NODE_TOP(plan->edges[e].to);

        ok &= add_arc(tree, from, to);
        tree->nodes[from].degree++;
        tree->nodes[to].degree++;
    }
    for (uint32_t b = 0; b < plan->block_count; b++)
        ok &= add_arc(tree, NODE_TOP(b), NODE_BOTTOM(b));
    for (uint32_t b = 0; b < plan->block_count; b++) {
        if (b == 0 || plan->blocks[b].flags & IPROF_MAY_ENTER)
            ok &= add_arc(tree, NODE_OUTSIDE, NODE_TOP(b));
        if (!tree->nodes[NODE_BOTTOM(b)].degree || plan->blocks[b].flags & IPROF_MAY_LEAVE)
            ok &= add_arc(tree, NODE_BOTTOM(b), NODE_OUTSIDE);
    }
    return ok;
}

static bool try_derive(struct spanning_tree *tree, uint32_t index)
{
    struct plan_arc *arc = &tree->arcs->at[index];

    if (sets_join(tree->sets, arc->from, arc->to))
        arc->role = ARC_DERIVED;
    return arc->role == ARC_DERIVED;
}

/* Puts the arcs that cannot be counted on the tree. False if some of them would close a cycle. */
static bool derive_uncountable(struct spanning_tree *tree)
{
    const iprof_plan *plan = tree->plan;
    bool fitted = true;

    for (uint32_t a = plan->edge_count + plan->block_count; a < tree->arcs->count; a++)
        try_derive(tree, a);
    for (uint32_t e = 0; e < plan->edge_count; e++) {
        if (plan->edges[e].flags & IPROF_UNSPLITTABLE && !try_derive(tree, e)) {
            tree->arcs->at[e].role = ARC_DROPPED;
            fitted = false;
        }
    }
    return fitted;
}

static bool weigh_edges(const iprof_plan *plan, double *weights)
{
    bool given = false;

    for (uint32_t e = 0; e < plan->edge_count; e++) {
        weights[e] = (double)plan->edges[e].weight;
        given |= plan->edges[e].weight != 0;
    }
    return given || plan_estimate_weights(plan, weights);
}

static int costliest_first(const void *left, const void *right)
{
    const struct arc_cost *a = left, *b = right;

    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->arc, b->arc);
}

/* Computes the cost of a counter on each edge, then on each block. */
static void compute_costs(struct spanning_tree *tree, const double *weights, struct arc_cost *candidates)
{
    const iprof_plan *plan = tree->plan;

    for (uint32_t e = 0; e < plan->edge_count; e++) {
        struct spanning_node *from = &tree->nodes[tree->arcs->at[e].from],
                             *to = &tree->nodes[tree->arcs->at[e].to];
        double each = from->degree > 1 && to->degree > 1 ? SPLIT_COST : EDGE_COST;

        from->weight += weights[e];
        to->weight += weights[e];
        candidates[e] = (struct arc_cost){weights[e] * each, e};
    }
    for (uint32_t b = 0; b < plan->block_count; b++) {
        double in = tree->nodes[NODE_TOP(b)].weight, out = tree->nodes[NODE_BOTTOM(b)].weight;

        candidates[plan->edge_count + b] = (struct arc_cost){MAX(in, out), plan->edge_count + b};
    }
}

/* Kruskal's algorithm. */
static bool derive_costliest(struct spanning_tree *tree, bool every_block)
{
    const iprof_plan *plan = tree->plan;
    uint32_t count = plan->edge_count + plan->block_count;
    double *weights = calloc(plan->edge_count + (size_t)1, sizeof *weights);
    struct arc_cost *candidates = calloc(count + (size_t)1, sizeof *candidates);
    bool ok = weights && candidates && weigh_edges(plan, weights);

    if (ok) {
        compute_costs(tree, weights, candidates);
        count = every_block ? plan->edge_count : count;
        qsort(candidates, count, sizeof *candidates, costliest_first);
        for (uint32_t i = 0; i < count; i++)
            try_derive(tree, candidates[i].arc);
    }
    free(weights);
    free(candidates);
    return ok;
}

static uint32_t parent_of(const struct spanning_tree *tree, uint32_t node)
{
    const struct plan_arc *arc = &tree->arcs->at[tree->nodes[node].up];

    return arc->from ^ arc->to ^ node;
}

/* Strips leaves until only roots are left, which gives each node its parent and rank. */
static void root_tree(struct spanning_tree *tree)
{
    struct spanning_node *nodes = tree->nodes;
    uint32_t stripped = 0;

    for (uint32_t n = 0; n < tree->node_count; n++)
        nodes[n] = (struct spanning_node){.rank = NONE};
    for (uint32_t a = 0; a < tree->arcs->count; a++) {
        const struct plan_arc *arc = &tree->arcs->at[a];

        if (arc->role == ARC_DERIVED) {
            nodes[arc->from].degree++, nodes[arc->from].up ^= a;
            nodes[arc->to].degree++, nodes[arc->to].up ^= a;
        }
    }
    for (uint32_t first = 0; first < tree->node_count; first++) {
        for (uint32_t leaf = first; nodes[leaf].degree == 1; leaf = parent_of(tree, leaf)) {
            struct spanning_node *parent = &nodes[parent_of(tree, leaf)];

            parent->degree--, parent->up ^= nodes[leaf].up;
            nodes[leaf].degree = 0;
            nodes[leaf].rank = stripped++;
        }
    }
}

/* Hides the tree path between two nodes. The sets skip what is hidden already. */
static void hide_path(struct spanning_tree *tree, uint32_t a, uint32_t b)
{
    while ((a = set_find(tree->sets, a)) != (b = set_find(tree->sets, b))) {
        uint32_t lower = tree->nodes[a].rank < tree->nodes[b].rank ? a : b;

        tree->arcs->at[tree->nodes[lower].up].role = ARC_HIDDEN;
        tree->sets[lower] = parent_of(tree, lower);
    }
}

static void hide_cycles(struct spanning_tree *tree)
{
    root_tree(tree);
    sets_reset(tree->sets, tree->node_count);
    array_each (arc, tree->arcs)
        if (arc->role == ARC_DROPPED)
            hide_path(tree, arc->from, arc->to);
}

static bool grow(struct spanning_tree *tree, bool every_block)
{
    sets_reset(tree->sets, tree->node_count);

    bool fitted = derive_uncountable(tree);

    if (!derive_costliest(tree, every_block))
        return false;
    if (!fitted)
        hide_cycles(tree);
    return true;
}

bool plan_choose_arcs(const iprof_plan *plan, bool every_block, arc_list *arcs)
{
    uint32_t node_count = NODE_TOP(plan->block_count);
    struct spanning_tree tree = {.plan = plan,
                                 .arcs = arcs,
                                 .nodes = calloc(node_count, sizeof *tree.nodes),
                                 .sets = calloc(node_count, sizeof *tree.sets),
                                 .node_count = node_count};
    bool ok = tree.nodes && tree.sets && list_arcs(&tree) && grow(&tree, every_block);

    free(tree.nodes);
    free(tree.sets);
    return ok;
}
