/* iprof annotate: one method's source, disassembly or control-flow graph, with its counts. */
#include <unistd.h>

#include "export/base/text.h"
#include "export/command/cli/annotate/printer.h"
#include "export/command/cli/files/input.h"
#include "export/command/cli/files/output.h"
#include "export/command/cli/names.h"
#include "export/command/cli/units.h"
#include "export/profile/model/unit.h"

enum show {
    SHOW_SOURCE,
    SHOW_CODE,
    SHOW_OPCODES,
    SHOW_BEST
};

static const char *const view_names[] = {"source", "code", "opcodes", NULL};

static const struct cli_option options[] = {
    {"show", 's', "VIEW", "code, source or opcodes (default: the first that is there)"},
    {"dot", 0, "FILE", "write the control-flow graph for Graphviz; '-' is stdout"},
    {"source-dir", 0, "FOLDER", "look for source files here first"},
    {"event", 0, "NAME", "the Callgrind event to show (default: the first)"},
    UNIT_OPTION,
    {0},
};

static void begin_title(struct printer *printer, uint32_t method)
{
    char *name = name_of_method(printer->profile, method);

    terminal_style(&printer->terminal, STYLE_BOLD);
    text_write_printable(&printer->terminal.out, name);
    terminal_style(&printer->terminal, STYLE_PLAIN);
    sink_text(&printer->terminal.out, ": ");
    free(name);
}

static void show_title(struct printer *printer, const struct annotation *annotation)
{
    const struct method_totals *totals = annotation_totals(annotation);
    const char *unit = unit_for_heading(printer->profile), *about = totals->estimate ? "~" : "";
    struct sink *out = &printer->terminal.out;
    uint64_t entries = totals->entries ? totals->entries : totals->fragment_entries;
    char count[NUMBER_TEXT_BYTES], text[NUMBER_TEXT_BYTES];

    begin_title(printer, annotation->method);
    sink_printf(out, "%s%s %s%s, %s%s ", about, number_count(text, entries),
                entries == 1 ? "entry" : "entries", entries == totals->entries ? "" : " to fragments", about,
                number_count(count, totals->instructions));
    text_write_printable(out, unit);
    sink_printf(out, "%sinstructions (%s of all)", *unit ? " " : "",
                percent_text(text, totals->instructions, annotation->totals.all.instructions));
    if (totals->cpu_ns)
        sink_printf(out, ", ~%s in its own code", number_duration(text, totals->cpu_ns));
    printer_end_row(printer);
}

/* Dies if the view that was asked for has nothing to show. */
static enum show choose_view(struct printer *printer, const struct annotation *annotation, enum show asked)
{
    static const char *const calls[] = {"iprof_block_set_line", "iprof_block_add_code",
                                        "iprof_block_set_opcodes"};
    bool has[] = {
        [SHOW_SOURCE] = false, [SHOW_CODE] = annotation->listing.steps.count, [SHOW_OPCODES] = false};
    bool readable = false;

    for (uint32_t shown = 0; shown < annotation->blocks.count; shown++) {
        const struct profile_block *block = annotation_block(annotation, shown);
        struct source_position start = annotation_position(annotation, shown);

        has[SHOW_SOURCE] |= block->line || printer->profile->shapes.at[block->shape].locations.count;
        has[SHOW_OPCODES] |= block->opcodes.count > 0;
        readable = readable || (start.line && printer_source(printer, start.source)->text);
    }
    if (asked != SHOW_BEST && !has[asked])
        cli_die("the profile has no %s for this method: the VM must call %s()",
                asked == SHOW_SOURCE ? "lines" : view_names[asked], calls[asked]);
    if (asked != SHOW_BEST)
        return asked;
    if (has[SHOW_CODE])
        return SHOW_CODE;
    return readable || (has[SHOW_SOURCE] && !has[SHOW_OPCODES]) ? SHOW_SOURCE : SHOW_OPCODES;
}

static void save_graph(struct annotation *annotation, const char *path, bool with_code)
{
    struct sink out = SINK_IN_MEMORY;

    write_graph(&out, annotation, with_code);
    output_file(&out, path);
}

