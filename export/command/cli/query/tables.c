/* The table that a query asks for. */
#include "export/command/cli/percent.h"
#include "export/command/cli/query/query.h"
#include "export/output/tsv.h"
#include "export/profile/emulated/emulated.h"

/* ---- Making a table ---- */

void query_check(const struct table *table)
{
    struct error error;

    if (!table_check(table, &error))
        cli_die("%s", error.text);
}

static void check_filter_names(const struct query *query, const struct table *table)
{
    array_each (filter, &query->filters.list) {
        int uses = 0;

        array_each (column, &table->columns)
            uses += strcasecmp((*column)->name, filter->name) == 0;
        if (uses > 1)
            cli_die("the table already has a column '%s'; give the counter another name", filter->name);
    }
}

static void make_mix(const struct query *query, struct subject *subject, enum rows by, struct table *table)
{
    const struct view *view = &subject->view;
    bool declared =
        by == BY_OPCODE && (subject->profile.declared_opcodes.count || !subject->profile.codes.count);

    if (declared && query->per_method)
        view_opcodes_per_method(view, table);
    else if (declared)
        view_opcodes(view, table);
    else if (by == BY_CLASS && query->per_method)
        view_classes_per_method(view, subject_mix(subject), false, table);
    else if (by == BY_CLASS)
        view_classes(subject_mix(subject), table);
    else if (query->per_method)
        view_mnemonics_per_method(view, subject_mix(subject), row_names[by], table);
    else
        view_mnemonics(subject_mix(subject), row_names[by], table);
}

static void narrow_threads(const struct subject *subject, struct table *table)
{
    for (uint32_t i = 0; subject->methods && i < subject->profile.threads.count; i++)
        table_mark_estimate(table, i, subject->profile.threads.at[i].pooled);
    if (subject->threads)
        table_show_only(table, row, subject->threads[row]);
}

void query_table(const struct query *query, struct subject *subject, enum rows by, struct table *table)
{
    static void (*const makers[])(const struct view *, struct table *) = {
        [BY_METHOD] = view_methods, [BY_BLOCK] = view_blocks,      [BY_HELPER] = view_helpers,
        [BY_THREAD] = view_threads, [BY_EDGE] = view_edges,        [BY_CALL] = view_calls,
        [BY_TIME] = view_time,      [BY_TIMELINE] = view_timeline, [BY_EXIT] = view_exits,
        [BY_REASON] = view_reasons, [BY_LINK] = view_links,        [BY_STAT] = view_stats,
        [BY_LINE] = view_lines,     [BY_FILE] = view_files,        [BY_FUNCTION] = view_functions,
        [BY_TIER] = view_tiers,     [BY_MODULE] = view_modules,
    };

    if (by == BY_TIME && !(subject->profile.flags & PROFILE_TIMED))
        cli_die("this profile has no time samples; %s", profile_is_emulated(&subject->profile)
                                                            ? "an emulated program has none"
                                                            : "launch the VM with IPROF_TIME=1");
    if (rows_are_a_mix(by))
        make_mix(query, subject, by, table);
    else
        makers[by](&subject->view, table);
    view_add_unit(&subject->view, table);
    query_check(table);
    check_filter_names(query, table);
    view_hide_unchosen(&subject->view, table);
    if (by == BY_THREAD)
        narrow_threads(subject, table);
}

/* ---- Showing it ---- */

struct column *query_column(const struct table *table, const char *option, const char *name)
{
    struct column *column = *name ? table_column(table, name) : NULL;
    ARRAY(const char *) names = {0};

    if (column)
        return column;
    array_each (each, &table->columns)
        if (!((*each)->flags & COLUMN_HIDDEN))
            cli_need(array_push(&names, (*each)->name));
    cli_need(array_push(&names, NULL));
    cli_choice(option, name, names.at);
    cli_exit(EXIT_BAD_INPUT);
}

void query_arrange(const struct query *query, struct table *table, const struct column *whole)
{
    const char *name = cli_value(query->arguments, "sort");
    struct column *column = name ? query_column(table, "--sort", name) : NULL, *main = table->main;

    table_sort(table, column);
    if (column && !(column->flags & (COLUMN_KEY | COLUMN_QUALIFIER)))
        column->flags = (column->flags & ~(unsigned)COLUMN_DETAIL) | COLUMN_WANTED;
    if (whole)
        table->main = main;
    if (query->threshold) {
        cost total = (whole ? whole : table->main)->total;

        table_show_only(
            table, row,
            percent_compare(cost_magnitude(column_number(table->main, row)), total, query->threshold) >= 0);
    }
    query_check(table);
}

void query_print(const struct query *query, struct table *table, bool first, struct terminal *terminal)
{
    uint32_t count = table->order.count;

    if (!query->tsv) {
        terminal_table(terminal, table, query->top);
        return;
    }
    table->order.count = MIN(count, query->top);
    tsv_write(table, first, &terminal->out);
    table->order.count = count;
}
