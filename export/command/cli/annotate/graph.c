/* Writes a method's control-flow graph for Graphviz. */
#include "export/command/cli/annotate/printer.h"
#include "export/command/cli/names.h"
#include "export/command/interchange/dot.h"

enum {
    MOST_ROWS = 16 /* Of code in one node. */
};

static void write_code(struct sink *out, struct annotation *annotation, uint32_t block)
{
    struct sink row = SINK_IN_MEMORY;

    for (struct step_cursor cursor = step_cursor_begin(&annotation->listing, block);
         cursor.next_step < MOST_ROWS && step_cursor_next(&cursor);) {
        row.size = 0;
        annotation_write_step(annotation, &row, &cursor);
        sink_char(&row, '\0');
        cli_need(!row.error);
        dot_write_text(out, row.bytes);
        sink_text(out, "\\l");
    }
    sink_finish(&row);
}

static void write_body(struct sink *out, struct annotation *annotation, uint32_t block, bool with_code)
{
    const struct profile *profile = annotation->profile;
    struct span opcodes = profile->blocks.at[block].opcodes;
    uint32_t rows = with_code ? annotation->listing.blocks[block].steps.count : 0;

    if (rows) {
        write_code(out, annotation, block);
    } else {
        rows = opcodes.count;
        for (uint32_t n = 0; n < rows && n < MOST_ROWS; n++) {
            dot_write_text(out, profile_text(profile, profile->opcodes.at[opcodes.first + n]));
            sink_text(out, "\\l");
        }
    }
    if (rows > MOST_ROWS)
        sink_printf(out, "... %u more\\l", rows - MOST_ROWS);
}

static void write_node(struct sink *out, struct annotation *annotation, uint32_t shown, bool with_code)
{
    const struct shown_block *place = &annotation->blocks.at[shown];
    const struct profile_block *block = annotation_block(annotation, shown);
    const struct method_totals *totals = annotation_totals(annotation);
    uint64_t executed = annotation->totals.block_instructions[place->block];
    uint32_t line = annotation_position(annotation, shown).line;
    char runs[NUMBER_TEXT_BYTES], text[NUMBER_TEXT_BYTES];

    sink_printf(out, "    b%u [label=\"", shown);
    annotation_name_block(annotation, out, shown);
    if (annotation->versions > 1)
        sink_printf(out, " of version %u", place->version + 1);
    if (line)
        sink_printf(out, ", line %u", line);
    sink_printf(out, "\\n%s%s run%s, %s", totals->estimate ? "~" : "", number_count(runs, block->runs),
                block->runs == 1 ? "" : "s", percent_text(text, executed, totals->instructions));
    if (place->cpu_ns)
        sink_printf(out, ", ~%s", number_duration(text, place->cpu_ns));
    sink_text(out, "\\n");
    write_body(out, annotation, place->block, with_code);
    sink_text(out, "\", fillcolor=");
    dot_write_heat(out, executed ? (double)executed / (double)annotation->hottest : 0);
    sink_text(out, block->runs ? "];\n" : ", color=gray60, fontcolor=gray60];\n");
}

static void write_link(struct sink *out, const struct annotation *annotation, const struct shown_edge *link,
                       uint64_t most)
{
    char count[NUMBER_TEXT_BYTES], share[NUMBER_TEXT_BYTES];

    sink_printf(out, "    b%u -> b%u [", link->from, link->to);
    if (!link->counted) {
        sink_text(out, "style=dotted");
    } else if (!link->taken) {
        sink_text(out, "style=dashed, color=gray60");
    } else {
        sink_printf(out, "penwidth=%u, label=\" %s%s", 1 + (unsigned)((cost)link->taken * 4 / most),
                    link->inferred || annotation->edges_estimate ? "~" : "",
                    number_count(count, link->taken));
        if (annotation->blocks.at[link->from].links.count > 1)
            sink_printf(out, " (%s)",
                        percent_text(share, link->taken, annotation_block(annotation, link->from)->runs));
        sink_char(out, '"');
    }
    sink_text(out, "];\n");
}

void write_graph(struct sink *out, struct annotation *annotation, bool with_code)
{
    char *name = name_of_method(annotation->profile, annotation->method);
    uint64_t most = 1;

    sink_text(out, "digraph method {\n    labelloc=t;\n    fontname=monospace;\n    label=\"");
    dot_write_text(out, name);
    if (annotation->profile->flags & PROFILE_INCOMPLETE)
        sink_text(out, " (incomplete)");
    sink_text(out, "\";\n    node [shape=box, style=filled, fontname=monospace, fontsize=10];\n"
                   "    edge [fontname=monospace, fontsize=10];\n");
    for (uint32_t shown = 0; shown < annotation->blocks.count; shown++)
        write_node(out, annotation, shown, with_code);
    array_each (link, &annotation->links)
        most = MAX(most, link->counted ? link->taken : 0);
    array_each (link, &annotation->links)
        if (link->to != NONE)
            write_link(out, annotation, link, most);
    sink_text(out, "}\n");
    free(name);
}
