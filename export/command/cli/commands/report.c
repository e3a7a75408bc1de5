/* `iprof report`: prints one of a profile's tables, and can also write a folder of tables and charts. */
#include "export/command/analysis/views.h"
#include "export/command/cli/files/input.h"
#include "export/command/cli/files/output.h"
#include "export/command/cli/names.h"
#include "export/command/cli/query/query.h"
#include "export/command/cli/terminal/summary.h"

#include <limits.h>
#include <unistd.h>

/* ---- Tables ---- */

static void explain_emptiness(const struct query *query, const struct subject *subject)
{
    static const char *const reasons[BY_COUNT] = {
        [BY_HELPER] = "the VM registered no calls to helpers",
        [BY_OPCODE] = "the VM gave neither opcodes nor machine code",
        [BY_EDGE] = "the VM registered no edges",
        [BY_CALL] = "the VM registered no calls between methods",
        [BY_TIMELINE] = "this profile has no timeline; launch the VM with IPROF_INTERVAL=100ms",
        [BY_EXIT] = "the VM registered no exits",
        [BY_REASON] = "the VM registered no exits",
        [BY_LINK] = "the VM gave no exit or block a target",
        [BY_STAT] = "the VM registered no statistics",
    };

    if (reasons[query->by] && !subject->methods && !subject->profile.one_unit)
        cli_say("%s", profile_has_blocks(&subject->profile) ? reasons[query->by]
                                                            : "a Callgrind file has no such rows");
}

static void print_table(const struct query *query, struct table *table, bool first, struct terminal *terminal)
{
    query_arrange(query, table, NULL);
    query_print(query, table, first, terminal);
    table_free(table);
}

static void print_rows(const struct query *query, struct subject *subject, bool first,
                       struct terminal *terminal)
{
    struct table table;

    query_table(query, subject, query->by, &table);
    if (!table.order.count)
        explain_emptiness(query, subject);
    print_table(query, &table, first, terminal);
}

/* Methods alone do not add up to the CPU time, so the default report goes on to the table that does. */
static void print_all_time(const struct query *query, struct subject *subject, struct terminal *terminal)
{
    struct table table;

    if (query->tsv || cli_value(query->arguments, "by") || !subject->view.totals.all.cpu_ns ||
        !(subject->profile.flags & PROFILE_TIMED))
        return;
    query_table(query, subject, BY_TIME, &table);

    const struct column *cpu_ns = table_column(&table, "cpu_ns");

    table_show_only(&table, row, column_number(cpu_ns, row));
    sink_text(&terminal->out, "\nWhere all the CPU time went:\n");
    query_print(query, &table, true, terminal);
    table_free(&table);
}

static void print_neighbours(const struct query *query, const struct subject *subject, const char *option,
                             bool first, struct terminal *terminal)
{
    const char *operand = cli_value(query->arguments, option);
    bool callers = strcmp(option, "callers") == 0;
    struct table table;

    if (!operand)
        return;

    uint32_t method = name_resolve_method(&subject->profile, operand, false);

    if (!query->tsv) {
        char *name = name_of_method(&subject->profile, method);

        sink_text(&terminal->out, callers ? "Callers of " : "Called by ");
        terminal_fit(terminal, name, terminal->width ? terminal->width - 12 : INT_MAX);
        sink_text(&terminal->out, ":\n");
        free(name);
    }
    (callers ? view_callers : view_callees)(&subject->view, method, &table);
    view_add_unit(&subject->view, &table);
    query_check(&table);
    view_hide_unchosen(&subject->view, &table);
    print_table(query, &table, first, terminal);
}

/* ---- The folder ---- */

static void add_mix_table(struct folder *folder, const struct view *view, const char *name, const char *file,
                          const char *title, struct table *table)
{
    view_add_unit(view, table);
    if (folder_add_table(folder, file, table))
        plot_bars(&folder->plot, &(struct chart){name, title, table, &table->main, 1});
    table_free(table);
}

