/* `iprof diff`: compares two profiles row by row, and can fail if a total grew by more than a limit. */
#include "export/command/cli/files/input.h"
#include "export/command/cli/files/output.h"
#include "export/command/cli/percent.h"
#include "export/command/cli/query/query.h"
#include "export/command/cli/terminal/summary.h"
#include "export/command/compare/gate.h"
#include "export/command/compare/markdown.h"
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

static const char *const side_names[SIDES] = {"old", "new"};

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

static struct launches launches_in(const struct comparison *comparison)
{
    return launches_of(&comparison->subjects[SIDE_OLD].profile, &comparison->subjects[SIDE_NEW].profile);
}

static struct growth growth_in(const struct comparison *comparison, const struct table tables[SIDES],
                               const char *column)
{
    return growth_of(tables, column, cli_value(comparison->query->arguments, "method"),
                     launches_in(comparison));
}

static const char *first_measure(const struct comparison *comparison)
{
    return profile_measure(&comparison->subjects[SIDE_OLD].profile, 0).name;
}

static struct growth growth_of_methods(struct comparison *comparison)
{
    struct table methods[SIDES];

    make_sides(comparison, BY_METHOD, methods);

    struct growth growth = growth_in(comparison, methods, first_measure(comparison));

    table_free(&methods[SIDE_OLD]);
    table_free(&methods[SIDE_NEW]);
    return growth;
}

/* Whatever the rows are, the total is of instructions, unless the options single out something else. */
static struct growth measure_growth(struct comparison *comparison)
{
    const struct query *query = comparison->query;

    if (cli_value(query->arguments, "column") ||
        (query->needs_graph && cli_value(query->arguments, "method")))
        return growth_in(comparison, comparison->tables, comparison->tables[SIDE_OLD].main->name);
    if (query->by == BY_METHOD || query->by == BY_THREAD)
        return growth_in(comparison, comparison->tables, first_measure(comparison));
    return growth_of_methods(comparison);
}

/* What --fail-above has found so far. Both are in memory. */
struct verdict {
    struct sink failures, objections;
};

static void object_to_runs(const struct subject *sides, struct verdict *verdict)
{
    for (int side = SIDE_OLD; side < SIDES; side++) {
        const char *objection = gate_objection(&sides[side].profile);

        if (objection)
            sink_printf(&verdict->objections, "%sthe %s profile %s", verdict->objections.size ? "; " : "",
                        side_names[side], objection);
    }
}

static void print_summary(const struct query *query, const char *summary, struct terminal *terminal)
{
    if (cli_value(query->arguments, "markdown")) {
        markdown_write_code(&terminal->out, summary);
        sink_text(&terminal->out, "\n\n");
    } else if (!query->tsv) {
        terminal_fit(terminal, summary, terminal->width ? terminal->width : terminal_text_width(summary));
        sink_char(&terminal->out, '\n');
    }
}

/* Says how a total changed, and judges it. */
static void check_growth(const struct comparison *comparison, struct growth growth, struct terminal *terminal,
                         struct verdict *verdict)
{
    const char *limit = percent_option(comparison->query->arguments, "fail-above");
    const struct profile *old = &comparison->subjects[SIDE_OLD].profile;
    struct sink summary = SINK_IN_MEMORY, *failures = &verdict->failures;

    growth_describe(&summary, &growth, old->one_unit ? unit_for_heading(old) : NULL);
    sink_char(&summary, '\0');
    cli_need(!summary.error);
    print_summary(comparison->query, summary.bytes, terminal);
    if (limit && growth.unknown)
        sink_printf(&verdict->objections, "%s%s", verdict->objections.size ? "; " : "", summary.bytes);
    else if (limit && growth_passes(&growth, limit))
        sink_printf(failures, "%s%s, which is above the limit of %.*s%%", failures->size ? "; " : "",
                    summary.bytes, (int)strcspn(limit, " %"), limit);
    sink_finish(&summary);
}

/* Returns the exit status. */
static int pronounce(struct verdict *verdict)
{
    int status = verdict->objections.size ? EXIT_BAD_INPUT
                 : verdict->failures.size ? EXIT_LIMIT_PASSED
                                          : EXIT_DONE;

    cli_need(!verdict->objections.error && !verdict->failures.error);
    if (status == EXIT_BAD_INPUT)
        cli_say("no verdict: %s", verdict->objections.bytes);
    else if (status == EXIT_LIMIT_PASSED)
        cli_say("%s", verdict->failures.bytes);
    sink_finish(&verdict->objections);
    sink_finish(&verdict->failures);
    return status;
}

/* ---- Output ---- */

