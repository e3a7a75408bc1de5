/* `iprof diff`: compares two profiles row by row, and can fail if a total grew by more than a limit. */
#include "export/command/compare/diff.h"

#include "export/command/cli/files/input.h"
#include "export/command/cli/files/output.h"
#include "export/command/cli/percent.h"
#include "export/command/cli/query/query.h"
#include "export/command/cli/terminal/summary.h"
#include "export/profile/merge/merge.h"
#include "export/profile/model/unit.h"

#include <stdio.h>
#include <unistd.h>

/* One table of differences: of one unit, or of rows that have no instructions. */
struct comparison {
    const struct query *query;
    struct subject *subjects; /* One for each side. */
    struct table tables[SIDES], diff;
};

typedef ARRAY(struct comparison) comparison_list;

/* ---- The two sides ---- */

static bool is_empty(const struct profile *profile)
{
    return !profile->methods.count && profile_has_blocks(profile);
}

static uint32_t count_units(const struct profile *first, const struct profile *second)
{
    unit_list units = {0};

    cli_need(units_gather(&units, first) && units_gather(&units, second));

    uint32_t count = units.count;

    array_free(&units);
    return count;
}

static void check_units(const struct profile *old, const struct profile *new)
{
    uint32_t old_units = count_units(old, old), new_units = count_units(new, new);
    bool share_none = old_units && new_units && count_units(old, new) == old_units + new_units;

    if ((share_none || profile_has_blocks(old) != profile_has_blocks(new)) && !is_empty(old) &&
        !is_empty(new))
        cli_die("the profiles count different things, '%s' and '%s'; compare runs that share a unit",
                unit_for_message(old), unit_for_message(new));
}

static void load_two_threads(const struct query *query, struct subject *subjects)
{
    struct profile *old = &subjects[SIDE_OLD].profile;
    struct error error;

    input_load(old, query->arguments->operands, query->arguments->operand_count, query->skip_bad);
    input_warn(old);
    if (!profile_merge(&subjects[SIDE_NEW].profile, old, &error))
        cli_die("%s", error.text);
}

static void load(const struct query *query, struct subject *subjects)
{
    const struct cli_arguments *arguments = query->arguments;

    subjects[SIDE_OLD].thread_option = "old-thread";
    subjects[SIDE_NEW].thread_option = "new-thread";
    if (arguments->operand_count < SIDES && cli_value(arguments, "old-thread") &&
        cli_value(arguments, "new-thread")) {
        load_two_threads(query, subjects);
        return;
    }
    if (arguments->operand_count != SIDES)
        cli_die("diff takes two profiles, OLD and NEW, or one with --old-thread and --new-thread");
    for (int side = SIDE_OLD; side < SIDES; side++) {
        input_load(&subjects[side].profile, arguments->operands + side, 1, query->skip_bad);
        input_warn(&subjects[side].profile);
    }
    check_units(&subjects[SIDE_OLD].profile, &subjects[SIDE_NEW].profile);
}

/* Makes the same column the main one on both sides: the one named, or else the old side's. */
static void make_sides(struct comparison *comparison, enum rows by, struct table tables[SIDES])
{
    const char *name = cli_value(comparison->query->arguments, "column");

    for (int side = SIDE_OLD; side < SIDES; side++) {
        query_table(comparison->query, &comparison->subjects[side], by, &tables[side]);
        if (!name)
            name = tables[side].main->name;
        if (!table_column(&tables[side], name) && side == SIDE_NEW)
            cli_die("the new profile has no column '%s'; choose one that both have with --column", name);
        tables[side].main = query_column(&tables[side], "--column", name);
        if (tables[side].main->type != COLUMN_COUNT)
            cli_die("--column takes a column of counts, which '%s' is not", name);
    }
}

/* ---- The limit that --fail-above sets ---- */

struct growth {
    const char *what;
    cost totals[SIDES];
    bool estimate;
};

static struct growth growth_of(const struct table tables[SIDES], const char *name)
{
    struct growth growth = {name, {0}, false};

    for (int side = SIDE_OLD; side < SIDES; side++) {
        const struct table *table = &tables[side];
        const struct column *column = table_column(table, name);

        growth.totals[side] =
            column->flags & COLUMN_OVERLAPS && column->total ? column->total : table_sum(table, column);
        growth.estimate |= column->flags & COLUMN_SAMPLED || table_sum(table, table->estimate);
    }
    return growth;
}

static struct growth growth_of_methods(struct comparison *comparison)
{
    struct table methods[SIDES];

    make_sides(comparison, BY_METHOD, methods);

