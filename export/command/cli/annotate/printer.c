/* Prints the rows of annotated text: their figures, colours and notes. */
#include "export/command/cli/annotate/printer.h"

#include <stdio.h>

#include "export/base/text.h"
#include "export/command/cli/names.h"

enum {
    SHARE_WIDTH = 7,
    TIME_WIDTH = 10,
    HOT_PERCENT = 10,
    MOST_NOTED = 8, /* Successors, exits or callees of one block. */
};

char *percent_text(char text[NUMBER_TEXT_BYTES], cost part, cost whole)
{
    const char *special = !part                                                        ? "0%"
                          : part == whole                                              ? "100%"
                          : part > 0 && part * 2000 < whole                            ? "<0.1%"
                          : part > 0 && part < whole && (whole - part) * 2000 <= whole ? ">99.9%"
                                                                                       : NULL;

    if (!special)
        return number_share(text, part, whole);
    snprintf(text, NUMBER_TEXT_BYTES, "%s", special);
    return text;
}

static void write_cell(struct printer *printer, int width, bool estimate, const char *text)
{
    terminal_pad(&printer->terminal, 1 + width - estimate - terminal_text_width(text));
    sink_text(&printer->terminal.out, estimate ? "~" : "");
    text_write_printable(&printer->terminal.out, text);
}

void printer_heading(struct printer *printer, const char *count_name, cost largest_count)
{
    char text[NUMBER_TEXT_BYTES];
    int name_width = terminal_text_width(count_name);

    printer->count_width = (int)strlen(number_count(text, largest_count)) + 1;
    if (printer->count_width <= name_width)
        printer->count_width = name_width + 1;
    terminal_style(&printer->terminal, STYLE_BOLD);
    sink_text(&printer->terminal.out, "\n ");
    write_cell(printer, printer->count_width, false, count_name);
    write_cell(printer, SHARE_WIDTH, false, "share");
    if (printer->timed)
        write_cell(printer, TIME_WIDTH, false, "time");
    printer_end_row(printer);
}

static bool is_hot(const struct printer *printer, const struct figures *heat)
{
    bool large_share = heat->part == printer->hottest || heat->part * 100 >= printer->whole * HOT_PERCENT;
    bool large_time = (cost)heat->cpu_ns * 100 >= (cost)printer->whole_ns * HOT_PERCENT;

    return (heat->part > 0 && large_share) || (heat->cpu_ns && large_time);
}

void printer_row(struct printer *printer, const struct figures *figures, const struct figures *heat)
{
    bool never = heat->has_count && !heat->count, hot = is_hot(printer, heat);
    bool estimate = figures->has_count && (figures->estimate || printer->estimate);
    char text[NUMBER_TEXT_BYTES];

    if (never || hot)
        terminal_style(&printer->terminal, never ? STYLE_DIM : STYLE_HOT);
    sink_text(&printer->terminal.out, never ? "-" : hot ? ">" : " ");
    write_cell(printer, printer->count_width, estimate,
               figures->has_count ? number_count(text, figures->count) : "");
    write_cell(printer, SHARE_WIDTH, false,
               figures->has_share && figures->part ? percent_text(text, figures->part, printer->whole) : "");
    if (printer->timed)
        write_cell(printer, TIME_WIDTH, figures->cpu_ns,
                   figures->cpu_ns ? number_duration(text, figures->cpu_ns) : "");
    sink_text(&printer->terminal.out, "  ");
}

struct sink *printer_note(struct printer *printer)
{
    if (!printer->in_note)
        terminal_style(&printer->terminal, STYLE_COOL);
    sink_text(&printer->terminal.out, printer->in_note ? "; " : "    [");
    printer->in_note = true;
    return &printer->terminal.out;
}

void printer_end_row(struct printer *printer)
{
    sink_text(&printer->terminal.out, printer->in_note ? "]" : "");
    printer->in_note = false;
    terminal_style(&printer->terminal, STYLE_PLAIN);
    sink_char(&printer->terminal.out, '\n');
}

void printer_note_callee(struct printer *printer, uint32_t method, uint64_t calls)
{
    char text[NUMBER_TEXT_BYTES],
        *name = name_demangle(profile_text(printer->profile, printer->profile->methods.at[method].name));

    sink_printf(printer_note(printer), "%s%s call%s to ", printer->estimate ? "~" : "",
                number_count(text, calls), calls == 1 ? "" : "s");
    text_write_printable(&printer->terminal.out, name);
    free(name);
}

