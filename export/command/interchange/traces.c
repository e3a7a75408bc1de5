/* A JIT's traces and other compilations, with the exits and links between them, for Graphviz. */
#include "export/command/interchange/dot.h"
#include "export/command/interchange/writers.h"
#include "export/output/tables/numbers.h"
#include "export/output/tables/views.h"

enum {
    ARROWS_PER_METHOD = 3 /* As in the call graph. */
};

struct trace_graph {
    const struct export_data *data;
    struct table exits, links; /* Each hottest first. */
    struct sink *out;
    bool *drawn; /* By method. */
    uint64_t methods_left, arrows_left;
    uint32_t left_out; /* Arrows. */
    cost hottest;      /* The most that one arrow was taken. */
};

static void write_count(struct sink *out, bool estimate, cost count, const char *noun)
{
    char text[NUMBER_TEXT_BYTES];

    sink_printf(out, "%s%s%s", estimate ? "~" : "", number_count(text, count), noun);
}

static void write_method(struct trace_graph *graph, uint32_t method)
{
    const struct export_data *data = graph->data;
    const struct method_totals *totals = &data->totals.methods[method];
    struct sink *out = graph->out;

    sink_printf(out, "  m%u [label=\"", method);
    dot_write_text(out, data->labels[method]);
    if (totals->compilations) {
        sink_text(out, "\\n");
        write_count(out, totals->estimate, (cost)totals->entries + totals->fragment_entries, " entries\\n");
        write_count(out, totals->estimate, totals->instructions, " instructions");
    }
    sink_text(out, callgraph_is_generated(data->profile, method) ? "\"];\n" : "\", shape=ellipse];\n");
}

/* Draws the ends of an arrow, unless the graph is full. `to` may be one past the last method, for none. */
static bool make_room(struct trace_graph *graph, uint32_t from, uint32_t to)
{
    uint32_t ends[] = {from, to < graph->data->profile->methods.count ? to : from};
    unsigned needed = (unsigned)!graph->drawn[from] + (ends[1] != from && !graph->drawn[ends[1]]);

    if (!graph->arrows_left || needed > graph->methods_left) {
        graph->left_out++;
        return false;
    }
    graph->arrows_left--;
    graph->methods_left -= needed;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (!graph->drawn[ends[i]])
            write_method(graph, ends[i]);
        graph->drawn[ends[i]] = true;
    }
    return true;
}

static void end_arrow(const struct trace_graph *graph, cost taken, const char *style)
{
    sink_printf(graph->out, "\", penwidth=%u%s];\n", 1 + (unsigned)(taken * 4 / graph->hottest), style);
}

/* As "type guard\na.lua:2\n", leaving out what is not known. */
static void write_cause(const struct table *exits, uint32_t row, struct sink *out)
{
    const char *reason = column_text(table_column(exits, "reason"), row);
    const char *source = column_text(table_column(exits, "source"), row), *slash = strrchr(source, '/');
    uint32_t line = (uint32_t)column_number(table_column(exits, "line"), row);

    dot_write_text(out, reason);
    sink_text(out, *reason ? "\\n " : "");
    if (line) {
        dot_write_text(out, slash ? slash + 1 : *source ? source : "line");
        sink_printf(out, ":%u\\n ", line);
    }
}

static void write_exit(struct trace_graph *graph, uint32_t row)
{
    const struct table *exits = &graph->exits;
    uint32_t from = exits->method_of[row], to = column_cell(table_column(exits, "target"), row);
    cost taken = column_number(exits->main, row);
    char share[NUMBER_TEXT_BYTES];

    if (!make_room(graph, from, to))
        return;
    if (to < graph->data->profile->methods.count)
        sink_printf(graph->out, "  m%u -> m%u [label=\" ", from, to);
    else
        sink_printf(graph->out, "  x%u [shape=point];\n  m%u -> x%u [label=\" ", row, from, row);
    write_cause(exits, row, graph->out);
    write_count(graph->out, column_number(exits->estimate, row), taken, "");
    sink_printf(graph->out, " (%s)",
                number_share(share, taken, column_number(table_column(exits, "reached"), row)));
    end_arrow(graph, taken, ", color=\"#c8474f\", style=dashed");
}

static void write_link(struct trace_graph *graph, uint32_t row)
{
    const struct table *links = &graph->links;
    uint32_t from = links->method_of[row], to = column_cell(table_column(links, "to"), row);

    if (!make_room(graph, from, to))
        return;
    sink_printf(graph->out, "  m%u -> m%u [label=\" ", from, to);
    write_count(graph->out, column_number(links->estimate, row), column_number(links->main, row), "");
    end_arrow(graph, column_number(links->main, row), "");
}

/* The count of the table's row at this place in its order, or 0 past the end. */
static cost taken_at(const struct table *table, uint32_t place)
{
    return place < table->order.count ? column_number(table->main, table->order.at[place]) : 0;
}

static void write_graph(struct trace_graph *graph)
{
    const struct profile *profile = graph->data->profile;
    struct sink *out = graph->out;

    sink_text(out, "digraph traces {\n  node [fontname=\"sans-serif\", shape=box];\n"
                   "  edge [fontname=\"sans-serif\", fontsize=10];\n");
    graph->hottest = MAX(taken_at(&graph->exits, 0), taken_at(&graph->links, 0));
    for (uint32_t exit = 0, link = 0; taken_at(&graph->exits, exit) || taken_at(&graph->links, link);) {
        if (taken_at(&graph->exits, exit) >= taken_at(&graph->links, link))
            write_exit(graph, graph->exits.order.at[exit++]);
        else
            write_link(graph, graph->links.order.at[link++]);
    }
    sink_text(out, "  graph [fontname=\"sans-serif\", labelloc=t, label=\"");
    dot_write_text(out, profile_text(profile, profile->program));
    sink_text(out, profile->flags & PROFILE_INCOMPLETE ? " (incomplete)" : "");
    sink_text(
        out,
        "\\nDashed: exits, with how often they were taken when reached. Solid: links from blocks' ends.");
    if (graph->left_out)
        sink_printf(out, "\\nLeft out: %u arrows that were taken less.", graph->left_out);
    sink_text(out, "\"];\n}\n");
}

/* Exits get arrows of their own, so this takes them out of the table of links. */
static void keep_links_from_ends(struct table *links)
{
    const struct column *by_exits = table_column(links, "by_exits");

    array_each (row, &links->order)
        column_add(links->main, *row, -column_number(by_exits, *row));
    table_sort(links, links->main);
}

bool traces_write(const struct export_data *data, uint64_t most, struct sink *out, struct error *error)
{
    struct trace_graph graph = {data, .out = out, .methods_left = most,
                                .arrows_left = most < NONE ? most * ARROWS_PER_METHOD : most};
    struct view view;

    if (!view_open(&view, data->profile, error))
        return false;
    view_exits(&view, &graph.exits);
    view_links(&view, &graph.links);
    keep_links_from_ends(&graph.links);
    graph.drawn = table_allocate(&graph.exits, data->profile->methods.count, sizeof *graph.drawn);

    bool done = table_check(&graph.exits, error) && table_check(&graph.links, error);

    if (done)
        write_graph(&graph);
    table_free(&graph.exits);
    table_free(&graph.links);
    view_close(&view);
    return done;
}
