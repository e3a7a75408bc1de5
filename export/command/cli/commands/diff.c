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

struct comparison {
    struct query query;
    struct subject subjects[SIDES];
    struct table tables[SIDES], diff;
};

/* ---- The two sides ---- */

static bool is_empty(const struct profile *profile)
{
    return !profile->methods.count && profile_has_blocks(profile);
}

static void check_units(const struct profile *old, const struct profile *new)
{
    const char *old_unit = unit_for_message(old, "no unit"), *new_unit = unit_for_message(new, "no unit");

    if (strcmp(old_unit, new_unit) != 0 && !is_empty(old) && !is_empty(new))
        cli_die("the profiles count different things, '%s' and '%s'; compare runs that share a unit",
                old_unit, new_unit);
}

static void load_two_threads(struct comparison *comparison)
{
    const struct cli_arguments *arguments = comparison->query.arguments;
    struct profile *old = &comparison->subjects[SIDE_OLD].profile;
    struct error error;

    input_load(old, arguments->operands, arguments->operand_count, comparison->query.skip_bad);
    input_warn(old);
    if (!profile_merge(&comparison->subjects[SIDE_NEW].profile, old, &error))
        cli_die("%s", error.text);
}

static void load(struct comparison *comparison)
{
    const struct cli_arguments *arguments = comparison->query.arguments;
    struct subject *subjects = comparison->subjects;

    subjects[SIDE_OLD].thread_option = "old-thread";
    subjects[SIDE_NEW].thread_option = "new-thread";
    if (arguments->operand_count < SIDES && cli_value(arguments, "old-thread") &&
        cli_value(arguments, "new-thread")) {
        load_two_threads(comparison);
        return;
    }
    if (arguments->operand_count != SIDES)
        cli_die("diff takes two profiles, OLD and NEW, or one with --old-thread and --new-thread");
    for (int side = SIDE_OLD; side < SIDES; side++) {
        input_load(&subjects[side].profile, arguments->operands + side, 1, comparison->query.skip_bad);
        input_warn(&subjects[side].profile);
    }
    check_units(&subjects[SIDE_OLD].profile, &subjects[SIDE_NEW].profile);
}

/* Makes the same column the main one on both sides: the one named, or else the old side's. */
static void make_sides(struct comparison *comparison, enum rows by, struct table tables[SIDES])
{
    const char *name = cli_value(comparison->query.arguments, "column");

    for (int side = SIDE_OLD; side < SIDES; side++) {
        query_table(&comparison->query, &comparison->subjects[side], by, &tables[side]);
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

        growth.totals[side] = column->flags & COLUMN_OVERLAPS ? column->total : table_sum(table, column);
        growth.estimate |= column->flags & COLUMN_SAMPLED || table_sum(table, table->estimate);
    }
    return growth;
}

/* Whatever the rows are, the total is of instructions, unless --column names something else. */
static struct growth measure_growth(struct comparison *comparison)
{
    const struct profile *old = &comparison->subjects[SIDE_OLD].profile;
    const char *name = profile_measure(old, 0).name;
    struct table methods[SIDES];

    if (cli_value(comparison->query.arguments, "column"))
        return growth_of(comparison->tables, comparison->tables[SIDE_OLD].main->name);
    if (comparison->query.by == BY_METHOD || comparison->query.by == BY_THREAD)
        return growth_of(comparison->tables, name);
    make_sides(comparison, BY_METHOD, methods);

    struct growth growth = growth_of(methods, name);

    table_free(&methods[SIDE_OLD]);
    table_free(&methods[SIDE_NEW]);
    return growth;
}

static void describe_growth(struct sink *out, const struct growth *growth)
{
    char old[NUMBER_TEXT_BYTES], new[NUMBER_TEXT_BYTES];
    cost change = growth->totals[SIDE_NEW] - growth->totals[SIDE_OLD];

    sink_printf(out, "%s went from %s to %s", growth->what, number_count(old, growth->totals[SIDE_OLD]),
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

/* ---- Output ---- */

static void print_titles(struct comparison *comparison, const char *growth, struct terminal *terminal)
{
    for (int side = SIDE_OLD; side < SIDES; side++) {
        const struct subject *subject = &comparison->subjects[side];
        const char *thread = cli_value(comparison->query.arguments, subject->thread_option);
        bool part = subject->threads || (subject->methods && comparison->query.narrows);
        char prefix[128];

        snprintf(prefix, sizeof prefix, "%s: %.64s%s", side == SIDE_OLD ? "old" : "new",
                 thread ? thread
                 : part ? "part"
                        : "",
                 part ? " of " : "");
        summary_print_title(terminal, prefix, &subject->view);
    }
    terminal_fit(terminal, growth, terminal->width ? terminal->width : terminal_text_width(growth));
    sink_char(&terminal->out, '\n');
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
    struct comparison *comparison = context;

    folder->plot.incomplete |= comparison->subjects[SIDE_OLD].profile.flags & PROFILE_INCOMPLETE;
    if (folder_add_table(folder, "diff.tsv", &comparison->diff))
        add_charts(folder, comparison);
}

/* ---- The command ---- */

static void compare(struct comparison *comparison)
{
    if (comparison->query.by == BY_TIMELINE)
        cli_die("timelines cannot be compared; choose other rows with --by");
    load(comparison);
    query_prepare(&comparison->query, comparison->subjects, SIDES);
    make_sides(comparison, comparison->query.by, comparison->tables);
    diff_tables(&comparison->diff, &comparison->tables[SIDE_OLD], &comparison->tables[SIDE_NEW]);
    query_check(&comparison->diff);
    query_arrange(&comparison->query, &comparison->diff, comparison->tables[SIDE_OLD].main);
}

static void comparison_free(struct comparison *comparison)
{
    table_free(&comparison->diff);
    for (int side = SIDE_OLD; side < SIDES; side++) {
        table_free(&comparison->tables[side]);
        subject_free(&comparison->subjects[side]);
    }
    query_close(&comparison->query);
}

static int run(const struct cli_arguments *arguments)
{
    const char *limit = percent_option(arguments, "fail-above");
    struct terminal terminal = terminal_open(STDOUT_FILENO);
    struct comparison comparison = {0};
    struct sink summary = SINK_IN_MEMORY;

    query_open(&comparison.query, arguments);
    compare(&comparison);

    struct growth growth = measure_growth(&comparison);
    bool failed = limit && passes_limit(&growth, limit);

    describe_growth(&summary, &growth);
    if (!comparison.query.tsv)
        print_titles(&comparison, summary.bytes, &terminal);
    query_print(&comparison.query, &comparison.diff, &terminal);
    cli_finish(&terminal.out, "the diff");
    if (comparison.query.output)
        output_charts(&comparison.subjects[SIDE_NEW].profile, comparison.query.output, fill_folder,
                      &comparison);
    if (failed)
        cli_say("%s, which is above the limit of %.*s%%", summary.bytes, (int)strcspn(limit, " %"), limit);
    sink_finish(&summary);
    comparison_free(&comparison);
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
