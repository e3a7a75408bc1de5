/* The call graph, for Graphviz. */
#include "export/command/interchange/dot.h"
#include "export/command/interchange/writers.h"
#include "export/output/tables/numbers.h"

#include <inttypes.h>

enum {
    ARCS_PER_METHOD = 3 /* dot takes minutes over a denser graph of a few hundred nodes. */
};

/* A method or an arc, and how much it deserves to be drawn. */
struct ranked_item {
    cost weight;
    uint64_t calls;
    uint32_t index;
};

typedef ARRAY(struct ranked_item) ranked_items;

static int costliest_first(const void *left, const void *right)
{
    const struct ranked_item *a = left, *b = right;

    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
           : a->calls != b->calls ? COMPARE(b->calls, a->calls)
                                  : COMPARE(a->index, b->index);
}

/* Ranks by inclusive cost. A helper or an arc within a cycle has none, so its calls are used instead. */
static struct ranked_item rank_item(cost inclusive, uint64_t calls, uint32_t index)
{
    return (struct ranked_item){inclusive < 0 ? -inclusive : inclusive ? inclusive : calls, calls, index};
}

/* Returns how many were dropped. */
static uint32_t keep_costliest(ranked_items *list, uint64_t most)
{
    uint32_t dropped = list->count > most ? list->count - (uint32_t)most : 0;

    array_sort(list, costliest_first);
    list->count -= dropped;
    return dropped;
}

static double share_of(const struct export_data *data, cost value)
{
    cost total = data->graph.total[data->measure];

    return total ? (double)value / (double)total : 0;
}

static void write_cost(const struct export_data *data, const char *before, cost value, bool estimate,
                       struct sink *out)
{
    char share[NUMBER_TEXT_BYTES];

    sink_printf(out, "%s%s", before, estimate ? "~" : "");
    cost_write(out, value);
    if (*number_share(share, value, data->graph.total[data->measure]))
        sink_printf(out, " (%s)", share);
}

static bool self_is_estimate(const struct export_data *data, uint32_t method)
{
    return profile_measure(data->profile, data->measure).kind == MEASURE_SAMPLED ||
           data->totals.methods[method].estimate;
}

static void write_calls(const char *before, uint64_t calls, struct sink *out)
{
    if (calls)
        sink_printf(out, "%s%" PRIu64 " call%s", before, calls, calls == 1 ? "" : "s");
}

static void write_title(const struct export_data *data, uint32_t methods_dropped, uint32_t arcs_dropped,
                        struct sink *out)
{
    const struct profile *profile = data->profile;

    sink_text(out, "digraph iprof {\n  graph [fontname=\"sans-serif\", labelloc=t, label=\"");
    dot_write_text(out, profile_text(profile, profile->program));
    sink_text(out, profile->program ? ": " : "");
    cost_write(out, data->graph.total[data->measure]);
    sink_char(out, ' ');
    dot_write_text(out, profile_measure(profile, data->measure).name);
    if (profile->flags & PROFILE_INCOMPLETE)
        sink_text(out, " (incomplete)");
    if (callgraph_is_estimate(&data->graph, data->measure) && data->graph.arcs.count)
        sink_text(out, "\\nCosts marked ~ are estimates.");
    if (methods_dropped || arcs_dropped)
        sink_printf(out, "\\nLeft out: the cheapest %u methods and %u arcs.", methods_dropped, arcs_dropped);
    array_each (caveat, &data->caveats.lines) {
        sink_text(out, "\\n\" + \""); /* Graphviz limits the length of one quoted string. */
        dot_write_text(out, *caveat);
    }
    sink_text(out, "\"];\n  node [fontname=\"sans-serif\", shape=box, style=filled];\n  edge "
                   "[fontname=\"sans-serif\"];\n");
}

static void write_method(const struct export_data *data, uint32_t method, struct sink *out)
{
    const struct callgraph *graph = &data->graph;
    cost self = callgraph_self(graph, method)[data->measure],
         inclusive = callgraph_inclusive(graph, method)[data->measure];

    sink_printf(out, "  m%u [label=\"", method);
    dot_write_text(out, data->labels[method]);
    if (self || inclusive)
        write_cost(data, "\\nself ", self, self_is_estimate(data, method), out);
    if (inclusive != self)
        write_cost(data, "\\ninclusive ", inclusive, callgraph_is_estimate(graph, data->measure), out);
    write_calls("\\n", graph->nodes[method].calls, out);
    sink_text(out, callgraph_is_generated(data->profile, method) ? "\", fillcolor="
                                                                 : "\", shape=ellipse, fillcolor=");
    dot_write_heat(out, share_of(data, self));
    sink_text(out, "];\n");
}

static void write_arc(const struct export_data *data, uint32_t index, struct sink *out)
{
    const struct callgraph_arc *arc = &data->graph.arcs.at[index];
    cost inclusive = callgraph_arc_cost(&data->graph, index)[data->measure];
    double share = share_of(data, inclusive);

    sink_printf(out, "  m%u -> m%u [label=\"", arc->caller, arc->callee);
    write_calls(" ", arc->calls, out);
    if (inclusive)
        write_cost(data, "\\n ", inclusive, callgraph_is_estimate(&data->graph, data->measure), out);
    sink_printf(out, "\", penwidth=%.1f];\n", 1 + 4 * (share > 1 ? 1 : share > 0 ? share : 0));
}

static bool write_graph(const struct export_data *data, uint64_t most, ranked_items *methods,
                        ranked_items *arcs, bool *drawn, struct sink *out)
{
    const struct callgraph *graph = &data->graph;

    for (uint32_t method = 0; method < data->profile->methods.count; method++)
        if (export_data_shows(data, method) &&
            !array_push(methods, rank_item(callgraph_inclusive(graph, method)[data->measure],
                                           graph->nodes[method].calls, method)))
            return false;

    uint32_t methods_dropped = keep_costliest(methods, most);

    array_each (method, methods)
        drawn[method->index] = true;
    for (uint32_t arc = 0; arc < graph->arcs.count; arc++)
        if (drawn[graph->arcs.at[arc].caller] && drawn[graph->arcs.at[arc].callee] &&
            !array_push(arcs, rank_item(callgraph_arc_cost(graph, arc)[data->measure],
                                        graph->arcs.at[arc].calls, arc)))
            return false;
    keep_costliest(arcs, most < NONE ? most * ARCS_PER_METHOD : most);
    write_title(data, methods_dropped, graph->arcs.count - arcs->count, out);
    array_each (method, methods)
        write_method(data, method->index, out);
    array_each (arc, arcs)
        write_arc(data, arc->index, out);
    sink_text(out, "}\n");
    return true;
}

bool dot_write(const struct export_data *data, uint64_t most, struct sink *out, struct error *error)
{
    ranked_items methods = {0}, arcs = {0};
    bool *drawn = calloc(data->profile->methods.count + 1, sizeof *drawn);
    bool done = drawn && write_graph(data, most, &methods, &arcs, drawn, out);

    array_free(&methods);
    array_free(&arcs);
    free(drawn);
    return done || fail_memory(error);
}