static void add_mix(struct folder *folder, struct subject *subject)
{
    const struct mix *mix = subject_mix(subject);
    struct table table;

    view_mnemonics(mix, "mnemonic", &table);
    add_mix_table(folder, &subject->view, "mnemonics", "mnemonics.tsv", "Machine instructions, by mnemonic",
                  &table);
    view_classes(mix, &table);
    add_mix_table(folder, &subject->view, "classes", "classes.tsv",
                  "Machine instructions, by class (classes overlap)", &table);
    view_classes_per_method(&subject->view, mix, false, &table);
    view_add_unit(&subject->view, &table);
    folder_add_table(folder, "method_classes.tsv", &table);
    table_free(&table);
    view_classes_per_method(&subject->view, mix, true, &table);
    folder->failed = folder->failed || !table_check(&table, folder->error);
    if (!folder->failed)
        plot_stacks(&folder->plot,
                    &(struct chart){"method_classes", "Machine instructions of each method, by main class",
                                    &table, table.columns.at + table.columns.count - 1 - MAIN_CLASSES,
                                    MAIN_CLASSES});
    table_free(&table);
}

/* Does the work that can fail and exit before the folder is begun, so that no partial one is left behind. */
static void check_folder(const struct query *query, struct subject *subject)
{
    static const enum rows with_filters[] = {BY_METHOD, BY_BLOCK, BY_THREAD};

    if (subject->profile.codes.count)
        subject_mix(subject);
    for (size_t i = 0; query->filters.list.count && i < COUNT_OF(with_filters); i++) {
        struct table table;

        query_table(query, subject, with_filters[i], &table);
        table_free(&table);
    }
}

static void fill_folder(struct folder *folder, void *context)
{
    struct subjects *subjects = context;

    for (uint32_t i = 0; i < subjects->units; i++) {
        struct subject *subject = &subjects->parts[i];

        folder_begin_unit(folder, &subject->profile, i);
        folder_add_unit_views(folder, &subject->view);
        if (subject->profile.codes.count)
            add_mix(folder, subject);
    }
    folder_add_shared_views(folder, &subjects->whole->view);
}

/* ---- The command ---- */

static bool wants_neighbours(const struct query *query)
{
    bool callers = cli_value(query->arguments, "callers"), callees = cli_value(query->arguments, "callees");

    if ((callers || callees) && (query->by != BY_METHOD || query->filters.list.count))
        cli_die("--callers and --callees list methods; leave out %s",
                query->by != BY_METHOD ? "--by" : "the counters");
    if (callers && callees && query->tsv)
        cli_die("--tsv prints one table; give either --callers or --callees");
    return callers || callees;
}

static void print_section(const struct query *query, struct subject *subject, bool first,
                          struct terminal *terminal)
{
    bool is_part = subject->threads || (subject->methods && query->narrows);

    if (!query->tsv) {
        sink_text(&terminal->out, first ? "" : "\n");
        summary_print_title(terminal, is_part ? "Part of " : "", &subject->view);
    }
    if (wants_neighbours(query)) {
        print_neighbours(query, subject, "callers", first, terminal);
        print_neighbours(query, subject, "callees", first, terminal);
    } else {
        print_rows(query, subject, first, terminal);
    }
}

static int run(const struct cli_arguments *arguments)
{
    struct terminal terminal = terminal_open(STDOUT_FILENO);
    struct subjects subjects = {.sides = 1};
    struct profile *profile = &subjects.whole->profile;
    struct query query;

    query_open(&query, arguments);
    query.needs_graph |= wants_neighbours(&query);
    query.narrows |= query.output != NULL;
    input_load(profile, arguments->operands, arguments->operand_count, query.skip_bad);
    input_warn(profile);
    query_prepare(&query, &subjects);
    for (uint32_t i = 0; i < query_table_count(&query, &subjects); i++)
        print_section(&query, query_sides(&query, &subjects, i), !i, &terminal);
    if (!wants_neighbours(&query))
        print_all_time(&query, subjects.whole, &terminal);
    cli_finish(&terminal.out, "the report");
    if (query.output) {
        for (uint32_t i = 0; i < subjects.units; i++)
            check_folder(&query, &subjects.parts[i]);
        output_charts(profile, query.output, fill_folder, &subjects);
    }
    subjects_free(&subjects);
    query_close(&query);
    return EXIT_DONE;
}

static const struct cli_option options[] = {
    QUERY_OPTIONS,
    {"callers", 0, "METHOD", "list the methods that call this one"},
    {"callees", 0, "METHOD", "list what this method calls"},
    {0},
};

const struct cli_command command_report = {
    .name = "report",
    .operands = "[PROFILE...]",
    .summary = "Show what ran most, in one profile or the sum of several",
    .details = QUERY_DETAILS,
    .options = options,
    .run = run,
};