static void note_link(struct sink *out, const struct annotation *annotation, const struct shown_edge *link,
                      bool by_line)
{
    char text[NUMBER_TEXT_BYTES];
    uint32_t line = link->to == NONE ? 0 : annotation_position(annotation, link->to).line;

    sink_printf(out, "%s%s ", link->inferred || annotation->edges_estimate ? "~" : "",
                percent_text(text, link->taken, annotation_block(annotation, link->from)->runs));
    sink_text(out, link->to == NONE ? "elsewhere" : "to ");
    if (by_line && line)
        sink_printf(out, "line %u", line);
    else if (link->to != NONE)
        annotation_name_block(annotation, out, link->to);
}

/* A source line may have many blocks, so it lists only the edges that were taken. */
void printer_note_edges(struct printer *printer, const struct annotation *annotation, uint32_t shown,
                        bool by_line)
{
    struct span links = annotation->blocks.at[shown].links;
    uint32_t noted = 0;

    span_each (n, links) {
        const struct shown_edge *link = &annotation->links.at[n];

        if (links.count < 2 || !link->counted || (!link->taken && (by_line || links.count > MOST_NOTED)))
            continue;
        if (noted == MOST_NOTED) {
            sink_text(&printer->terminal.out, ", ...");
            break;
        }
        if (noted++)
            sink_text(&printer->terminal.out, ", ");
        else
            printer_note(printer);
        note_link(&printer->terminal.out, annotation, link, by_line);
    }
}

void printer_note_exit(struct printer *printer, const struct profile_exit *exit)
{
    const struct profile *profile = printer->profile;
    struct sink *out = printer_note(printer);
    char text[NUMBER_TEXT_BYTES];

    sink_printf(out, "%s%s left early", printer->estimate ? "~" : "",
                percent_text(text, exit->taken, profile->blocks.at[exit->block].runs));
    if (exit->reason) {
        sink_text(out, ": ");
        text_write_printable(out, profile_text(profile, exit->reason));
    }
    if (exit->target != NONE) {
        char *name = name_of_method(profile, exit->target);

        sink_text(out, " -> ");
        text_write_printable(out, name);
        free(name);
    }
}

/* Exits that have a reason or a target are listed, and the rest summed. */
static void note_exits(struct printer *printer, const struct annotation *annotation, uint32_t block)
{
    struct profile_exit rest = {block, .target = NONE};
    uint32_t noted = 0;

    span_each (n, group_of(&annotation->exits, block)) {
        const struct profile_exit *exit = &annotation->profile->exits.at[annotation->exits.rows[n]];

        if (exit->taken && (exit->reason || exit->target != NONE) && noted++ < MOST_NOTED)
            printer_note_exit(printer, exit);
        else
            profile_count_add(&rest.taken, exit->taken);
    }
    if (rest.taken)
        printer_note_exit(printer, &rest);
}

void printer_note_helper_time(struct printer *printer, const struct shown_block *block)
{
    char text[NUMBER_TEXT_BYTES];

    if (block->callee_ns)
        sink_printf(printer_note(printer), "~%s in helpers", number_duration(text, block->callee_ns));
}

void printer_note_block(struct printer *printer, const struct annotation *annotation, uint32_t shown)
{
    const struct shown_block *block = &annotation->blocks.at[shown];

    if (!annotation_block(annotation, shown)->runs)
        return;
    printer_note_edges(printer, annotation, shown, false);
    note_exits(printer, annotation, block->block);
    span_each (n, block->callees) {
        if (n - block->callees.first == MOST_NOTED) {
            sink_printf(printer_note(printer), "%u more callees", block->callees.count - MOST_NOTED);
            break;
        }
        printer_note_callee(printer, annotation->callees.at[n].method, annotation->callees.at[n].calls);
    }
    printer_note_helper_time(printer, block);
}

void printer_finish(struct printer *printer)
{
    array_each (file, &printer->files) {
        free(file->text);
        array_free(&file->lines);
    }
    array_free(&printer->files);
    cli_finish(&printer->terminal.out, "standard output");
}
