/* `iprof ctl`: controls a running process by writing to its store. The process itself runs no code for it. */
#include "export/base/text.h"
#include "export/command/cli/cli.h"
#include "export/command/cli/files/input.h"
#include "export/command/cli/process.h"
#include "export/output/publish.h"
#include "export/profile/model/unit.h"
#include "export/profile/select.h"
#include "export/profile/totals.h"
#include "export/store/control.h"
#include "export/store/profile.h"

#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ACTION_STATUS = CONTROL_DUMP + 1
};

static void print_field(struct sink *out, const char *name, const char *value)
{
    sink_printf(out, "%-13s ", name);
    text_write_printable(out, value);
    sink_char(out, '\n');
}

/* A line for each unit, which is named if there are several. */
static void print_instructions(struct sink *out, const struct profile *profile, const struct totals *totals)
{
    unit_list units = {0};

    if (!units_gather(&units, profile) || (!units.count && !array_push(&units, "")))
        cli_die("out of memory");
    array_each (unit, &units) {
        sink_printf(out, "%-13s %" PRIu64, "instructions", totals_of_unit(totals, profile, *unit));
        if (units.count > 1) {
            sink_char(out, ' ');
            text_write_printable(out, unit_name(*unit));
        }
        sink_printf(out, "%s\n", totals->all.estimate ? " (estimate)" : "");
    }
    array_free(&units);
}

static void print_status(struct sink *out, struct store *store, pid_t pid)
{
    const struct settings *settings = &store->header->settings;
    struct profile profile = {0};
    struct totals totals;
    struct error error;

    if (!store_profile(&profile, store, NULL, &error) || !totals_compute(&totals, &profile, &error))
        cli_die("%s", error.text);
    sink_printf(out, "%-13s %d\n", "pid", pid);
    print_field(out, "program", profile_text(&profile, profile.program));
    print_field(out, "state", process_state(store));
    print_field(out, "mode", settings->atomic ? "atomic" : "sharded");
    print_field(out, "time", settings->time ? "on" : "off");
    print_field(out, "calls", settings->calls ? "on" : "off");
    print_field(out, "keeper", store->header->keeper_state != KEEPER_NONE ? "yes" : "no");
    print_field(out, "out", store->out);
    sink_printf(out, "%-13s %" PRIu32 " of %" PRIu32 "\n", "counters", store->header->issued,
                store->geometry.capacity - 1);
    sink_printf(out, "%-13s %" PRIu32 "\n", "threads", profile.threads.count);
    print_instructions(out, &profile, &totals);
    input_warn(&profile);
    totals_free(&totals);
    profile_free(&profile);
}

/* The process chose the folder, so root writes there only with that process's rights. */
static void become_owner(const struct store *store)
{
    struct stat status;

    if (geteuid() != 0)
        return;

    bool known = fstat(store->fd, &status) == 0;

    if (known && status.st_uid == 0)
        return;
    if (!known || setgroups(0, NULL) != 0 || setgid(status.st_gid) != 0 || setuid(status.st_uid) != 0)
        cli_die("cannot act as the process's user: %s", strerror(errno));
}

static bool control(struct store *store, enum control_action action, const char *label, char path[PATH_MAX],
                    struct error *error)
{
    if (!store_take_turn(store, error))
        return false;
    return action == CONTROL_DUMP ? publish_dump(store, label, path, error)
                                  : store_control(store, action, NULL, NULL, error);
}

static int run(const struct cli_arguments *arguments)
{
    static const char *const actions[] = {
        [CONTROL_RESUME] = "on", [CONTROL_PAUSE] = "off",    [CONTROL_ZERO] = "zero",
        [CONTROL_DUMP] = "dump", [ACTION_STATUS] = "status", NULL};
    struct sink out = SINK_TO(STDOUT_FILENO);
    char path[PATH_MAX];
    struct store store;
    struct error error;

    if (arguments->operand_count < 2)
        cli_die("ctl needs a PID and an action: iprof ctl PID on|off|zero|dump|status");

    int action = cli_choice("ctl", arguments->operands[1], actions);

    if (arguments->operand_count > 2 + (action == CONTROL_DUMP))
        cli_die("too many operands; only dump takes one more, its label");

    pid_t pid = process_open_operand(&store, arguments->operands[0]);

    if (action == CONTROL_DUMP)
        become_owner(&store);
    if (action == ACTION_STATUS)
        print_status(&out, &store, pid);
    else if (!control(&store, (enum control_action)action, arguments->operands[2], path, &error))
        cli_die("%s", error.text);
    if (action == CONTROL_DUMP) {
        text_write_printable(&out, path);
        sink_char(&out, '\n');
    }
    process_close_store(&store);
    cli_finish(&out, "the output");
    return EXIT_DONE;
}

const struct cli_command command_ctl = {
    .name = "ctl",
    .operands = "PID on|off|zero|dump [LABEL]|status",
    .summary = "Control a running VM's profile",
    .details = "  on, off   resume or pause collection\n"
               "  zero      forget everything counted so far\n"
               "  dump      write the counts since the last dump or zero, and print the folder\n"
               "  status    show the settings and totals",
    .run = run,
};
