/* Decodes the machine code of a profile's blocks, and works out which instructions each early exit skips. */
#include "export/command/disassembly/listing.h"

#include "export/base/search.h"
#include "export/profile/model/unit.h"

static uint32_t method_of(const struct profile *profile, uint32_t block)
{
    return profile->shapes.at[profile->blocks.at[block].shape].method;
}

static bool add_piece(struct listing *listing, uint32_t code_index, bool *frameless, struct error *error)
{
    const struct profile_code *code = &listing->profile->codes.at[code_index];
    struct listed_block *block = &listing->blocks[code->block];
    uint32_t before = 0;

    if (!block->codes.count++) {
        block->codes.first = code_index;
        block->steps.first = listing->steps.count;
    }
    if (block->steps.count && listing->steps.at)
        before =
            listing->steps.at[listing->steps.count - 1].at + listing->steps.at[listing->steps.count - 1].size;
    if (!decoder_start(listing->decoder, code->isa, error))
        return false;
    for (uint32_t done = 0; done < code->bytes.count; block->steps.count++) {
        const uint8_t *bytes = listing->profile->code_bytes.at + code->bytes.first + done;
        struct decoded decoded = decoder_next(listing->decoder, code->isa, bytes, code->bytes.count - done);

        if (decoded.instruction == NONE ||
            !array_push(&listing->steps, (struct step){decoded.instruction, before + done, decoded.size}))
            return fail_memory(error);
        *frameless |= decoder_instruction(listing->decoder, decoded.instruction)->reuses_frame_pointer;
        block->estimate |= decoded.size_is_guess;
        done += decoded.size;
    }
    return true;
}

/* The frame pointer leads to the stack only in methods that never put anything else in it. */
static bool add_steps(struct listing *listing, uint32_t only, struct error *error)
{
    const struct profile *profile = listing->profile;
    bool *frameless = calloc((size_t)profile->methods.count + 1, sizeof *frameless);
    bool ok = frameless || fail_memory(error);

    for (uint32_t code = 0; ok && code < profile->codes.count; code++) {
        uint32_t method = method_of(profile, profile->codes.at[code].block);

        if (only == ALL_METHODS || only == method)
            ok = add_piece(listing, code, &frameless[method], error);
    }
    for (uint32_t block = 0; ok && block < profile->blocks.count; block++) {
        listing->blocks[block].estimate |=
            profile->shapes.at[profile->blocks.at[block].shape].flags & (SHAPE_ESTIMATE | SHAPE_CODE_VARIES);
        if (frameless[method_of(profile, block)] && listing->steps.at)
            span_each (n, listing->blocks[block].steps)
                listing->steps.at[n].instruction =
                    listing->decoder->known.at[listing->steps.at[n].instruction].frameless;
    }
    free(frameless);
    return ok;
}

/*
 * An exit that does not give its position in the machine code is placed in proportion to the instructions
 * that it executed.
 */
static uint32_t first_skipped(struct listing *listing, const struct profile_exit *exit)
{
    struct listed_block *block = &listing->blocks[exit->block];
    uint32_t declared = listing->profile->blocks.at[exit->block].instructions;

    if (exit->code_bytes != NONE)
        return search_first(i, block->steps.count,
                            listing->steps.at[block->steps.first + i].at >= exit->code_bytes);
    block->estimate |= !listing->unit_is_machine || declared != block->steps.count;
    if (exit->executed >= declared)
        return block->steps.count;
    return (uint32_t)((uint64_t)block->steps.count * exit->executed / declared);
}

static int compare_cuts(const void *left, const void *right)
{
    const struct cut *a = left, *b = right;

    return a->block != b->block ? COMPARE(a->block, b->block)
           : a->step != b->step ? COMPARE(a->step, b->step)
                                : COMPARE(a->exit, b->exit);
}

static bool add_cuts(struct listing *listing)
{
    for (uint32_t n = 0; n < listing->profile->exits.count; n++) {
        const struct profile_exit *exit = &listing->profile->exits.at[n];

        if (exit->taken &&
            !array_push(&listing->cuts, (struct cut){exit->block, n, first_skipped(listing, exit)}))
            return false;
    }
    array_sort(&listing->cuts, compare_cuts);
    for (uint32_t n = 0; n < listing->cuts.count; n++) {
        struct span *cuts = &listing->blocks[listing->cuts.at[n].block].cuts;

        if (!cuts->count++)
            cuts->first = n;
    }
    return true;
}

bool listing_build(struct listing *listing, const struct profile *profile, struct decoder *decoder,
                   uint32_t method, struct error *error)
{
    *listing = (struct listing){
        .profile = profile,
        .decoder = decoder,
        .unit_is_machine = unit_is_machine(profile),
        .blocks = calloc((size_t)profile->blocks.count + 1, sizeof *listing->blocks),
    };
    if (!listing->blocks)
        return fail_memory(error);
    return add_steps(listing, method, error) && (add_cuts(listing) || fail_memory(error));
}

void listing_free(struct listing *listing)
{
    free(listing->blocks);
    array_free(&listing->steps);
    array_free(&listing->cuts);
}

struct step_cursor step_cursor_begin(const struct listing *listing, uint32_t block)
{
    return (struct step_cursor){
        .listing = listing,
        .block = &listing->blocks[block],
        .executed = listing->profile->blocks.at[block].runs,
    };
}

bool step_cursor_next(struct step_cursor *cursor)
{
    const struct listing *listing = cursor->listing;

    if (cursor->next_step == cursor->block->steps.count)
        return false;
    for (; cursor->next_cut < cursor->block->cuts.count; cursor->next_cut++) {
        const struct cut *cut = &listing->cuts.at[cursor->block->cuts.first + cursor->next_cut];
        uint64_t taken = listing->profile->exits.at[cut->exit].taken;

        if (cut->step > cursor->next_step)
            break;
        /* A pause or zeroing can fall between a block's entry and its exit. */
        cursor->executed -= MIN(taken, cursor->executed);
    }
    cursor->step = &listing->steps.at[cursor->block->steps.first + cursor->next_step++];
    cursor->instruction = decoder_instruction(listing->decoder, cursor->step->instruction);
    return true;
}
