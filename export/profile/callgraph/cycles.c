/* Finds cycles of calls with Tarjan's algorithm for strongly connected components, without recursion. */
#include "export/profile/callgraph/steps.h"

struct cycle_visit {
    uint32_t number; /* From 1 in order of arrival; NONE once its component is complete. */
    uint32_t lowest; /* The lowest `number` that can be reached from it. */
    uint32_t arcs_done;
    uint32_t parent;  /* Where the search came from. */
    uint32_t beneath; /* The next method on the stack of those whose component is not complete. */
};

struct cycle_search {
    struct callgraph *graph;
    struct cycle_visit *visits;
    uint32_t top, arrivals, ordered, cycles;
};

static void arrive(struct cycle_search *search, uint32_t method, uint32_t parent)
{
    search->arrivals++;
    search->visits[method] = (struct cycle_visit){search->arrivals, search->arrivals, 0, parent, search->top};
    search->top = method;
}

static void close_component(struct cycle_search *search, uint32_t root)
{
    uint32_t cycle = search->top == root ? 0 : ++search->cycles, member;

    do {
        member = search->top;
        search->top = search->visits[member].beneath;
        search->visits[member].number = search->visits[member].lowest = NONE;
        search->graph->nodes[member].cycle = cycle;
        search->graph->order[search->ordered++] = member;
    } while (member != root);
}

static void search_from(struct cycle_search *search, uint32_t method)
{
    arrive(search, method, NONE);
    while (method != NONE) {
        struct cycle_visit *visit = &search->visits[method];
        struct span callees = search->graph->nodes[method].callees;

        if (visit->arcs_done == callees.count) {
            if (visit->lowest == visit->number)
                close_component(search, method);
            method = visit->parent;
            continue;
        }

        uint32_t callee = search->graph->arcs.at[callees.first + visit->arcs_done].callee;

        if (!search->visits[callee].number) {
            arrive(search, callee, method);
            method = callee;
            continue;
        }
        if (search->visits[callee].lowest < visit->lowest)
            visit->lowest = search->visits[callee].lowest;
        visit->arcs_done++;
    }
}

bool cycles_find(struct callgraph *graph, uint32_t methods)
{
    struct cycle_search search = {
        .graph = graph, .visits = calloc(methods + 1, sizeof *search.visits), .top = NONE};

    graph->order = calloc(methods + 1, sizeof *graph->order);
    bool allocated = search.visits && graph->order;

    for (uint32_t method = 0; allocated && method < methods; method++)
        if (!search.visits[method].number)
            search_from(&search, method);
    free(search.visits);
    return allocated;
}
