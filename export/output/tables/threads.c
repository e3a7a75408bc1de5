/* The table with a row for each thread or context. */
#include "export/output/tables/view_parts.h"

static uint32_t block_of(const struct profile *profile, const struct profile_thread_count *per_thread)
{
    uint32_t index = per_thread->index;

    return per_thread->kind == COUNT_EXIT   ? profile->exits.at[index].block
           : per_thread->kind == COUNT_SITE ? profile->sites.at[index].block
           : per_thread->kind == COUNT_EDGE ? profile->edges.at[index].from
                                            : index;
}

static bool ran_an_estimate(const struct profile *profile, const struct profile_thread *thread)
{
    array_each (per_thread, &thread->counts)
        if (profile->shapes.at[profile->blocks.at[block_of(profile, per_thread)].shape].flags &
            SHAPE_ESTIMATE)
            return true;
    return thread->pooled;
}

/* A pooled thread's totals miss a call or a size that was described after the thread ended. */
static bool threads_add_up(const struct view *view)
{
    uint64_t instructions = 0, helper_calls = 0;

    array_each (thread, &view->profile->threads) {
        profile_count_add(&instructions, thread->instructions);
        profile_count_add(&helper_calls, thread->helper_calls);
    }
    return instructions == view->totals.all.instructions && helper_calls == view->totals.all.helper_calls;
}

static void add_estimates(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;
    bool extra_estimate = false,
         pooled_estimate = view->extra_count || profile->one_unit || !threads_add_up(view);

    for (uint32_t i = 0; i < view->extra_count; i++)
        extra_estimate |= view->extras[i].estimate;
    table_add_estimate(table, NULL, table->row_count);
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.at[i];

        table_mark_estimate(table, i, extra_estimate || (pooled_estimate && thread->pooled));
        table_mark_estimate(table, i, view->totals.all.estimate && ran_an_estimate(profile, thread));
    }
}

static void add_block_totals(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;
    struct column *block_runs = table_add_column(table, "block_runs", COLUMN_COUNT, 0);
    struct column *instructions = table_add_column(table, "instructions", COLUMN_COUNT, 0);
    struct column *helper_calls = table_add_column(table, "helper_calls", COLUMN_COUNT, 0);
    struct time_columns time = view_add_time(view, table);

    view_add_extras(view, table, EXTRA_THREADS);

    struct column *pooled = table_add_column(table, "pooled", COLUMN_NUMBER, COLUMN_DETAIL);

    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.at[i];

        column_add(block_runs, i, thread->block_runs);
        column_add(instructions, i,
                   view->totals.all.saturated && !thread->pooled ? totals_of_thread(profile, thread)
                                                                 : thread->instructions);
        column_add(helper_calls, i, thread->helper_calls);
        column_add(pooled, i, thread->pooled);
    }
    array_each (row, &profile->times)
        if (row->thread != NONE)
            time_columns_add(&time, row->thread, row->cpu_ns, row->samples);
    add_estimates(view, table);
    for (uint32_t i = 0; i < profile->threads.count; i++)
        table_mark_estimate(table, i, column_number(instructions, i) == COUNT_SATURATED);
    if (profile->one_unit)
        table_show_only(table, row, column_number(block_runs, row) || column_number(pooled, row));
    table_sort(table, helper_calls);
    table_sort(table, block_runs);
    table_sort(table, instructions);
}

static uint32_t thread_of(const struct profile_position *position)
{
    return position->thread;
}

void view_threads(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;

    table_init(table, profile->threads.count);

    struct column *name = table_add_column(table, "thread", COLUMN_TEXT, COLUMN_KEY);

    for (uint32_t i = 0; i < profile->threads.count; i++)
        column_set_text(name, i, profile_text(profile, profile->threads.at[i].name));
    table_sort_by_keys(table);
    view_add_stored(view, table, thread_of, NULL);
    if (profile_has_blocks(profile))
        add_block_totals(view, table);
}
