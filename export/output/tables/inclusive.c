/* The columns of inclusive costs, which come from the call graph. */
#include "export/output/tables/view_parts.h"

struct column *view_add_inclusive_column(const struct view *view, const struct callgraph *graph,
                                         uint32_t index, struct table *table)
{
    struct measure measure = profile_measure(view->profile, index);
    unsigned flags = COLUMN_OVERLAPS | (index ? 0 : COLUMN_WANTED);

    if (callgraph_is_estimate(graph, index))
        flags |= COLUMN_ESTIMATED;
    if (measure.kind == MEASURE_SAMPLED)
        flags |= COLUMN_SAMPLED | (measure.unit == UNIT_NANOSECONDS ? COLUMN_DURATION : COLUMN_MINOR);
    return table_add_column(table, table_keep(table, "%s_inclusive", measure.name), COLUMN_COUNT, flags);
}

/* A TSV has nowhere else to say which columns are estimates. */
void view_list_estimated_columns(struct table *table)
{
    const char *list = "";

    array_each (column, &table->columns)
        if ((*column)->flags & COLUMN_ESTIMATED && list)
            list = table_keep(table, "%s%s%s", list, *list ? " " : "", (*column)->name);
    if (list && *list)
        table_add_constant(table, "estimated_columns", COLUMN_DETAIL, list);
}

void view_add_inclusive(const struct view *view, const struct callgraph *graph, uint32_t measures,
                        struct table *table)
{
    for (uint32_t measure = 0; measure < measures; measure++) {
        const struct column *own = table_column(table, profile_measure(view->profile, measure).name);

        if (!own)
            continue;

        struct column *column = view_add_inclusive_column(view, graph, measure, table);

        if (!column)
            return;
        for (uint32_t method = 0; method < view->profile->methods.count; method++)
            column_add(column, method, callgraph_inclusive(graph, method)[measure]);
        for (uint32_t row = view->profile->methods.count; row < table->row_count; row++)
            /* This row is not a method, so it has no callees. */
            column_add(column, row, column_number(own, row));
        column->total = graph->total[measure];
    }
    view_list_estimated_columns(table);
    if (table->main && view->graph) {
        table->main->flags |= COLUMN_WANTED;
        table_sort(table, table_column(table, table_keep(table, "%s_inclusive", table->main->name)));
    }
}