static void print_titles(struct comparison *comparison, struct terminal *terminal)
{
    for (int side = SIDE_OLD; side < SIDES; side++) {
        const struct subject *subject = &comparison->subjects[side];
        const char *thread = cli_value(comparison->query->arguments, subject->thread_option);
        bool part = subject->threads || (subject->methods && comparison->query->narrows);
        char prefix[128];

        snprintf(prefix, sizeof prefix, "%s: %.64s%s", side_names[side],
                 thread ? thread
                 : part ? "part"
                        : "",
                 part ? " of " : "");
        summary_print_title(terminal, prefix, &subject->view);
    }
}

static void add_chart(struct folder *folder, struct table *diff, const char *file, const char *what,
                      uint32_t delta)
{
    uint32_t rows = diff->order.count;
    char title[256];

    /* The largest changes come first, so this leaves out the unchanged rows. */
    table_sort_by_size(diff, diff->columns.at[delta]);
    while (diff->order.count && !column_number(diff->main, diff->order.at[diff->order.count - 1]))
        diff->order.count--;
    snprintf(title, sizeof title, "Largest changes in %s", what);
    plot_changes(&folder->plot, &(struct chart){file, title, diff, diff->columns.at + delta, 1},
                 diff->columns.at[delta - SIDES]);
    diff->order.count = rows;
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
    diff_tables(&comparison.diff, &comparison.tables[SIDE_OLD], &comparison.tables[SIDE_NEW],
                launches_in(&comparison));
    query_check(&comparison.diff);
    query_arrange(query, &comparison.diff, table_column(&comparison.diff, "old"));
    return comparison;
}

static void print_changes(struct comparison *comparison, bool first, struct terminal *terminal)
{
    const struct query *query = comparison->query;
    struct table changes;

    if (query->tsv) {
        query_print(query, &comparison->diff, first, terminal);
        return;
    }
    diff_for_people(&changes, &comparison->diff);
    query_check(&changes);
    if (!changes.order.count)
        sink_text(&terminal->out, "No row changed.\n");
    else if (cli_value(query->arguments, "markdown"))
        markdown_write_table(&terminal->out, &changes, query->top);
    else
        query_print(query, &changes, first, terminal);
    table_free(&changes);
}

static void print_comparison(struct comparison *comparison, struct subjects *subjects, bool first,
                             struct terminal *terminal, struct verdict *verdict)
{
    const struct query *query = comparison->query;
    bool spans_units = subjects->units > 1 && comparison->subjects == subjects->whole;
    bool by_unit = spans_units && !cli_value(query->arguments, "column");

    sink_text(&terminal->out, first || query->tsv ? "" : "\n");
    if (!query->tsv && !cli_value(query->arguments, "markdown"))
        print_titles(comparison, terminal);
    if (!by_unit)
        check_growth(comparison, measure_growth(comparison), terminal, verdict);
    for (size_t i = 0; by_unit && i < subjects->units; i++) {
        struct comparison unit = {query, .subjects = &subjects->parts[i * SIDES]};

        check_growth(&unit, growth_of_methods(&unit), terminal, verdict);
    }
    print_changes(comparison, first, terminal);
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
    struct verdict verdict = {SINK_IN_MEMORY, SINK_IN_MEMORY};
    comparison_list comparisons = {0};
    struct query query;

    const char *limit = percent_option(arguments, "fail-above");

    query_open(&query, arguments);
    if (query.by == BY_TIMELINE)
        cli_die("timelines cannot be compared; choose other rows with --by");
    if (query.tsv && cli_value(arguments, "markdown"))
        cli_die("give either --tsv or --markdown");
    load(&query, subjects.whole);
    query_prepare(&query, &subjects);
    if (limit)
        object_to_runs(subjects.whole, &verdict);
    for (uint32_t i = 0; i < query_table_count(&query, &subjects); i++) {
        cli_need(array_push(&comparisons, compare(&query, query_sides(&query, &subjects, i))));
        print_comparison(&comparisons.at[i], &subjects, !i, &terminal, &verdict);
    }
    cli_finish(&terminal.out, "the diff");
    if (query.output)
        output_charts(&subjects.whole[SIDE_NEW].profile, query.output, fill_folder, &comparisons);
    comparisons_free(&comparisons);
    subjects_free(&subjects);
    query_close(&query);
    return pronounce(&verdict);
}

static const struct cli_option options[] = {
    {"fail-above", 0, "PERCENT", "exit with 1 if instructions per launch grew by more"},
    {"markdown", 0, NULL, "print a table to paste into a pull request"},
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
    .details =
        "share_change is 100 x (new share - old share) / old share; +++ is new and --- is gone.\n"
        "--fail-above gives no verdict, and exits with 2, on a run that is incomplete or ended abnormally.\n"
        "With --old-thread and --new-thread, one PROFILE serves for both sides.\n" QUERY_DETAILS,
    .options = options,
    .run = run,
};