static void annotate_blocks(struct printer *printer, uint32_t method, enum show view, const char *graph_path)
{
    struct annotation annotation;

    annotation_build(&annotation, printer->profile, method);
    view = choose_view(printer, &annotation, view);
    printer->whole = annotation.totals.methods[method].instructions;
    printer->whole_ns = annotation.totals.methods[method].cpu_ns;
    printer->estimate = annotation.totals.methods[method].estimate;
    array_each (shown, &annotation.blocks)
        printer->timed |= shown->cpu_ns > 0;
    if (graph_path) {
        save_graph(&annotation, graph_path, view == SHOW_CODE);
    } else {
        show_title(printer, &annotation);
        if (view == SHOW_SOURCE)
            show_source(printer, &annotation);
        else
            show_blocks(printer, &annotation, view == SHOW_CODE);
    }
    annotation_free(&annotation);
}

static void annotate_positions(struct printer *printer, uint32_t method, uint32_t event)
{
    const struct profile *profile = printer->profile;
    char text[NUMBER_TEXT_BYTES];
    cost all = 0;

    array_each (position, &profile->positions) {
        all += profile->costs.at[position->costs + event];
        if (position->method == method)
            printer->whole += profile->costs.at[position->costs + event];
    }
    begin_title(printer, method);
    sink_printf(&printer->terminal.out, "%s ", number_count(text, printer->whole));
    text_write_printable(&printer->terminal.out, profile_measure(profile, event).name);
    sink_printf(&printer->terminal.out, " (%s of all)", percent_text(text, printer->whole, all));
    printer_end_row(printer);
    show_positions(printer, method, event);
}

/* Finds the method, and leaves only its unit in the profile, so that its share is of that. */
static uint32_t choose_method(struct profile *profile, const struct cli_arguments *arguments)
{
    if (cli_value(arguments, "unit"))
        units_narrow_to_option(profile, cli_value(arguments, "unit"));

    uint32_t method = name_resolve_method(profile, arguments->operands[0], true);

    if (!unit_includes(profile, method))
        cli_die("'%s' is not of the unit '%s'; leave out --unit", arguments->operands[0],
                cli_value(arguments, "unit"));
    if (!unit_is_mixed(profile))
        return method;
    units_narrow(profile, profile_text(profile, unit_of_method(profile, &profile->methods.at[method])));
    return name_resolve_method(profile, arguments->operands[0], true);
}

static int run(const struct cli_arguments *arguments)
{
    const char *shown = cli_value(arguments, "show"), *graph_path = cli_value(arguments, "dot");
    const char *event = cli_value(arguments, "event");
    enum show view = shown ? (enum show)cli_choice("--show", shown, view_names) : SHOW_BEST;
    struct profile profile = {0};

    if (!arguments->operand_count)
        cli_die("annotate needs a METHOD; 'iprof report' lists them");
    if (graph_path)
        output_check(graph_path);
    input_load(&profile, arguments->operands + 1, arguments->operand_count - 1, false);
    if (event && profile_has_blocks(&profile))
        cli_die("--event is for Callgrind files, and this is an iprof profile");
    if (!profile_has_blocks(&profile) && (graph_path || view == SHOW_CODE || view == SHOW_OPCODES))
        cli_die("a Callgrind file has no blocks or code, so only its source lines can be shown");

    uint32_t method = choose_method(&profile, arguments);
    struct printer printer = {terminal_open(STDOUT_FILENO), &profile,
                              .source_folder = cli_value(arguments, "source-dir")};

    input_warn(&profile);
    if (!profile_has_blocks(&profile))
        annotate_positions(&printer, method,
                           name_resolve_measure(&profile, profile_measure_count(&profile), "--event", event));
    else
        annotate_blocks(&printer, method, view, graph_path);
    printer_finish(&printer);
    profile_free(&profile);
    return EXIT_DONE;
}

const struct cli_command command_annotate = {
    .name = "annotate",
    .operands = "METHOD [PROFILE...]",
    .summary = "Show a method's source or disassembly with its counts",
    .details = "Hot rows are marked with >, and rows that never ran with -. A figure after ~ is an estimate.",
    .options = options,
    .run = run,
};
