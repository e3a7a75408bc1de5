/* The columns of inclusive costs, which come from the call graph. */
#include "export/output/tables/view_parts.h"

struct inclusive_columns view_add_inclusive_columns(const struct view *view, const struct callgraph *graph,
                                                    uint32_t index, struct table *table)
{
    struct measure measure = profile_measure(view->profile, index);
    struct inclusive_columns columns = {.total = graph->total[index]};
    unsigned flags = COLUMN_OVERLAPS;

    if (callgraph_is_estimate(graph, index))
        flags |= COLUMN_ESTIMATED;
    if (measure.kind == MEASURE_SAMPLED)
        flags |= COLUMN_SAMPLED | (measure.unit == UNIT_NANOSECONDS ? COLUMN_DURATION : COLUMN_MINOR);
    columns.figure = table_add_column(table, table_keep(table, "%s_inclusive", measure.name), COLUMN_COUNT,
                                      flags | (index ? 0 : COLUMN_WANTED));
    if (!view->graph) /* A run's own folder has only exact figures. */
        return columns;
    columns.low = table_add_column(table, table_keep(table, "%s_inclusive_low", measure.name), COLUMN_COUNT,
                                   flags | COLUMN_DETAIL);
    columns.high = table_add_column(table, table_keep(table, "%s_inclusive_high", measure.name), COLUMN_COUNT,
                                    flags | COLUMN_DETAIL);
    if (columns.figure) {
        columns.figure->low = columns.low;
        columns.figure->high = columns.high;
    }
    return columns;
}

static void set_cell(struct column *column, uint32_t row, cost value, cost total)
{
    column_add(column, row, value);
    if (column)
        column->total = total;
}

void inclusive_columns_set(const struct inclusive_columns *columns, uint32_t row, struct bounds bounds)
{
    bool close = bounds_are_close(bounds, columns->total);

    set_cell(columns->figure, row, close ? bounds.low : MAX(bounds.low, 0), columns->total);
    set_cell(columns->low, row, bounds.low, columns->total);
    set_cell(columns->high, row, bounds.high, columns->total);
    if (!close)
        column_set_mark(columns->figure, row, MARK_RANGE);
    else if (bounds.low != bounds.high && columns->figure)
        columns->figure->flags |= COLUMN_ESTIMATED;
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

        struct inclusive_columns columns = view_add_inclusive_columns(view, graph, measure, table);

        for (uint32_t row = 0; row < table->row_count; row++) {
            /* A row that is not a method has no callees. */
            struct bounds alone = {column_number(own, row), column_number(own, row)};

            inclusive_columns_set(&columns, row,
                                  row < graph->methods ? callgraph_bounds(graph, row, measure) : alone);
        }
    }
    view_list_estimated_columns(table);
    if (table->main && view->graph) {
        table->main->flags |= COLUMN_WANTED;
        table_sort(table, table_column(table, table_keep(table, "%s_inclusive", table->main->name)));
    }
}
