/* The call graph, for Graphviz. */
#include "export/formats/dot.h"
#include "export/formats/viewers/viewers.h"
#include "export/tables/numbers.h"

#include <inttypes.h>

enum {
    ARCS_PER_METHOD = 3 /* dot takes minutes over a denser graph of a few hundred nodes. */
};

/* A method or an arc, and how much it deserves to be drawn. */
struct claim {
    cost weight;
    uint64_t calls;
    uint32_t index;
};

typedef ARRAY(struct claim) claims;

static int dearest_first(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;

    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
           : a->calls != b->calls ? COMPARE(b->calls, a->calls)
                                  : COMPARE(a->index, b->index);
}

/* A helper runs no counted instructions, and an arc within a cycle has no cost: their calls stand in. */
static struct claim claim(cost inclusive, uint64_t calls, uint32_t index)
{
    return (struct claim){inclusive < 0 ? -inclusive : inclusive ? inclusive : calls, calls, index};
}

/* Returns how many were dropped. */
static uint32_t keep_dearest(claims *list, uint64_t most)
{
    uint32_t dropped = list->count > most ? list->count - (uint32_t)most : 0;

    array_sort(list, dearest_first);
    list->count -= dropped;
    return dropped;
}

static double share_of(const struct briefing *briefing, cost value)
{
    cost total = briefing->graph.total[briefing->measure];

    return total ? (double)value / (double)total : 0;
}

static void write_cost(const struct briefing *briefing, const char *before, cost value, bool estimate,
                       struct sink *out)
{
    char share[NUMBER_TEXT_BYTES];

    sink_printf(out, "%s%s", before, estimate ? "~" : "");
    cost_write(out, value);
    if (*number_share(share, value, briefing->graph.total[briefing->measure]))
        sink_printf(out, " (%s)", share);
}

static bool self_is_estimate(const struct briefing *briefing, uint32_t method)
{
    return !briefing->profile->events.count &&
           (briefing->measure >= MEASURE_CPU_NS || briefing->totals.methods[method].estimate);
}

static void write_calls(const char *before, uint64_t calls, struct sink *out)
{
    if (calls)
        sink_printf(out, "%s%" PRIu64 " call%s", before, calls, calls == 1 ? "" : "s");
}

static void write_title(const struct briefing *briefing, uint32_t methods_dropped, uint32_t arcs_dropped,
                        struct sink *out)
{
    const struct profile *profile = briefing->profile;

    sink_text(out, "digraph iprof {\n  graph [fontname=\"sans-serif\", labelloc=t, label=\"");
    dot_write_text(out, profile_text(profile, profile->program));
    sink_text(out, profile->program ? ": " : "");
    cost_write(out, briefing->graph.total[briefing->measure]);
    sink_char(out, ' ');
    dot_write_text(out, callgraph_measure_name(profile, briefing->measure));
    if (profile->flags & PROFILE_INCOMPLETE)
        sink_text(out, " (incomplete)");
    if (callgraph_is_estimate(&briefing->graph, briefing->measure) && briefing->graph.arcs.count)
        sink_text(out, "\\nCosts marked ~ are estimates.");
    if (methods_dropped || arcs_dropped)
        sink_printf(out, "\\nLeft out: the cheapest %u methods and %u arcs.", methods_dropped, arcs_dropped);
    array_each (caveat, &briefing->caveats.lines) {
        sink_text(out, "\\n\" + \""); /* Graphviz limits the length of one quoted string. */
        dot_write_text(out, *caveat);
    }
    sink_text(out, "\"];\n  node [fontname=\"sans-serif\", shape=box, style=filled];\n  edge "
                   "[fontname=\"sans-serif\"];\n");
}

static void write_method(const struct briefing *briefing, uint32_t method, struct sink *out)
{
    const struct callgraph *graph = &briefing->graph;
    cost self = callgraph_self(graph, method)[briefing->measure],
         inclusive = callgraph_inclusive(graph, method)[briefing->measure];

    sink_printf(out, "  m%u [label=\"", method);
    dot_write_text(out, briefing->labels[method]);
    if (self || inclusive)
        write_cost(briefing, "\\nself ", self, self_is_estimate(briefing, method), out);
    if (inclusive != self)
        write_cost(briefing, "\\ninclusive ", inclusive, callgraph_is_estimate(graph, briefing->measure),
                   out);
    write_calls("\\n", graph->nodes[method].calls, out);
    sink_text(out, callgraph_is_generated(briefing->profile, method) ? "\", fillcolor="
                                                                     : "\", shape=ellipse, fillcolor=");
    dot_write_heat(out, share_of(briefing, self));
    sink_text(out, "];\n");
}

static void write_arc(const struct briefing *briefing, uint32_t index, struct sink *out)
{
    const struct arc *arc = &briefing->graph.arcs.at[index];
    cost inclusive = callgraph_arc_cost(&briefing->graph, index)[briefing->measure];
    double share = share_of(briefing, inclusive);

    sink_printf(out, "  m%u -> m%u [label=\"", arc->caller, arc->callee);
    write_calls(" ", arc->calls, out);
    if (inclusive)
        write_cost(briefing, "\\n ", inclusive, callgraph_is_estimate(&briefing->graph, briefing->measure),
                   out);
    sink_printf(out, "\", penwidth=%.1f];\n", 1 + 4 * (share > 1 ? 1 : share > 0 ? share : 0));
}

static bool write_graph(const struct briefing *briefing, uint64_t most, claims *methods, claims *arcs,
                        bool *drawn, struct sink *out)
{
    const struct callgraph *graph = &briefing->graph;

    for (uint32_t method = 0; method < briefing->profile->methods.count; method++)
        if (briefing_shows(briefing, method) &&
            !array_push(methods, claim(callgraph_inclusive(graph, method)[briefing->measure],
                                       graph->nodes[method].calls, method)))
            return false;

    uint32_t methods_dropped = keep_dearest(methods, most);

    array_each (method, methods)
        drawn[method->index] = true;
    for (uint32_t arc = 0; arc < graph->arcs.count; arc++)
        if (drawn[graph->arcs.at[arc].caller] && drawn[graph->arcs.at[arc].callee] &&
            !array_push(arcs, claim(callgraph_arc_cost(graph, arc)[briefing->measure],
                                    graph->arcs.at[arc].calls, arc)))
            return false;
    keep_dearest(arcs, most < NONE ? most * ARCS_PER_METHOD : most);
    write_title(briefing, methods_dropped, graph->arcs.count - arcs->count, out);
    array_each (method, methods)
        write_method(briefing, method->index, out);
    array_each (arc, arcs)
        write_arc(briefing, arc->index, out);
    sink_text(out, "}\n");
    return true;
}

bool dot_write(const struct briefing *briefing, uint64_t most, struct sink *out, struct error *error)
{
    claims methods = {0}, arcs = {0};
    bool *drawn = calloc(briefing->profile->methods.count + 1, sizeof *drawn);
    bool done = drawn && write_graph(briefing, most, &methods, &arcs, drawn, out);

    array_free(&methods);
    array_free(&arcs);
    free(drawn);
    return done || fail_memory(error);
}
