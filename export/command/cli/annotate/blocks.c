/* Shows a method block by block, with disassembly or VM opcodes. */
#include "export/base/text.h"
#include "export/command/cli/annotate/printer.h"

static void write_position(struct printer *printer, struct source_position position, text_id usual_source)
{
    const struct profile *profile = printer->profile;
    const char *line = source_line(printer_source(printer, position.source), position.line);
    struct sink *out = &printer->terminal.out;

    sink_printf(out, "line %u", position.line);
    if (position.source != usual_source) {
        sink_text(out, " of ");
        text_write_printable(out, profile_text(profile, position.source));
    }
    if (position.inlined != NONE) {
        sink_text(out, ", in ");
        text_write_printable(out, profile_text(profile, profile->inlines.at[position.inlined].function));
    }
    if (line) {
        sink_text(out, ": ");
        printer_write_source(printer, line + strspn(line, " \t"));
    }
}

static text_id own_source(const struct annotation *annotation)
{
    return annotation->profile->methods.at[annotation->method].source;
}

static void show_title(struct printer *printer, const struct annotation *annotation, uint32_t shown,
                       const struct figures *figures)
{
    const struct profile_block *block = annotation_block(annotation, shown);
    struct source_position start = annotation_position(annotation, shown);
    struct sink *out = &printer->terminal.out;

    printer_row(printer, figures, figures);
    annotation_name_block(annotation, out, shown);
    if (start.line) {
        sink_text(out, ", ");
        write_position(printer, start, own_source(annotation));
    } else if (block->offset != NONE && !annotation->by_offset) {
        sink_printf(out, ", offset %u", block->offset);
    }
    printer_note_block(printer, annotation, shown);
    printer_end_row(printer);
}

static void show_code(struct printer *printer, struct annotation *annotation, uint32_t block,
                      const struct figures *heat)
{
    char text[NUMBER_TEXT_BYTES];

    for (struct step_cursor cursor = step_cursor_begin(&annotation->listing, block);
         step_cursor_next(&cursor);) {
        const struct step_note *note = &annotation->steps[cursor.step - annotation->listing.steps.at];

        printer_row(printer,
                    &(struct figures){
                        .count = cursor.executed, .has_count = true, .estimate = cursor.block->estimate},
                    heat);
        sink_text(&printer->terminal.out, "    ");
        annotation_write_step(annotation, &printer->terminal.out, &cursor);
        if (note->counted && cursor.executed)
            sink_printf(printer_note(printer), "%s%s taken",
                        note->inferred || annotation->edges_estimate ? "~" : "",
                        percent_text(text, note->taken, cursor.executed));
        printer_end_row(printer);
    }
}

/* Shows the source line that begins at this instruction, if one does. The block's title has the first. */
static void show_new_line(struct printer *printer, const struct annotation *annotation, uint32_t block,
                          uint32_t instruction)
{
    struct source_position here = position_in_block(printer->profile, block, instruction),
                           before =
                               position_in_block(printer->profile, block, instruction ? instruction - 1 : 0);

    if (!here.line || !position_compare(&here, &before))
        return;
    printer_row(printer, &(struct figures){0}, &(struct figures){0});
    sink_text(&printer->terminal.out, "  ");
    write_position(printer, here, own_source(annotation));
    printer_end_row(printer);
}

static void show_opcodes(struct printer *printer, const struct annotation *annotation, uint32_t index,
                         const struct figures *heat)
{
    const struct profile *profile = annotation->profile;
    const struct profile_block *block = &profile->blocks.at[index];
    uint64_t *leaving = calloc((size_t)block->opcodes.count + 1, sizeof *leaving), executed = block->runs;

    cli_need(leaving);
    span_each (n, group_of(&annotation->exits, index)) {
        const struct profile_exit *exit = &profile->exits.at[annotation->exits.rows[n]];

        if (exit->executed < block->opcodes.count)
            leaving[exit->executed] += exit->taken;
    }
    for (uint32_t n = 0; n < block->opcodes.count; n++) {
        executed -= MIN(leaving[n], executed);
        show_new_line(printer, annotation, index, n);
        printer_row(printer, &(struct figures){.count = executed, .has_count = true}, heat);
        sink_text(&printer->terminal.out, "    ");
        text_write_printable(&printer->terminal.out,
                             profile_text(profile, profile->opcodes.at[block->opcodes.first + n]));
        printer_end_row(printer);
    }
    free(leaving);
}

static void show_version(struct printer *printer, const struct annotation *annotation, uint32_t shown)
{
    uint64_t compilations =
        annotation->profile->shapes.at[annotation_block(annotation, shown)->shape].compilations;
    char text[NUMBER_TEXT_BYTES];

    terminal_style(&printer->terminal, STYLE_BOLD);
    sink_printf(&printer->terminal.out, "%sVersion %u of %u, from %s compilation%s", shown ? "\n" : "",
                annotation->blocks.at[shown].version + 1, annotation->versions,
                number_count(text, compilations), compilations == 1 ? "" : "s");
    printer_end_row(printer);
}

void show_blocks(struct printer *printer, struct annotation *annotation, bool with_code)
{
    uint64_t most_runs = 0;

    for (uint32_t shown = 0; shown < annotation->blocks.count; shown++)
        most_runs = MAX(most_runs, annotation_block(annotation, shown)->runs);
    printer->hottest = annotation->hottest;
    printer_heading(printer, "runs", most_runs);
    for (uint32_t shown = 0; shown < annotation->blocks.count; shown++) {
        const struct shown_block *block = &annotation->blocks.at[shown];
        struct figures figures = {
            .count = annotation_block(annotation, shown)->runs,
            .has_count = true,
            .has_share = true,
            .part = annotation->totals.block_instructions[block->block],
            .cpu_ns = block->cpu_ns,
        };

        if (annotation->versions > 1 && (!shown || block[-1].version != block->version))
            show_version(printer, annotation, shown);
        show_title(printer, annotation, shown, &figures);
        if (with_code && annotation->listing.blocks[block->block].steps.count)
            show_code(printer, annotation, block->block, &figures);
        else
            show_opcodes(printer, annotation, block->block, &figures);
    }
}
