/*
 * Finds the dominator tree with Lengauer and Tarjan's algorithm, without recursion. The search starts at an
 * imaginary vertex, number 0, which calls every root. The other vertices are numbered as it reaches them.
 */
#include "export/profile/callgraph/steps.h"

struct vertex {
    uint32_t method, parent, arcs_done;
    uint32_t semi, dominator;
    uint32_t ancestor, best; /* In the forest of finished vertices; `best` has the least `semi` on the way. */
    uint32_t bucket, next;   /* A list, ended by 0, of the vertices whose semidominator this is. */
};

struct dominator_search {
    struct callgraph *graph;
    struct vertex *vertices;
    uint32_t *number_of; /* By method; 0 until it is reached. */
    uint32_t *path;      /* Scratch. */
    uint32_t count;
};

static uint32_t add_vertex(struct dominator_search *search, uint32_t method, uint32_t parent)
{
    uint32_t number = search->number_of[method] = ++search->count;

    search->vertices[number] =
        (struct vertex){method, parent, .semi = number, .ancestor = NONE, .best = number};
    return number;
}

static void number_from(struct dominator_search *search, uint32_t root)
{
    for (uint32_t at = add_vertex(search, root, 0); at;) {
        struct vertex *vertex = &search->vertices[at];
        struct span callees = search->graph->nodes[vertex->method].callees;

        if (vertex->arcs_done == callees.count) {
            at = vertex->parent;
            continue;
        }

        uint32_t callee = search->graph->arcs.at[callees.first + vertex->arcs_done++].callee;

        if (!search->number_of[callee])
            at = add_vertex(search, callee, at);
    }
}

/* Whatever no root reaches must have begun somewhere too. In a cycle, that could be at any member. */
static void add_missing_roots(struct dominator_search *search, struct span component)
{
    struct callgraph *graph = search->graph;

    if (search->number_of[graph->order[component.first]])
        return;
    span_each (member, component) {
        struct callgraph_node *node = &graph->nodes[graph->order[member]];

        node->is_root = node->may_nest = true;
    }
    number_from(search, graph->order[component.first]);
}

static void number_vertices(struct dominator_search *search)
{
    const struct callgraph *graph = search->graph;

    for (uint32_t method = 0; method < graph->methods; method++)
        if (graph->nodes[method].is_root && !search->number_of[method])
            number_from(search, method);
    for (uint32_t end = graph->methods; end;) {
        uint32_t first = end - 1, cycle = graph->nodes[graph->order[first]].cycle;

        while (cycle && first && graph->nodes[graph->order[first - 1]].cycle == cycle)
            first--;
        add_missing_roots(search, (struct span){first, end - first});
        end = first;
    }
}

/* The vertex with the least semidominator on the way up the forest, which this shortens. */
static uint32_t evaluate(struct dominator_search *search, uint32_t number)
{
    struct vertex *vertices = search->vertices;
    uint32_t length = 0;

    if (vertices[number].ancestor == NONE)
        return number;
    for (uint32_t at = number; vertices[vertices[at].ancestor].ancestor != NONE; at = vertices[at].ancestor)
        search->path[length++] = at;
    while (length) {
        struct vertex *vertex = &vertices[search->path[--length]];
        const struct vertex *above = &vertices[vertex->ancestor];

        if (vertices[above->best].semi < vertices[vertex->best].semi)
            vertex->best = above->best;
        vertex->ancestor = above->ancestor;
    }
    return vertices[number].best;
}

static uint32_t find_semidominator(struct dominator_search *search, uint32_t number)
{
    const struct callgraph *graph = search->graph;
    const struct callgraph_node *node = &graph->nodes[search->vertices[number].method];
    uint32_t least = node->is_root ? 0 : number;

    span_each (i, node->callers) {
        uint32_t best = evaluate(search, search->number_of[graph->arcs.at[graph->by_callee[i]].caller]);

        least = MIN(least, search->vertices[best].semi);
    }
    return least;
}

static void find_dominators(struct dominator_search *search)
{
    struct vertex *vertices = search->vertices;

    vertices[0] = (struct vertex){.method = NONE, .ancestor = NONE};
    for (uint32_t number = search->count; number; number--) {
        struct vertex *vertex = &vertices[number], *parent = &vertices[vertex->parent];

        vertex->semi = find_semidominator(search, number);
        vertex->next = vertices[vertex->semi].bucket;
        vertices[vertex->semi].bucket = number;
        vertex->ancestor = vertex->parent;
        for (uint32_t waiting = parent->bucket; waiting; waiting = vertices[waiting].next) {
            uint32_t best = evaluate(search, waiting);

            vertices[waiting].dominator =
                vertices[best].semi < vertices[waiting].semi ? best : vertex->parent;
        }
        parent->bucket = 0;
    }
    for (struct vertex *vertex = vertices + 1; vertex <= vertices + search->count; vertex++) {
        if (vertex->dominator != vertex->semi)
            vertex->dominator = vertices[vertex->dominator].dominator;
    }
}

/* A method that hands over its place comes before its callees, but is not beneath them. */
static void name_dominators(struct dominator_search *search)
{
    struct callgraph_node *nodes = search->graph->nodes;
    struct vertex *vertices = search->vertices;

    for (struct vertex *vertex = vertices + 1; vertex <= vertices + search->count; vertex++) {
        if (vertex->dominator && nodes[vertices[vertex->dominator].method].hands_over)
            vertex->dominator = vertices[vertex->dominator].dominator;
        nodes[vertex->method].dominator = vertices[vertex->dominator].method;
    }
}

/* Lists the methods so that each is followed by those that it dominates. */
static void lay_out_tree(struct dominator_search *search)
{
    struct callgraph *graph = search->graph;
    uint32_t *next_place = search->path; /* By vertex: where its next child goes. */

    for (uint32_t number = search->count; number; number--) {
        struct callgraph_node *node = &graph->nodes[search->vertices[number].method];

        node->dominated.count++;
        if (node->dominator != NONE)
            graph->nodes[node->dominator].dominated.count += node->dominated.count;
    }
    next_place[0] = 0;
    for (uint32_t number = 1; number <= search->count; number++) {
        const struct vertex *vertex = &search->vertices[number];
        struct span *dominated = &graph->nodes[vertex->method].dominated;

        dominated->first = next_place[vertex->dominator];
        next_place[vertex->dominator] += dominated->count;
        next_place[number] = dominated->first + 1;
        graph->tree[dominated->first] = vertex->method;
    }
}

bool dominators_find(struct callgraph *graph)
{
    size_t count = graph->methods + 1UL;
    struct dominator_search search = {graph, calloc(count, sizeof *search.vertices),
                                      calloc(count, sizeof *search.number_of),
                                      calloc(count, sizeof *search.path), 0};

    graph->tree = calloc(count, sizeof *graph->tree);

    bool allocated = search.vertices && search.number_of && search.path && graph->tree;

    if (allocated) {
        number_vertices(&search);
        find_dominators(&search);
        name_dominators(&search);
        lay_out_tree(&search);
    }
    free(search.vertices);
    free(search.number_of);
    free(search.path);
    return allocated;
}

void dominators_add_up(const struct callgraph *graph, cost *costs)
{
    for (uint32_t place = graph->methods; place--;) {
        uint32_t method = graph->tree[place], dominator = graph->nodes[method].dominator;

        if (dominator != NONE)
            costs[dominator] += costs[method];
    }
}
