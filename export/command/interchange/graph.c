/* The call graph, for Graphviz. */
#include "export/command/interchange/dot.h"
#include "export/command/interchange/writers.h"
#include "export/output/tables/numbers.h"
#include "export/output/tables/shorten.h"

#include <inttypes.h>

enum {
    ARCS_PER_TWO_METHODS = 3, /* A denser graph cannot be read, and a large one takes dot minutes. */
    NAME_CHARACTERS = 44,
    LONGEST_DETOUR = 200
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

static void write_inclusive(const struct export_data *data, const char *before, struct bounds bounds,
                            struct sink *out)
{
    cost total = data->graph.total[data->measure];
    char range[NUMBER_TEXT_BYTES];

    if (bounds_are_close(bounds, total))
        write_cost(data, before, bounds.low,
                   bounds.low != bounds.high || callgraph_is_estimate(&data->graph, data->measure), out);
    else
        sink_printf(out, "%s%s", before, number_range(range, bounds.low, bounds.high, total));
}

static void write_name(const char *name, struct sink *out)
{
    struct sink shortened = SINK_IN_MEMORY;

    shorten_name(&shortened, name, NAME_CHARACTERS, WIDE_GAP);
    dot_write_text(out, shortened.error ? name : shortened.bytes);
    out->error = out->error ? out->error : shortened.error;
    sink_finish(&shortened);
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
    if (callgraph_has_doubts(&data->graph, data->measure))
        sink_text(
            out,
            "\\nWithout call stacks, some costs are ranges, and those marked ~ may be up to 2 points low.");
    if (methods_dropped || arcs_dropped)
        sink_printf(
            out,
            "\\nLeft out: the cheapest %u methods and %u arcs. A dotted arrow passes through some of them.",
            methods_dropped, arcs_dropped);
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
    cost self = callgraph_self(graph, method)[data->measure];
    struct bounds inclusive = callgraph_bounds(graph, method, data->measure);

    sink_printf(out, "  m%u [label=\"", method);
    write_name(data->labels[method], out);
    if (self || inclusive.high)
        write_cost(data, "\\nself ", self, self_is_estimate(data, method), out);
    if (inclusive.low != self || inclusive.high != self)
        write_inclusive(data, "\\ninclusive ", inclusive, out);
    write_calls("\\n", graph->nodes[method].calls, out);
    sink_text(out, callgraph_is_generated(data->profile, method) ? "\", fillcolor="
                                                                 : "\", shape=ellipse, fillcolor=");
    dot_write_heat(out, share_of(data, self));
    sink_text(out, "];\n");
}

static void write_arc(const struct export_data *data, uint32_t index, struct sink *out)
{
    const struct callgraph_arc *arc = &data->graph.arcs.at[index];
    struct bounds inclusive = callgraph_arc_bounds(&data->graph, index, data->measure);
    double share = share_of(data, inclusive.low);

    sink_printf(out, "  m%u -> m%u [label=\"", arc->caller, arc->callee);
    write_calls(" ", arc->calls, out);
    if (inclusive.low)
        write_inclusive(data, "\\n ", inclusive, out);
    sink_printf(out, "\", penwidth=%.1f];\n", 1 + 4 * (share > 1 ? 1 : share > 0 ? share : 0));
}

/* What has been chosen to be drawn. */
struct drawing {
    const struct export_data *data;
    ranked_items methods, arcs;
    uint32_t methods_dropped;
    bool *drawn, *has_caller; /* By method. */
};

/* Whether it only hands nearly all of its cost on to one callee, as a wrapper does. */
static bool only_passes_on(const struct export_data *data, uint32_t method)
{
    const struct callgraph *graph = &data->graph;
    cost inclusive = callgraph_inclusive(graph, method)[data->measure];

    if (graph->nodes[method].dominator == NONE || inclusive <= 0)
        return false;
    span_each (arc, graph->nodes[method].callees)
        if ((inclusive - callgraph_arc_cost(graph, arc)[data->measure]) * 200 < graph->total[data->measure])
            return true;
    return false;
}

/* Wrappers are the first to be left out, or a program's start-up would take half of the picture. */
static bool choose_methods(struct drawing *drawing, uint64_t most)
{
    const struct export_data *data = drawing->data;

    for (uint32_t method = 0; method < data->graph.methods; method++) {
        const cost *costs = only_passes_on(data, method) ? callgraph_self(&data->graph, method)
                                                         : callgraph_inclusive(&data->graph, method);
        struct ranked_item item = rank_item(costs[data->measure], data->graph.nodes[method].calls, method);

        if (export_data_shows(data, method) && !array_push(&drawing->methods, item))
            return false;
    }
    drawing->methods_dropped = keep_costliest(&drawing->methods, most);
    array_each (method, &drawing->methods)
        drawing->drawn[method->index] = true;
    return true;
}

/* The caller, other than a recursive one, that made most of the method's calls; or NONE. */
static uint32_t usual_caller(const struct callgraph *graph, uint32_t method)
{
    const struct callgraph_arc *most = NULL;

    span_each (i, graph->nodes[method].callers) {
        const struct callgraph_arc *arc = &graph->arcs.at[graph->by_callee[i]];

        if (!callgraph_dominates(graph, method, arc->caller) && (!most || arc->calls > most->calls))
            most = arc;
    }
    return most ? most->caller : NONE;
}

static bool is_main_way_in(const struct callgraph *graph, uint32_t index)
{
    const struct callgraph_arc *arc = &graph->arcs.at[index];

    return !callgraph_dominates(graph, arc->callee, arc->caller) &&
           (arc->calls >= graph->nodes[arc->callee].calls / 10 ||
            arc->caller == usual_caller(graph, arc->callee));
}

/* Keeps the costliest arc to each method, and then the costliest of the rest while there is room. */
static bool choose_arcs(struct drawing *drawing, uint64_t most)
{
    const struct callgraph *graph = &drawing->data->graph;
    uint64_t spare = most < NONE ? most * ARCS_PER_TWO_METHODS / 2 - drawing->methods.count : most;
    uint32_t kept = 0;

    for (uint32_t index = 0; index < graph->arcs.count; index++) {
        const struct callgraph_arc *arc = &graph->arcs.at[index];
        struct ranked_item item =
            rank_item(callgraph_arc_cost(graph, index)[drawing->data->measure], arc->calls, index);

        if (drawing->drawn[arc->caller] && drawing->drawn[arc->callee] && !array_push(&drawing->arcs, item))
            return false;
    }
    array_sort(&drawing->arcs, costliest_first);
    array_each (item, &drawing->arcs) {
        const struct callgraph_arc *arc = &graph->arcs.at[item->index];
        bool is_first = !drawing->has_caller[arc->callee] && is_main_way_in(graph, item->index);

        if (!is_first && !spare)
            continue;
        spare -= !is_first;
        drawing->has_caller[arc->callee] |= is_first;
        drawing->arcs.at[kept++] = *item;
    }
    drawing->arcs.count = kept;
    return true;
}

/* Joins a method whose main callers were left out to the nearest one drawn along its usual callers. */
static void write_indirect_arc(const struct drawing *drawing, uint32_t method, struct sink *out)
{
    uint32_t outer = usual_caller(&drawing->data->graph, method);

    for (int steps = 0; outer != NONE && !drawing->drawn[outer]; steps++)
        outer = steps < LONGEST_DETOUR ? usual_caller(&drawing->data->graph, outer) : NONE;
    if (outer != NONE && outer != method)
        sink_printf(out, "  m%u -> m%u [style=dotted];\n", outer, method);
}

static void write_graph(const struct drawing *drawing, struct sink *out)
{
    const struct export_data *data = drawing->data;

    write_title(data, drawing->methods_dropped, data->graph.arcs.count - drawing->arcs.count, out);
    array_each (method, &drawing->methods)
        write_method(data, method->index, out);
    array_each (arc, &drawing->arcs)
        write_arc(data, arc->index, out);
    array_each (method, &drawing->methods)
        if (!drawing->has_caller[method->index])
            write_indirect_arc(drawing, method->index, out);
    sink_text(out, "}\n");
}

bool dot_write(const struct export_data *data, uint64_t most, struct sink *out, struct error *error)
{
    struct drawing drawing = {data, .drawn = calloc(data->graph.methods + 1UL, sizeof(bool)),
                              .has_caller = calloc(data->graph.methods + 1UL, sizeof(bool))};
    bool done =
        drawing.drawn && drawing.has_caller && choose_methods(&drawing, most) && choose_arcs(&drawing, most);

    if (done)
        write_graph(&drawing, out);
    array_free(&drawing.methods);
    array_free(&drawing.arcs);
    free(drawing.drawn);
    free(drawing.has_caller);
    return done || fail_memory(error);
}
