/* `iprof top`: what a running process is executing now, as rates. */
#include "export/base/text.h"
#include "export/command/cli/cli.h"
#include "export/command/cli/process.h"
#include "export/command/cli/terminal/terminal.h"
#include "export/command/compare/diff.h"
#include "export/output/tables/views.h"
#include "export/profile/model/unit.h"
#include "export/store/profile.h"
#include "export/store/timeline.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

enum {
    DEFAULT_ROWS = 10,
    LINES_AROUND_TABLE = 4
};

static const struct panel_kind {
    void (*fill)(const struct view *, struct table *);
    const char *count, *rate;
    bool per_unit;
    int weight; /* Its part of the screen. */
} panel_kinds[] = {{view_methods, "instructions", "instructions/s", true, 2},
                   {view_exits, "taken", "exits/s", false, 1},
                   {view_helper_totals, "calls", "calls/s", false, 1},
                   {view_threads, "instructions", "instructions/s", true, 1}};

struct panel {
    const struct panel_kind *kind;
    const struct profile *profile;
    struct table table;
};

struct sample {
    uint64_t at_ms;
    struct profile profile;
    struct view view;
    struct unit_views units;
    ARRAY(struct panel) panels; /* Those that have counted something. */
};

static volatile sig_atomic_t stopping;

static void stop(int signal)
{
    (void)signal;
    stopping = true;
}

static bool add_panel(struct sample *sample, const struct panel_kind *kind, const struct view *view,
                      struct error *error)
{
    struct panel panel = {kind, .profile = view->profile};

    kind->fill(view, &panel.table);
    table_sort(&panel.table, table_column(&panel.table, kind->count));

    bool ok = table_check(&panel.table, error), wanted = ok && panel.table.main->total;

    if (wanted && array_push(&sample->panels, panel))
        return true;
    table_free(&panel.table);
    return wanted ? fail_memory(error) : ok;
}

static bool take_sample(struct sample *sample, struct store *store, struct error *error)
{
    *sample = (struct sample){.at_ms = timeline_now_ms(store)};

    bool ok = store_profile(&sample->profile, store, NULL, error) &&
              view_open(&sample->view, &sample->profile, error) &&
              unit_views_open(&sample->units, &sample->view, error);

    for (const struct panel_kind *kind = panel_kinds; kind < panel_kinds + COUNT_OF(panel_kinds); kind++)
        for (uint32_t i = 0; ok && i < (kind->per_unit ? sample->units.count : 1); i++)
            ok = add_panel(sample, kind, kind->per_unit ? &sample->units.at[i] : &sample->view, error);
    return ok;
}

static void free_sample(struct sample *sample)
{
    array_each (panel, &sample->panels)
        table_free(&panel->table);
    array_free(&sample->panels);
    unit_views_close(&sample->units);
    view_close(&sample->view);
    profile_free(&sample->profile);
    *sample = (struct sample){0};
}

/* The same panel in an earlier sample; NULL if it was not there, or if the counts were zeroed since. */
static const struct panel *find_earlier(const struct sample *old, const struct panel *new)
{
    array_each (panel, &old->panels) {
        bool same_unit = !new->kind->per_unit ||
                         strcmp(unit_of_profile(panel->profile), unit_of_profile(new->profile)) == 0;

        if (panel->kind == new->kind && same_unit && panel->profile->whole == new->profile->whole)
            return panel;
    }
    return NULL;
}

/* The diff of two samples, with a rate and the count so far in place of its own figures. */
static void print_panel(struct terminal *terminal, const struct panel *panel, const struct sample *old,
                        const struct sample *new, uint32_t rows)
{
    const struct panel *earlier = find_earlier(old, panel);
    uint64_t elapsed_ms = new->at_ms > old->at_ms ? new->at_ms - old->at_ms : 1;
    struct table table;

    diff_tables(&table, earlier ? &earlier->table : &panel->table, &panel->table, (struct launches){{1, 1}});

    const struct column *now = table_column(&table, "new"),
                        *growth = earlier ? table_column(&table, "delta") : now;

    array_each (column, &table.columns)
        if (!((*column)->flags & COLUMN_KEY) && *column != table.estimate)
            (*column)->flags |= COLUMN_HIDDEN;

    const char *heading = panel->profile->one_unit
                              ? table_keep(&table, "%s/s", unit_for_heading(panel->profile))
                              : panel->kind->rate;
    struct column *rate = table_add_column(&table, heading, COLUMN_COUNT, 0);
    struct column *total = table_add_column(&table, "so far", COLUMN_COUNT, 0);

    for (uint32_t row = 0; row < table.row_count; row++) {
        column_add(rate, row,
                   column_number(growth, row) > 0 ? column_number(growth, row) * 1000 / elapsed_ms : 0);
        column_add(total, row, column_number(now, row));
    }
    table_show_only(&table, row, column_number(total, row) > 0);
    table_sort(&table, total);
    table_sort(&table, rate);
    if (table.order.count && !table.out_of_memory) {
        sink_char(&terminal->out, '\n');
        terminal_table(terminal, &table, rows);
    }
    table_free(&table);
}

