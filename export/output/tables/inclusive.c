/* The columns and tables that come from the call graph. */
#include "export/output/tables/view_parts.h"

static struct column *add_measure(const struct view *view, const struct callgraph *graph, uint32_t measure,
                                  struct table *table)
{
    bool native = !view->profile->events.count;
    unsigned flags = COLUMN_OVERLAPS | (measure ? 0 : COLUMN_WANTED);

    flags |= callgraph_is_estimate(graph, measure) ? COLUMN_ESTIMATED : 0;
    flags |= native && measure == MEASURE_CPU_NS ? COLUMN_SAMPLED | COLUMN_DURATION : 0;
    flags |= native && measure == MEASURE_SAMPLES ? COLUMN_SAMPLED | COLUMN_MINOR : 0;
    return table_add_column(table,
                            table_keep(table, "%s_inclusive", callgraph_measure_name(view->profile, measure)),
                            COLUMN_COUNT, flags);
}

/* A TSV has nowhere else to say which columns are estimates. */
static void list_estimates(struct table *table)
{
    const char *list = "";
    uint32_t *all_one_group = NULL;

    array_each (column, &table->columns)
        if ((*column)->flags & COLUMN_ESTIMATED && list)
            list = table_keep(table, "%s%s%s", list, *list ? " " : "", (*column)->name);
    if (list && *list)
        all_one_group = table_allocate(table, table->row_count, sizeof *all_one_group);
    if (all_one_group)
        column_set_text(
            table_add_grouped(table, "estimated_columns", COLUMN_TEXT, COLUMN_DETAIL, all_one_group, 1), 0,
            list);
}

void view_add_inclusive(const struct view *view, const struct callgraph *graph, uint32_t measures,
                        struct table *table)
{
    for (uint32_t measure = 0; measure < measures; measure++) {
        const struct column *own = table_column(table, callgraph_measure_name(view->profile, measure));

        if (!own)
            continue;

        struct column *column = add_measure(view, graph, measure, table);

        if (!column)
            return;
        for (uint32_t method = 0; method < view->profile->methods.count; method++)
            column_add(column, method, callgraph_inclusive(graph, method)[measure]);
        for (uint32_t row = view->profile->methods.count; row < table->row_count; row++)
            column_add(column, row, column_number(own, row)); /* It is no method's, so it calls nothing. */
        column->total = graph->total[measure];
    }
    list_estimates(table);
    if (table->main && view->graph) {
        table->main->flags |= COLUMN_WANTED;
        table_sort(table, table_column(table, table_keep(table, "%s_inclusive", table->main->name)));
    }
}

static bool has_measure(const struct profile *profile, uint32_t measure)
{
    return profile->events.count || measure < MEASURE_CPU_NS || profile->flags & PROFILE_TIMED;
}

/* `arcs` is a span of `indexes`, or of the arcs themselves if that is NULL. */
static void view_arcs(const struct view *view, const struct callgraph *graph, struct span arcs,
                      const uint32_t *indexes, struct table *table)
{
    uint32_t *arc_of =
        view_start(table, arcs.count) ? table_allocate(table, arcs.count, sizeof *arc_of) : NULL;

    view_add_method(view, table, &role_method, table->method_of);

    struct column *calls = table_add_column(table, "calls", COLUMN_COUNT, COLUMN_WANTED), *first = NULL;

    if (!view->profile->events.count)
        table_add_estimate(table, NULL, arcs.count);
    for (uint32_t row = 0; arc_of && row < arcs.count; row++) {
        const struct arc *arc =
            &graph->arcs.at[arc_of[row] = indexes ? indexes[arcs.first + row] : arcs.first + row];

        table->method_of[row] = indexes ? arc->caller : arc->callee;
        column_add(calls, row, arc->calls);
        table_mark_estimate(table, row, view->totals.methods[arc->caller].estimate);
    }
    for (uint32_t measure = 0; arc_of && measure < graph->measures; measure++) {
        struct column *column =
            has_measure(view->profile, measure) ? add_measure(view, graph, measure, table) : NULL;

        for (uint32_t row = 0; column && row < arcs.count; row++)
            column_add(column, row, callgraph_arc_cost(graph, arc_of[row])[measure]);
        if (column)
            column->total = graph->total[measure];
        first = first ? first : column;
    }
    list_estimates(table);
    table_sort_by_keys(table);
    table_sort(table, calls);
    if (table_sum(table, first)) /* A helper has no instructions. */
        table_sort(table, first);
    else if (first)
        first->flags &= ~(unsigned)COLUMN_WANTED;
}

void view_callers(const struct view *view, uint32_t method, struct table *table)
{
    view_arcs(view, view->graph, view->graph->nodes[method].callers, view->graph->by_callee, table);
}

void view_callees(const struct view *view, uint32_t method, struct table *table)
{
    view_arcs(view, view->graph, view->graph->nodes[method].callees, NULL, table);
}
