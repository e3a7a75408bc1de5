/* Prints a report's title line, and the short report that ends `iprof run`. */
#include "export/command/cli/terminal/summary.h"

#include "export/command/cli/cli.h"
#include "export/profile/model/unit.h"
#include "export/profile/select.h"

#include <limits.h>

enum {
    SHORT_ROWS = 10
};

static void write_counted(struct sink *out, const char *before, cost count, const char *noun)
{
    char text[NUMBER_TEXT_BYTES];

    sink_printf(out, "%s%s %s%s", before, number_count(text, count), noun, count == 1 ? "" : "s");
}

static const char *mark_of(const struct view *view, uint64_t instructions)
{
    return instructions == COUNT_SATURATED ? "at least " : view->totals.all.estimate ? "~" : "";
}

static void write_each_unit(struct sink *out, const struct view *view)
{
    unit_list units = {0};

    cli_need(units_gather(&units, view->profile));
    array_each (unit, &units) {
        uint64_t instructions = totals_of_unit(&view->totals, view->profile, *unit);

        sink_printf(out, "%s", unit == units.at ? "" : ", ");
        write_counted(out, mark_of(view, instructions), instructions, "instruction");
        sink_printf(out, " (%s)", unit_name(*unit));
    }
    array_free(&units);
}

static void write_work(struct sink *out, const struct view *view)
{
    const struct profile *profile = view->profile;
    char text[NUMBER_TEXT_BYTES];
    struct measure first = profile_measure(profile, 0);

    if (first.kind == MEASURE_STORED) {
        sink_printf(out, "%s %s", number_count(text, totals_cost(&view->totals, profile, NONE, 0)),
                    first.name);
        return;
    }
    if (unit_is_mixed(profile))
        write_each_unit(out, view);
    else
        write_counted(out, mark_of(view, view->totals.all.instructions), view->totals.all.instructions,
                      "instruction");
    if (*unit_for_heading(profile))
        sink_printf(out, " (%s)", unit_for_heading(profile));
    if (profile->flags & PROFILE_TIMED)
        sink_printf(out, ", %s of CPU time (sampled)", number_duration(text, view->totals.all.cpu_ns));
}

void summary_print_title(struct terminal *terminal, const char *prefix, const struct view *view)
{
    const struct profile *profile = view->profile;
    struct sink line = SINK_IN_MEMORY;

    sink_printf(&line, "%s%s", prefix, profile_text(profile, profile->program));
    if (profile->label)
        sink_printf(&line, " [%s]", profile_text(profile, profile->label));
    sink_printf(&line, "%s", profile->program || profile->label ? ": " : "");
    write_work(&line, view);
    if (profile->runs > 1)
        write_counted(&line, " in ", profile->runs, "run");
    if (profile->flags & PROFILE_INCOMPLETE)
        sink_printf(&line, ", INCOMPLETE");
    terminal_fit(terminal, line.error ? "" : line.bytes, terminal->width ? terminal->width : INT_MAX);
    sink_char(&terminal->out, '\n');
    sink_finish(&line);
}

static void print_short_table(struct terminal *terminal, const struct view *view, bool by_time)
{
    struct error error;
    struct table table;

    (by_time ? view_time : view_methods)(view, &table);
    view_hide_unchosen(view, &table);
    summary_print_title(terminal, "", view);
    if (table_check(&table, &error))
        terminal_table(terminal, &table, SHORT_ROWS);
    table_free(&table);
}

void summary_print_short(const struct profile *profile, int fd)
{
    struct terminal terminal = terminal_open(fd);
    struct unit_views units = {0};
    struct error error;
    struct view view;

    if (!view_open(&view, profile, &error)) {
        cli_say("%s", error.text);
        return;
    }
    if (profile->flags & PROFILE_TIMED && view.totals.all.cpu_ns)
        print_short_table(&terminal, &view, true);
    else if (!unit_views_open(&units, &view, &error))
        cli_say("%s", error.text);
    else
        for (uint32_t i = 0; i < units.count; i++)
            print_short_table(&terminal, &units.at[i], false);
    sink_finish(&terminal.out);
    unit_views_close(&units);
    view_close(&view);
}
