/* The tables for `iprof report --callers` and `--callees`. */
#include "export/command/analysis/views.h"
#include "export/output/tables/view_parts.h"

/* `arcs` is a span of `indexes`, or of the arcs themselves if that is NULL. */
static void view_arcs(const struct view *view, const struct callgraph *graph, struct span arcs,
                      const uint32_t *indexes, struct table *table)
{
    uint32_t *arc_of =
        view_start(table, arcs.count) ? table_allocate(table, arcs.count, sizeof *arc_of) : NULL;

    view_add_method(view, table, &role_method, table->method_of);

    struct column *calls = table_add_column(table, "calls", COLUMN_COUNT, COLUMN_WANTED), *first = NULL;

    view_add_estimate(view, table, NULL, arcs.count);
    for (uint32_t row = 0; arc_of && row < arcs.count; row++) {
        const struct callgraph_arc *arc =
            &graph->arcs.at[arc_of[row] = indexes ? indexes[arcs.first + row] : arcs.first + row];

        table->method_of[row] = indexes ? arc->caller : arc->callee;
        column_add(calls, row, arc->calls);
        table_mark_estimate(table, row, view->totals.methods[arc->caller].estimate);
    }
    for (uint32_t measure = 0; arc_of && measure < profile_collected_measures(view->profile); measure++) {
        struct inclusive_columns columns = view_add_inclusive_columns(view, graph, measure, table);

        for (uint32_t row = 0; row < arcs.count; row++)
            inclusive_columns_set(&columns, row, callgraph_arc_bounds(graph, arc_of[row], measure));
        first = first ? first : columns.figure;
    }
    view_list_estimated_columns(table);
    table_sort_by_keys(table);
    table_sort(table, calls);
    if (table_sum(table, first)) /* A helper has no instructions. */
        table_sort(table, first);
    else if (first && !table_sum(table, first->high))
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
