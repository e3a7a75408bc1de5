#include "export/command/disassembly/mix.h"

#include "export/command/disassembly/groups.h"
#include "export/command/disassembly/listing.h"
#include "export/profile/totals.h"

/* Executions by mnemonic, for one part of the mix. */
struct tally {
    uint64_t *executed;
    ARRAY(uint32_t) used; /* Has room for every mnemonic. */
};

struct mixer {
    struct mix *mix;
    struct decoder decoder;
    struct listing listing;
    struct totals totals;
    struct groups shapes; /* By method. */
    struct tally method, all;
};

static bool tally_open(struct tally *tally, uint32_t mnemonics)
{
    tally->executed = calloc((size_t)mnemonics + 1, sizeof *tally->executed);
    return tally->executed && array_reserve(&tally->used, mnemonics);
}

static void tally_free(struct tally *tally)
{
    free(tally->executed);
    array_free(&tally->used);
}

static void add_instruction(struct mix_part *part, struct tally *tally, const struct walk *walk)
{
    const struct instruction *instruction = walk->instruction;

    if (!tally->executed[instruction->mnemonic])
        tally->used.at[tally->used.count++] = instruction->mnemonic;
    tally->executed[instruction->mnemonic] += walk->executed;
    part->executed += walk->executed;
    part->main[__builtin_ctz(instruction->classes)] += walk->executed;
    for (unsigned rest = instruction->classes; rest; rest &= rest - 1)
        part->classes[__builtin_ctz(rest)] += walk->executed;
}

static void add_coverage(struct mix_part *part, const struct mixer *mixer, uint32_t block)
{
    const struct listed_block *listed = &mixer->listing.blocks[block];

    *(listed->steps.count ? &part->covered : &part->uncovered) += mixer->totals.block_instructions[block];
    part->estimate |=
        listed->estimate && listed->steps.count && mixer->listing.profile->blocks.at[block].runs;
}

static bool add_block(struct mixer *mixer, struct mix_part *part, uint32_t block, struct error *error)
{
    struct mix_part *all = &mixer->mix->all;

    add_coverage(part, mixer, block);
    add_coverage(all, mixer, block);
    for (struct walk walk = walk_begin(&mixer->listing, block); walk_next(&walk) && walk.executed;) {
        if (walk.executed > UINT64_MAX - all->executed)
            return fail_input(error, "the number of machine instructions passes 2^64");
        add_instruction(part, &mixer->method, &walk);
        add_instruction(all, &mixer->all, &walk);
    }
    return true;
}

static int compare_mnemonics(const void *left, const void *right)
{
    const struct mix_mnemonic *a = left, *b = right;

    return a->executed != b->executed ? COMPARE(b->executed, a->executed) : strcmp(a->name, b->name);
}

/* Moves the tally into the part's rows, leaving it empty. */
static bool close_part(struct mixer *mixer, struct mix_part *part, struct tally *tally)
{
    struct mix *mix = mixer->mix;

    part->mnemonics = (struct span){mix->mnemonics.count, tally->used.count};
    array_each (used, &tally->used) {
        struct mix_mnemonic row = {.executed = tally->executed[*used]};

        memcpy(row.name, decoder_word(&mixer->decoder, *used), sizeof row.name);
        if (!array_push(&mix->mnemonics, row))
            return false;
        tally->executed[*used] = 0;
    }
    if (tally->used.count)
        qsort(&mix->mnemonics.at[part->mnemonics.first], tally->used.count, sizeof *mix->mnemonics.at,
              compare_mnemonics);
    tally->used.count = 0;
    return true;
}

static bool add_methods(struct mixer *mixer, const struct profile *profile, struct error *error)
{
    uint32_t mnemonics = mixer->decoder.mnemonics.list.count;

    mixer->mix->methods = calloc((size_t)profile->methods.count + 1, sizeof *mixer->mix->methods);
    if (!mixer->mix->methods || !tally_open(&mixer->method, mnemonics) ||
        !tally_open(&mixer->all, mnemonics) ||
        !groups_build(&mixer->shapes, &profile->shapes, method, profile->methods.count))
        return fail_memory(error);
    for (uint32_t method = 0; method < profile->methods.count; method++) {
        struct mix_part *part = &mixer->mix->methods[method];

        span_each (n, group_of(&mixer->shapes, method))
            span_each (block, profile->shapes.at[mixer->shapes.rows[n]].blocks)
                if (!add_block(mixer, part, block, error))
                    return false;
        if (!close_part(mixer, part, &mixer->method))
            return fail_memory(error);
    }
    return close_part(mixer, &mixer->mix->all, &mixer->all) || fail_memory(error);
}

bool mix_compute(struct mix *mix, const struct profile *profile, struct error *error)
{
    struct mixer mixer = {.mix = mix};

    *mix = (struct mix){0};

    bool ok = totals_compute(&mixer.totals, profile, error) &&
              listing_build(&mixer.listing, profile, &mixer.decoder, ALL_METHODS, error) &&
              add_methods(&mixer, profile, error);

    tally_free(&mixer.method);
    tally_free(&mixer.all);
    groups_free(&mixer.shapes);
    totals_free(&mixer.totals);
    listing_free(&mixer.listing);
    decoder_free(&mixer.decoder);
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