    struct growth growth =
        growth_of(methods, profile_measure(&comparison->subjects[SIDE_OLD].profile, 0).name);

    table_free(&methods[SIDE_OLD]);
    table_free(&methods[SIDE_NEW]);
    return growth;
}

/* Whatever the rows are, the total is of instructions, unless --column names something else. */
static struct growth measure_growth(struct comparison *comparison)
{
    if (cli_value(comparison->query->arguments, "column"))
        return growth_of(comparison->tables, comparison->tables[SIDE_OLD].main->name);
    if (comparison->query->by == BY_METHOD || comparison->query->by == BY_THREAD)
        return growth_of(comparison->tables,
                         profile_measure(&comparison->subjects[SIDE_OLD].profile, 0).name);
    return growth_of_methods(comparison);
}

static void describe_growth(struct sink *out, const struct growth *growth, const struct profile *profile)
{
    char old[NUMBER_TEXT_BYTES], new[NUMBER_TEXT_BYTES];
    cost change = growth->totals[SIDE_NEW] - growth->totals[SIDE_OLD];

    sink_printf(out, "%s", growth->what);
    if (profile->one_unit)
        sink_printf(out, " (%s)", unit_for_heading(profile));
    sink_printf(out, " went from %s to %s", number_count(old, growth->totals[SIDE_OLD]),
                number_count(new, growth->totals[SIDE_NEW]));
    if (growth->totals[SIDE_OLD] > 0)
        sink_printf(out, " (%+.2f%%)", 100 * (double)change / (double)growth->totals[SIDE_OLD]);
    if (growth->estimate)
        sink_printf(out, ", by estimate");
    cli_need(!out->error);
}

static bool passes_limit(const struct growth *growth, const char *limit)
{
    return percent_compare(growth->totals[SIDE_NEW] - growth->totals[SIDE_OLD], growth->totals[SIDE_OLD],
                           limit) > 0;
}

/* Says how a total changed, unless `terminal` is NULL. If it passed the limit, adds that to `failures`. */
static void check_growth(const struct comparison *comparison, struct growth growth, struct terminal *terminal,
                         struct sink *failures)
{
    const char *limit = percent_option(comparison->query->arguments, "fail-above");
    bool failed = limit && passes_limit(&growth, limit);
    struct sink summary = SINK_IN_MEMORY;

    describe_growth(&summary, &growth, &comparison->subjects[SIDE_OLD].profile);
    if (terminal) {
        terminal_fit(terminal, summary.bytes,
                     terminal->width ? terminal->width : terminal_text_width(summary.bytes));
        sink_char(&terminal->out, '\n');
    }
    if (failed)
        sink_printf(failures, "%s%s, which is above the limit of %.*s%%", failures->size ? "; " : "",
                    summary.bytes, (int)strcspn(limit, " %"), limit);
    sink_finish(&summary);
}

/* ---- Output ---- */

static void print_titles(struct comparison *comparison, struct terminal *terminal)
{
    for (int side = SIDE_OLD; side < SIDES; side++) {
        const struct subject *subject = &comparison->subjects[side];
        const char *thread = cli_value(comparison->query->arguments, subject->thread_option);
        bool part = subject->threads || (subject->methods && comparison->query->narrows);
        char prefix[128];

        snprintf(prefix, sizeof prefix, "%s: %.64s%s", side == SIDE_OLD ? "old" : "new",
                 thread ? thread
                 : part ? "part"
                        : "",
                 part ? " of " : "");
        summary_print_title(terminal, prefix, &subject->view);
    }
}

static void add_chart(struct folder *folder, const struct table *diff, const char *file, const char *what,
                      uint32_t delta)
{
    char title[256];

    snprintf(title, sizeof title, "Largest changes in %s", what);
    plot_bars(&folder->plot, &(struct chart){file, title, diff, diff->columns.at + delta - SIDES, SIDES});
}

/* Each delta column follows its old and new columns. */
static void add_charts(struct folder *folder, struct comparison *comparison)
{
    struct table *diff = &comparison->diff;
    struct column *main = diff->main;

    for (uint32_t i = 0; i < diff->columns.count; i++) {
        struct column *column = diff->columns.at[i];

        if (column == main) {
            add_chart(folder, diff, "diff", comparison->tables[SIDE_NEW].main->name, i);
        } else if (column->flags & COLUMN_CHANGE && column->type == COLUMN_COUNT) {
            const char *what =
                table_keep(diff, "%.*s", (int)(strlen(column->name) - strlen("_delta")), column->name);
            const char *file = table_keep(diff, "diff-%s", what ? what : "");

            table_sort_by_size(diff, column);
            if (what && file)
                add_chart(folder, diff, file, what, i);
        }
    }
}

