/*
 * Counts executed machine instructions by mnemonic and by class, for each method and for the whole profile.
 */
#include "export/command/disassembly/mix.h"

#include "export/command/disassembly/groups.h"
#include "export/command/disassembly/listing.h"
#include "export/profile/totals.h"

/* Executions by mnemonic, for one part of the mix. */
struct mnemonic_counts {
    uint64_t *executed;
    ARRAY(uint32_t) used; /* The mnemonics whose count is not zero. It has room for all. */
};

struct mix_builder {
    struct mix *mix;
    struct decoder decoder;
    struct listing listing;
    struct totals totals;
    struct groups shapes; /* By method. */
    struct mnemonic_counts method, all;
};

static bool counts_open(struct mnemonic_counts *counts, uint32_t mnemonics)
{
    counts->executed = calloc((size_t)mnemonics + 1, sizeof *counts->executed);
    return counts->executed && array_reserve(&counts->used, mnemonics);
}

static void counts_free(struct mnemonic_counts *counts)
{
    free(counts->executed);
    array_free(&counts->used);
}

static void add_instruction(struct mix_part *part, struct mnemonic_counts *counts,
                            const struct step_cursor *cursor)
{
    const struct instruction *instruction = cursor->instruction;

    if (!counts->executed[instruction->mnemonic])
        counts->used.at[counts->used.count++] = instruction->mnemonic;
    counts->executed[instruction->mnemonic] += cursor->executed;
    part->executed += cursor->executed;
    part->main[__builtin_ctz(instruction->classes)] += cursor->executed;
    for (unsigned rest = instruction->classes; rest; rest &= rest - 1)
        part->classes[__builtin_ctz(rest)] += cursor->executed;
}

static void add_coverage(struct mix_part *part, const struct mix_builder *builder, uint32_t block)
{
    const struct listed_block *listed = &builder->listing.blocks[block];

    *(listed->steps.count ? &part->covered : &part->uncovered) += builder->totals.block_instructions[block];
    part->estimate |=
        listed->estimate && listed->steps.count && builder->listing.profile->blocks.at[block].runs;
}

static bool add_block(struct mix_builder *builder, struct mix_part *part, uint32_t block, struct error *error)
{
    struct mix_part *all = &builder->mix->all;

    add_coverage(part, builder, block);
    add_coverage(all, builder, block);
    for (struct step_cursor cursor = step_cursor_begin(&builder->listing, block);
         step_cursor_next(&cursor) && cursor.executed;) {
        if (cursor.executed > UINT64_MAX - all->executed)
            return fail_input(error, "the number of machine instructions passes 2^64");
        add_instruction(part, &builder->method, &cursor);
        add_instruction(all, &builder->all, &cursor);
    }
    return true;
}

static int compare_mnemonics(const void *left, const void *right)
{
    const struct mix_mnemonic *a = left, *b = right;

    return a->executed != b->executed ? COMPARE(b->executed, a->executed) : strcmp(a->name, b->name);
}

/* Moves the counts into the part's rows, and resets them to zero. */
static bool close_part(struct mix_builder *builder, struct mix_part *part, struct mnemonic_counts *counts)
{
    struct mix *mix = builder->mix;

    part->mnemonics = (struct span){mix->mnemonics.count, counts->used.count};
    array_each (used, &counts->used) {
        struct mix_mnemonic row = {.executed = counts->executed[*used]};

        memcpy(row.name, decoder_word(&builder->decoder, *used), sizeof row.name);
        if (!array_push(&mix->mnemonics, row))
            return false;
        counts->executed[*used] = 0;
    }
    if (counts->used.count)
        qsort(&mix->mnemonics.at[part->mnemonics.first], counts->used.count, sizeof *mix->mnemonics.at,
              compare_mnemonics);
    counts->used.count = 0;
    return true;
}

static bool add_methods(struct mix_builder *builder, const struct profile *profile, struct error *error)
{
    uint32_t mnemonics = builder->decoder.mnemonics.list.count;

    builder->mix->methods = calloc((size_t)profile->methods.count + 1, sizeof *builder->mix->methods);
    if (!builder->mix->methods || !counts_open(&builder->method, mnemonics) ||
        !counts_open(&builder->all, mnemonics))
        return fail_memory(error);
    if (!groups_build(&builder->shapes, &profile->shapes, method, profile->methods.count))
        return fail_memory(error);
    for (uint32_t method = 0; method < profile->methods.count; method++) {
        struct mix_part *part = &builder->mix->methods[method];

        span_each (n, group_of(&builder->shapes, method))
            span_each (block, profile->shapes.at[builder->shapes.rows[n]].blocks)
                if (!add_block(builder, part, block, error))
                    return false;
        if (!close_part(builder, part, &builder->method))
            return fail_memory(error);
    }
    return close_part(builder, &builder->mix->all, &builder->all) || fail_memory(error);
}

bool mix_compute(struct mix *mix, const struct profile *profile, struct error *error)
{
    struct mix_builder builder = {.mix = mix};

    *mix = (struct mix){0};

    bool ok = totals_compute(&builder.totals, profile, error) &&
              listing_build(&builder.listing, profile, &builder.decoder, ALL_METHODS, error) &&
              add_methods(&builder, profile, error);

    counts_free(&builder.method);
    counts_free(&builder.all);
    groups_free(&builder.shapes);
    totals_free(&builder.totals);
    listing_free(&builder.listing);
    decoder_free(&builder.decoder);
    if (!ok)
        mix_free(mix);
    return ok;
}

void mix_free(struct mix *mix)
{
    free(mix->methods);
    mix->methods = NULL;
    array_free(&mix->mnemonics);
}
