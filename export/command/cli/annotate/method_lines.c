/* Shows a method's source, with how often each line began and what happened there. */
#include "export/command/cli/annotate/lines.h"
#include "export/profile/source/lines.h"

enum {
    MOST_NOTES = 16 /* On one line. */
};

/* What an entry's index is of. */
enum entry_kind {
    ENTRY_COUNT,       /* `counts` */
    ENTRY_BLOCK_END,   /* annotation.blocks */
    ENTRY_EXIT,        /* profile.exits */
    ENTRY_CALLEE,      /* annotation.callees */
    ENTRY_BLOCK_START, /* annotation.blocks; only one that has time, which is sampled by block. */
};

struct method_lines {
    const struct annotation *annotation;
    ARRAY(struct line_count) counts; /* Of each shape in turn. */
    struct lines lines;
};

static struct figures line_figures(const void *context, const struct line_entry *entries, uint32_t count)
{
    const struct method_lines *method = context;
    struct figures figures = {.has_share = true};

    for (const struct line_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->kind == ENTRY_BLOCK_START)
            figures.cpu_ns += method->annotation->blocks.at[entry->index].cpu_ns;
        if (entry->kind != ENTRY_COUNT)
            continue;
        figures.has_count = entry->line;
        figures.count += method->counts.at[entry->index].runs;
        figures.part += method->counts.at[entry->index].instructions;
        figures.estimate |= method->counts.at[entry->index].runs_estimate;
    }
    return figures;
}

static void note_entry(struct printer *printer, const struct annotation *annotation,
                       const struct line_entry *entry)
{
    if (entry->kind == ENTRY_BLOCK_END)
        printer_note_edges(printer, annotation, entry->index, true);
    else if (entry->kind == ENTRY_EXIT)
        printer_note_exit(printer, &annotation->profile->exits.at[entry->index]);
    else if (entry->kind == ENTRY_CALLEE)
        printer_note_callee(printer, annotation->callees.at[entry->index].method,
                            annotation->callees.at[entry->index].calls);
    else
        printer_note_helper_time(printer, &annotation->blocks.at[entry->index]);
}

static void line_notes(const void *context, struct printer *printer, const struct line_entry *entries,
                       uint32_t count)
{
    const struct method_lines *method = context;

    for (uint32_t n = 0, noted = 0; n < count; n++) {
        if (entries[n].kind == ENTRY_COUNT)
            continue;
        if (noted++ == MOST_NOTES) {
            sink_printf(printer_note(printer), "%u more", count - n);
            return;
        }
        note_entry(printer, method->annotation, &entries[n]);
    }
}

static void add_entry(struct method_lines *method, struct source_position at, enum entry_kind kind,
                      uint32_t index)
{
    cli_need(array_push(&method->lines.entries, (struct line_entry){at.source, at.line, kind, index}));
}

static void add_counts(struct method_lines *method)
{
    const struct profile *profile = method->annotation->profile;
    struct line_counter counter;

    cli_need(line_counter_open(&counter, profile));
    array_each (shape, &profile->shapes) {
        if (shape->method != method->annotation->method)
            continue;
        cli_need(line_counter_count(&counter, shape));
        array_each (line, &counter.lines) {
            if (line_is_whole_function(line))
                continue;
            add_entry(method, line->position, ENTRY_COUNT, method->counts.count);
            cli_need(array_push(&method->counts, *line));
        }
    }
    line_counter_close(&counter);
}

static void add_block(struct method_lines *method, uint32_t shown)
{
    const struct annotation *annotation = method->annotation;
    const struct profile *profile = annotation->profile;
    const struct shown_block *block = &annotation->blocks.at[shown];

    if (block->cpu_ns || block->callee_ns)
        add_entry(method, annotation_position(annotation, shown), ENTRY_BLOCK_START, shown);
    if (!annotation_block(annotation, shown)->runs)
        return;
    if (block->links.count > 1)
        add_entry(method, position_in_block(profile, block->block, NONE), ENTRY_BLOCK_END, shown);
    span_each (n, group_of(&annotation->exits, block->block)) {
        const struct profile_exit *exit = &profile->exits.at[annotation->exits.rows[n]];

        if (exit->taken)
            add_entry(method, position_of_exit(profile, exit), ENTRY_EXIT, annotation->exits.rows[n]);
    }
    span_each (n, block->callees)
        add_entry(method, annotation->callees.at[n].position, ENTRY_CALLEE, n);
}

void show_source(struct printer *printer, const struct annotation *annotation)
{
    struct method_lines method = {
        annotation, .lines = {.context = &method, .figures = line_figures, .notes = line_notes}};

    add_counts(&method);
    for (uint32_t shown = 0; shown < annotation->blocks.count; shown++)
        add_block(&method, shown);
    show_lines(printer, &method.lines, "runs", annotation->profile->methods.at[annotation->method].source);
    array_free(&method.counts);
}