static void fill_folder(struct folder *folder, void *context)
{
    comparison_list *comparisons = context;

    for (uint32_t i = 0; i < comparisons->count; i++) {
        struct comparison *comparison = &comparisons->at[i];

        folder_begin_unit(folder, &comparison->subjects[SIDE_NEW].profile, i);
        folder->plot.incomplete |= comparison->subjects[SIDE_OLD].profile.flags & PROFILE_INCOMPLETE;
        if (folder_add_table(folder, "diff.tsv", &comparison->diff))
            add_charts(folder, comparison);
    }
}

/* ---- The command ---- */

static struct comparison compare(const struct query *query, struct subject *sides)
{
    struct comparison comparison = {query, .subjects = sides};

    make_sides(&comparison, query->by, comparison.tables);
    diff_tables(&comparison.diff, &comparison.tables[SIDE_OLD], &comparison.tables[SIDE_NEW]);
    query_check(&comparison.diff);
    query_arrange(query, &comparison.diff, comparison.tables[SIDE_OLD].main);
    return comparison;
}

static void print_comparison(struct comparison *comparison, struct subjects *subjects, bool first,
                             struct terminal *terminal, struct sink *failures)
{
    const struct query *query = comparison->query;
    bool spans_units = subjects->units > 1 && comparison->subjects == subjects->whole;
    bool by_unit = spans_units && !cli_value(query->arguments, "column");
    struct terminal *titles = query->tsv ? NULL : terminal;

    if (titles) {
        sink_text(&terminal->out, first ? "" : "\n");
        print_titles(comparison, terminal);
    }
    if (!by_unit)
        check_growth(comparison, measure_growth(comparison), titles, failures);
    for (size_t i = 0; by_unit && i < subjects->units; i++) {
        struct comparison unit = {query, .subjects = &subjects->parts[i * SIDES]};

        check_growth(&unit, growth_of_methods(&unit), titles, failures);
    }
    query_print(query, &comparison->diff, first, terminal);
}

static void comparisons_free(comparison_list *comparisons)
{
    array_each (comparison, comparisons) {
        table_free(&comparison->diff);
        table_free(&comparison->tables[SIDE_OLD]);
        table_free(&comparison->tables[SIDE_NEW]);
    }
    array_free(comparisons);
}

static int run(const struct cli_arguments *arguments)
{
    struct terminal terminal = terminal_open(STDOUT_FILENO);
    struct subjects subjects = {.sides = SIDES};
    struct sink failures = SINK_IN_MEMORY;
    comparison_list comparisons = {0};
    struct query query;

    percent_option(arguments, "fail-above"); /* A bad limit is refused before the work begins. */
    query_open(&query, arguments);
    if (query.by == BY_TIMELINE)
        cli_die("timelines cannot be compared; choose other rows with --by");
    load(&query, subjects.whole);
    query_prepare(&query, &subjects);
    for (uint32_t i = 0; i < query_table_count(&query, &subjects); i++) {
        cli_need(array_push(&comparisons, compare(&query, query_sides(&query, &subjects, i))));
        print_comparison(&comparisons.at[i], &subjects, !i, &terminal, &failures);
    }
    cli_finish(&terminal.out, "the diff");
    if (query.output)
        output_charts(&subjects.whole[SIDE_NEW].profile, query.output, fill_folder, &comparisons);
    cli_need(!failures.error);

    bool failed = failures.size;

    if (failed)
        cli_say("%s", failures.bytes);
    sink_finish(&failures);
    comparisons_free(&comparisons);
    subjects_free(&subjects);
    query_close(&query);
    return failed ? EXIT_LIMIT_PASSED : EXIT_DONE;
}

static const struct cli_option options[] = {
    {"fail-above", 0, "PERCENT", "exit with 1 if total instructions grew by more"},
    {"column", 0, "COLUMN", "compare, and gate on, this column of the report"},
    {"old-thread", 0, "NAME", "count only this thread on the old side"},
    {"new-thread", 0, "NAME", "count only this thread on the new side"},
    QUERY_OPTIONS,
    {0},
};

const struct cli_command command_diff = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "Compare two profiles, or two threads of one",
    .details = "diff_percent is 100 x (new share - old share) / old share; +++ is new and --- is gone.\n"
               "With --old-thread and --new-thread, one PROFILE serves for both sides.\n" QUERY_DETAILS,
    .options = options,
    .run = run,
};
