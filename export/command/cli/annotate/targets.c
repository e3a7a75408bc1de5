/* Names the targets of a method's direct calls and branches, and writes its instructions with those names. */
#include "export/command/cli/annotate/annotation.h"

#include "export/base/text.h"
#include "export/command/cli/names.h"

/* The function of the same ELF file that starts at an offset from this method's start, or NONE. */
static uint32_t function_at(const struct annotation *annotation, int64_t offset)
{
    const struct profile *profile = annotation->profile;
    const struct profile_method *own = &profile->methods.at[annotation->method];

    for (uint32_t i = 0; annotation->by_offset && own->file_address && i < profile->methods.count; i++)
        if (profile->methods.at[i].file_address == own->file_address + (uint64_t)offset &&
            profile->methods.at[i].module == own->module)
            return i;
    return NONE;
}

static bool is_call(const struct annotation *annotation, uint32_t step)
{
    return instruction_is(
        decoder_instruction(&annotation->decoder, annotation->listing.steps.at[step].instruction),
        CLASS_CALL);
}

static uint32_t count_calls(const struct annotation *annotation, struct span steps)
{
    uint32_t calls = 0;

    span_each (step, steps)
        calls += is_call(annotation, step);
    return calls;
}

/* The callee of the block's site that has `earlier` before it, if each of its `calls` has a site that says
 * where it is. */
static uint32_t callee_by_order(const struct profile *profile, uint32_t block, uint32_t earlier,
                                uint32_t calls)
{
    struct span sites = profile->shapes.at[profile->blocks.at[block].shape].sites;
    uint32_t found = NONE, count = 0, last_at = 0;

    span_each (i, sites) {
        const struct profile_site *site = &profile->sites.at[i];

        if (site->block != block)
            continue;
        if (site->at == NONE || site->at < last_at)
            return NONE;
        last_at = site->at;
        found = count++ == earlier ? site->callee : found;
    }
    return count == calls ? found : NONE;
}

/* The block's only callee, or NONE. The dynamic linker, which binds a first call, is no rival. */
static uint32_t only_callee(const struct annotation *annotation, const struct shown_block *shown)
{
    uint64_t runs = annotation->profile->blocks.at[shown->block].runs;

    span_each (i, shown->callees) {
        const struct shown_callee *callee = &annotation->callees.at[i];

        if (shown->callees.count == 1 ||
            (annotation->by_offset && callee->calls > 1 && callee->calls + 1 >= runs))
            return callee->method;
    }
    return NONE;
}

static void name_in_block(struct annotation *annotation, const struct shown_block *shown)
{
    struct span steps = annotation->listing.blocks[shown->block].steps;
    uint32_t calls = count_calls(annotation, steps), earlier = 0;

    span_each (step, steps) {
        struct step_note *note = &annotation->steps[step];
        bool calling = is_call(annotation, step), leaves = note->is_direct && note->target == NONE;
        bool ends_block = step + 1 == steps.first + steps.count;

        if (leaves)
            note->callee = function_at(annotation, note->target_address);
        if (calling && note->callee == NONE)
            note->callee = callee_by_order(annotation->profile, shown->block, earlier, calls);
        if (note->callee == NONE &&
            (calling ? calls == 1 : leaves && ends_block && !calls && annotation->by_offset))
            note->callee = only_callee(annotation, shown);
        earlier += calling;
    }
}

void annotation_name_callees(struct annotation *annotation)
{
    array_each (shown, &annotation->blocks)
        name_in_block(annotation, shown);
}

static void write_target(const struct annotation *annotation, struct sink *out, const struct step_note *note)
{
    const struct profile *profile = annotation->profile;

    sink_char(out, '<');
    if (note->target != NONE) {
        annotation_name_block(annotation, out, note->target);
    } else if (note->callee != NONE) {
        char *name = name_demangle(profile_text(profile, profile->methods.at[note->callee].name));

        text_write_printable(out, name);
        free(name);
    } else if (annotation->by_offset) { /* Code that never ran has no block, and perhaps no name. */
        uint64_t distance =
            note->target_address < 0 ? -(uint64_t)note->target_address : (uint64_t)note->target_address;

        sink_printf(out, "%c0x%llx", note->target_address < 0 ? '-' : '+', (unsigned long long)distance);
    } else {
        sink_text(out, "elsewhere");
    }
    sink_char(out, '>');
}

void annotation_write_step(struct annotation *annotation, struct sink *out, const struct step_cursor *cursor)
{
    const struct step_note *note = &annotation->steps[cursor->step - annotation->listing.steps.at];
    struct sink text = SINK_IN_MEMORY;
    struct error error;

    if (cursor->next_step == 1 && !decoder_start(&annotation->decoder, cursor->instruction->isa, &error))
        cli_die("%s", error.text);
    sink_printf(out, "%s%04llx  ", note->address < 0 ? "-" : "",
                note->address < 0 ? -(unsigned long long)note->address : (unsigned long long)note->address);
    decoder_print(&annotation->decoder, &text, cursor->step->instruction, note->bytes, cursor->step->size,
                  note->address);
    cli_need(!text.error);
    while (note->is_direct && text.size && text.bytes[text.size - 1] != ' ') /* The target is printed last. */
        text.size--;
    sink_bytes(out, text.bytes, text.size);
    sink_finish(&text);
    if (note->is_direct || note->callee != NONE) {
        sink_text(out, note->is_direct ? "" : " ");
        write_target(annotation, out, note);
    }
}
