/* `iprof top`: what a running process is executing now, as rates. */
#include "export/base/text.h"
#include "export/command/cli/cli.h"
#include "export/command/cli/process.h"
#include "export/command/cli/terminal/terminal.h"
#include "export/command/compare/diff.h"
#include "export/output/tables/views.h"
#include "export/store/profile.h"
#include "export/store/timeline.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

enum {
    DEFAULT_ROWS = 10,
    LINES_AROUND_TABLE = 4,
    QUARTERS = 4
};

static const struct {
    void (*fill)(const struct view *, struct table *);
    const char *rate;
    int share; /* Of the screen, in quarters. */
} panels[] = {{view_methods, "instructions/s", 2},
              {view_helper_totals, "calls/s", 1},
              {view_threads, "instructions/s", 1}};

struct sample {
    uint64_t at_ms;
    struct profile profile;
    struct table tables[COUNT_OF(panels)];
};

static volatile sig_atomic_t stopping;

static void stop(int signal)
{
    (void)signal;
    stopping = true;
}

static bool take_sample(struct sample *sample, struct store *store, struct error *error)
{
    struct view view;

    *sample = (struct sample){.at_ms = timeline_now_ms(store)};
    if (!store_profile(&sample->profile, store, NULL, error) || !view_open(&view, &sample->profile, error))
        return false;

    bool ok = true;

    for (size_t i = 0; ok && i < COUNT_OF(panels); i++) {
        panels[i].fill(&view, &sample->tables[i]);
        table_sort(&sample->tables[i], table_column(&sample->tables[i], i == 1 ? "calls" : "instructions"));
        ok = table_check(&sample->tables[i], error);
    }
    view_close(&view);
    return ok;
}

static void free_sample(struct sample *sample)
{
    for (size_t i = 0; i < COUNT_OF(panels); i++)
        table_free(&sample->tables[i]);
    profile_free(&sample->profile);
}

/* The diff of two samples, with a rate and the count so far in place of its own figures. */
static void print_panel(struct terminal *terminal, size_t panel, const struct sample *old,
                        const struct sample *new, uint32_t rows)
{
    bool zeroed = old->profile.whole != new->profile.whole;
    uint64_t elapsed_ms = new->at_ms > old->at_ms ? new->at_ms - old->at_ms : 1;
    struct table table;

    diff_tables(&table, &old->tables[panel], &new->tables[panel]);

    const struct column *now = table_column(&table, "new"),
                        *growth = zeroed ? now : table_column(&table, "delta");

    array_each (column, &table.columns)
        if (!((*column)->flags & COLUMN_KEY) && *column != table.estimate)
            (*column)->flags |= COLUMN_HIDDEN;

    struct column *rate = table_add_column(&table, panels[panel].rate, COLUMN_COUNT, 0);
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
    int free_lines = terminal.height - 2 - LINES_AROUND_TABLE * (int)COUNT_OF(panels);
    bool methods_only = in_place && free_lines < QUARTERS;

    sink_text(&terminal.out, in_place ? "\033[H\033[J" : "");
    terminal_style(&terminal, STYLE_BOLD);
    terminal_fit(&terminal, profile_text(&new->profile, new->profile.program), 30);
    terminal_style(&terminal, STYLE_PLAIN);
    sink_printf(&terminal.out, ", PID %d: %s, up %" PRIu64 " s%s%s\n", pid, process_state(store),
                new->at_ms / 1000, new->profile.flags &PROFILE_INCOMPLETE ? ", incomplete" : "",
                in_place ? "; q quits" : "");
    for (size_t i = 0; i < (methods_only ? 1 : COUNT_OF(panels)); i++) {
        int lines =
            methods_only ? terminal.height - 2 - LINES_AROUND_TABLE : free_lines * panels[i].share / QUARTERS;
        uint32_t fitting = lines > 0 ? (uint32_t)lines : 1;

        print_panel(&terminal, i, old, new, rows ? (uint32_t)rows : in_place ? fitting : DEFAULT_ROWS);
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
    struct sample old, new;
    struct error error;
    bool ok = take_sample(&old, store, &error);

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
        if ((ok = take_sample(&new, store, &error)))
            print_frame(store, pid, &old, &new, rows, in_place);
        free_sample(&old);
        old = new;
    }
    free_sample(&old);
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
    .summary = "Watch a running VM's hottest methods, helpers and threads",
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