static void print_frame(struct store *store, pid_t pid, const struct sample *old, const struct sample *new,
                        uint64_t rows, bool in_place)
{
    struct terminal terminal = terminal_open(STDOUT_FILENO);
    int free_lines = terminal.height - 2 - LINES_AROUND_TABLE * (int)new->panels.count, weights = 0;

    array_each (panel, &new->panels)
        weights += panel->kind->weight;

    bool first_only = in_place && free_lines < weights;

    sink_text(&terminal.out, in_place ? "\033[H\033[J" : "");
    terminal_style(&terminal, STYLE_BOLD);
    terminal_fit(&terminal, profile_text(&new->profile, new->profile.program), 30);
    terminal_style(&terminal, STYLE_PLAIN);
    sink_printf(&terminal.out, ", PID %d: %s, up %" PRIu64 " s%s%s\n", pid, process_state(store),
                new->at_ms / 1000, new->profile.flags &PROFILE_INCOMPLETE ? ", incomplete" : "",
                in_place ? "; q quits" : "");
    array_each (panel, &new->panels) {
        int lines = first_only ? terminal.height - 2 - LINES_AROUND_TABLE
                               : free_lines * panel->kind->weight / MAX(weights, 1);
        uint32_t fitting = lines > 0 ? (uint32_t)lines : 1;

        print_panel(&terminal, panel, old, new, rows ? (uint32_t)rows : in_place ? fitting : DEFAULT_ROWS);
        if (first_only)
            break;
    }
    sink_text(&terminal.out, in_place ? "" : "\n");
    cli_finish(&terminal.out, "the output");
}

static void wait_or_quit(uint64_t ms, bool read_keys)
{
    struct pollfd keys = {read_keys ? STDIN_FILENO : -1, POLLIN, 0};
    char key;

    if (poll(&keys, 1, ms < INT32_MAX ? (int)ms : INT32_MAX) > 0 &&
        (read(STDIN_FILENO, &key, 1) != 1 || key == 'q'))
        stopping = true;
}

static void watch(struct store *store, pid_t pid, uint64_t interval_ms, uint64_t frames, uint64_t rows)
{
    const char *term = getenv("TERM");
    bool in_place = terminal_open(STDOUT_FILENO).height && !(term && strcmp(term, "dumb") == 0);
    struct termios cooked, raw;
    bool read_keys = in_place && tcgetattr(STDIN_FILENO, &cooked) == 0;
    struct sample samples[2] = {0}; /* They point into themselves, so they take turns and never move. */
    struct error error;
    bool ok = take_sample(&samples[0], store, &error);

    if (read_keys) {
        raw = cooked;
        raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    }
    signal(SIGINT, stop);
    signal(SIGTERM, stop);
    for (uint64_t frame = 0; ok && frame < frames && !stopping; frame++) {
        wait_or_quit(in_place && !frame && interval_ms > 200 ? 200 : interval_ms, read_keys);
        if (stopping)
            break;
        if (!process_is_running(store, pid)) {
            cli_say("process %d has ended", pid);
            break;
        }

        struct sample *old = &samples[frame % 2], *new = &samples[1 - frame % 2];

        if ((ok = take_sample(new, store, &error)))
            print_frame(store, pid, old, new, rows, in_place);
        free_sample(old);
    }
    free_sample(&samples[0]);
    free_sample(&samples[1]);
    if (read_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &cooked);
    if (!ok)
        cli_die("%s", error.text);
}

static void list_process(pid_t pid, struct store *store, void *data)
{
    char program[sizeof store->header->program];
    struct sink *out = data;

    if (!out->size)
        sink_printf(out, "%8s  %-8s  %8s  %s\n", "pid", "state", "seconds", "program");
    sink_printf(out, "%8d  %-8s  %8" PRIu64 "  ", pid, process_state(store), timeline_now_ms(store) / 1000);
    text_write_printable(out, store_text(program, store->header->program));
    sink_char(out, '\n');
}

static int run(const struct cli_arguments *arguments)
{
    const char *interval = cli_value(arguments, "interval");
    struct settings settings = {0};
    struct store store;
    struct error error;

    if (arguments->operand_count > 1)
        cli_die("top takes one PID; with none, it lists the profiled processes");
    if (!settings_set(&settings, "IPROF_INTERVAL", interval ? interval : "1s", &error) ||
        !settings.interval_ms)
        cli_die("--interval takes a time such as 500ms or 2s, not '%s'", interval);
    if (arguments->operand_count) {
        uint64_t frames = cli_count(arguments, "count", UINT64_MAX), rows = cli_count(arguments, "top", 0);

        watch(&store, process_open_operand(&store, *arguments->operands), settings.interval_ms, frames, rows);
        process_close_store(&store);
        return EXIT_DONE;
    }

    struct sink out = SINK_TO(STDOUT_FILENO);

    processes_each(list_process, &out);
    if (!out.size)
        sink_text(&out, "No process of yours is being profiled. Launch one with IPROF=1.\n");
    cli_finish(&out, "the output");
    return EXIT_DONE;
}

const struct cli_command command_top = {
    .name = "top",
    .operands = "[PID]",
    .summary = "Watch a running VM's hottest methods, exits, helpers and threads",
    .details = "With no PID, lists the processes that are being profiled.",
    .options =
        (const struct cli_option[]){
            {"interval", 'd', "TIME", "between refreshes (default: 1s)"},
            {"count", 'n', "N", "stop after N refreshes"},
            {"top", 0, "N", "rows in each table (default: what fits the screen, or 10)"},
            {0},
        },
    .run = run,
};
