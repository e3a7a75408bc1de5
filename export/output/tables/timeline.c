/* The table with a row for each method in each interval. */
#include "export/output/tables/view_parts.h"

static int compare_ticks(const void *left, const void *right, void *context)
{
    const struct view *view = context;
    const struct profile_tick *a = &view->profile->ticks.at[*(const uint32_t *)left];
    const struct profile_tick *b = &view->profile->ticks.at[*(const uint32_t *)right];

    if (a->start_ms != b->start_ms)
        return COMPARE(a->start_ms, b->start_ms);
    if (a->end_ms != b->end_ms)
        return COMPARE(a->end_ms, b->end_ms);
    if (a->instructions != b->instructions)
        return COMPARE(b->instructions, a->instructions);
    return COMPARE(view->method_rank[view_method_or_none(view, a->method)],
                   view->method_rank[view_method_or_none(view, b->method)]);
}

void view_timeline(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;

    view_start(table, profile->ticks.count);

    struct column *start = table_add_column(table, "start_ms", COLUMN_NUMBER, COLUMN_WANTED);
    struct column *end = table_add_column(table, "end_ms", COLUMN_NUMBER, COLUMN_WANTED);
    struct column *name = view_add_method(view, table, &role_method, table->method_of);
    struct column *block_runs = table_add_column(table, "block_runs", COLUMN_COUNT, 0);
    struct column *instructions = table_add_column(table, "instructions", COLUMN_COUNT, 0);
    struct column *helper_calls = table_add_column(table, "helper_calls", COLUMN_COUNT, 0);

    view_add_method_estimate(view, table);
    if (table->out_of_memory)
        return;
    column_set_text(name, profile->methods.count, "(other)");
    for (uint32_t i = 0; i < profile->ticks.count; i++) {
        const struct profile_tick *tick = &profile->ticks.at[i];

        table->method_of[i] = view_method_or_none(view, tick->method);
        column_add(start, i, tick->start_ms);
        column_add(end, i, tick->end_ms);
        column_add(block_runs, i, tick->block_runs);
        column_add(instructions, i, tick->instructions);
        column_add(helper_calls, i, tick->helper_calls);
    }
    if (table->order.count)
        qsort_r(table->order.at, table->order.count, sizeof *table->order.at, compare_ticks, (void *)view);
    table->main = instructions;
}
