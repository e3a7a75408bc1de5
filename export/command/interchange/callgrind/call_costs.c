#include "export/command/interchange/callgrind/call_costs.h"

#include "export/profile/callgraph/share.h"

/* A call from a method that the callee dominates is always nested in another, and so has no cost. */
static uint64_t outer_calls(const struct callgraph *graph, uint32_t index)
{
    const struct callgraph_arc *arc = &graph->arcs.at[index];

    return callgraph_dominates(graph, arc->callee, arc->caller) ? 0 : arc->calls;
}

static void share_among_callers(struct call_costs *costs, const struct export_data *data, uint32_t method)
{
    const struct callgraph *graph = &data->graph;
    const struct callgraph_node *node = &graph->nodes[method];
    struct host_calls *host = &costs->hosts[method];
    uint64_t entries = data->totals.methods[method].entries;
    cost calls = 0;

    span_each (i, node->callers)
        calls += outer_calls(graph, graph->by_callee[i]);
    if (node->is_root && export_data_shows(data, method))
        host->calls = entries > node->calls ? entries - node->calls : !calls;
    for (uint32_t measure = 0; measure < BLOCK_MEASURES; measure++) {
        struct share share = {callgraph_inclusive(graph, method)[measure], calls + host->calls};

        span_each (i, node->callers) {
            uint32_t arc = graph->by_callee[i];

            costs->arcs[arc][measure] =
                outer_calls(graph, arc) ? share_take(&share, outer_calls(graph, arc)) : 0;
        }
        host->costs[measure] = share.amount;
    }
}

bool call_costs_find(struct call_costs *costs, const struct export_data *data)
{
    const struct callgraph *graph = &data->graph;

    *costs = (struct call_costs){calloc(graph->arcs.count + 1UL, sizeof *costs->arcs),
                                 calloc(graph->methods + 1UL, sizeof *costs->hosts), false};
    if (!costs->arcs || !costs->hosts)
        return false;
    memcpy(costs->arcs, graph->arc_costs, graph->arcs.count * sizeof *costs->arcs);
    for (uint32_t measure = 0; graph->arcs.count && measure < BLOCK_MEASURES; measure++)
        costs->guessed |= callgraph_has_doubts(graph, measure);
    for (uint32_t method = 0; costs->guessed && method < graph->methods; method++)
        if (callgraph_is_generated(data->profile, method))
            share_among_callers(costs, data, method);
    return true;
}

void call_costs_free(struct call_costs *costs)
{
    free(costs->arcs);
    free(costs->hosts);
}
