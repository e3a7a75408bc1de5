/*
 * Evaluates filters on a profile.
 *
 * A filter's value is linear in the counts: a block's runs times what its instructions add, less each exit
 * times what it skips, plus each call times the difference that knowing its callee makes.
 */
#include "export/command/disassembly/filters.h"

#include "export/command/disassembly/listing.h"
#include "export/command/disassembly/origins.h"
#include "export/command/disassembly/sums.h"
#include "export/profile/totals.h"

struct candidate_list {
    ARRAY(struct candidate) list;
    struct candidates view;
};

struct evaluator {
    const struct filters *filters;
    const struct profile *profile;
    const struct listing *listing;
    struct match_cache cache;
    struct sums sums;
    struct weight *weights;
    unsigned counted;               /* The facets that some filter counts. */
    unsigned asked[FACET_CALL + 1]; /* By facet counted: the facets that such filters mention. */
    struct groups sites;            /* By block. */
    struct call_origins origins;
    struct groups calls; /* By block. */
    ARRAY(struct cut) opcode_cuts;
    bool out_of_memory;

    /* The block at hand. */
    uint32_t index;
    const struct profile_block *block;
    const struct listed_block *listed;
    bool parallel; /* Its nth step is its nth declared instruction. */
    struct candidate_list opcodes, call_steps;
};

static int compare_candidates(const void *left, const void *right)
{
    return COMPARE(((const struct candidate *)left)->value, ((const struct candidate *)right)->value);
}

static void add_candidate(struct evaluator *evaluator, struct candidate_list *list, uint32_t value,
                          uint32_t times)
{
    evaluator->out_of_memory |= !array_push(&list->list, (struct candidate){value, times});
}

/* Joins equal candidates, and empties the list for the next block while its view stays valid. */
static void finish_candidates(struct candidate_list *list)
{
    struct candidates view = {.at = list->list.at};

    array_sort(&list->list, compare_candidates);
    array_each (candidate, &list->list) {
        view.times += candidate->times;
        if (view.count && view.at[view.count - 1].value == candidate->value)
            list->list.at[view.count - 1].times += candidate->times;
        else
            list->list.at[view.count++] = *candidate;
    }
    list->view = view;
    list->list.count = 0;
}

static text_id opcode_at(const struct evaluator *evaluator, uint32_t position)
{
    struct span opcodes = evaluator->block->opcodes;

    return position < opcodes.count ? evaluator->profile->opcodes.at[opcodes.first + position] : 0;
}

static uint32_t instruction_at(const struct evaluator *evaluator, uint32_t position)
{
    return evaluator->listing->steps.at[evaluator->listed->steps.first + position].instruction;
}

static void gather_candidates(struct evaluator *evaluator, bool has_calls)
{
    const struct profile_block *block = evaluator->block;
    const unsigned *asked = evaluator->asked;

    if (asked[FACET_MACHINE] & FACET_OPCODE || (has_calls && asked[FACET_OPCODE] & FACET_CALL))
        for (uint32_t n = 0; n < block->opcodes.count; n++)
            add_candidate(evaluator, &evaluator->opcodes, opcode_at(evaluator, n), 1);
    if (!evaluator->opcodes.list.count)
        add_candidate(evaluator, &evaluator->opcodes, 0, 1);
    else if (block->instructions > block->opcodes.count)
        add_candidate(evaluator, &evaluator->opcodes, 0, block->instructions - block->opcodes.count);
    finish_candidates(&evaluator->opcodes);

    for (uint32_t n = 0; has_calls && n < evaluator->listed->steps.count; n++) {
        uint32_t instruction = instruction_at(evaluator, n);

        if (instruction_is(decoder_instruction(evaluator->listing->decoder, instruction), CLASS_CALL))
            add_candidate(evaluator, &evaluator->call_steps, instruction, 1);
    }
    finish_candidates(&evaluator->call_steps);
}

static void clear_weights(struct evaluator *evaluator)
{
    memset(evaluator->weights, 0, evaluator->filters->list.count * sizeof *evaluator->weights);
}

/* Marks the filters that count one of `counted` and mention all of `asked`. */
static void mark_estimates(struct evaluator *evaluator, unsigned counted, unsigned asked)
{
    for (uint32_t n = 0; n < evaluator->filters->list.count; n++) {
        const struct filter *filter = &evaluator->filters->list.at[n];

        evaluator->weights[n].estimate |=
            filter_counts(filter) & counted && (filter->facets & asked) == asked;
    }
}

/* Subtracts one machine or VM instruction from the weights. */
static void subtract_instruction(struct evaluator *evaluator, enum facet facet, uint32_t position)
{
    bool known = facet == FACET_OPCODE || (evaluator->parallel && evaluator->asked[facet] & FACET_OPCODE);

    weights_add(&evaluator->cache, evaluator->weights, facet,
                ONLY(facet == FACET_MACHINE ? instruction_at(evaluator, position) : NONE),
                known ? ONLY(opcode_at(evaluator, position)) : evaluator->opcodes.view, NONE, -1);
}

/* Goes backwards, so that on reaching a cut the weights are minus what it skips. */
static void add_instructions(struct evaluator *evaluator, enum facet facet, uint32_t position,
                             const struct cut *cuts, uint32_t cut_count)
{
    clear_weights(evaluator);
    for (;; subtract_instruction(evaluator, facet, --position)) {
        for (; cut_count && cuts[cut_count - 1].step >= position; cut_count--) {
            uint32_t exit = cuts[cut_count - 1].exit;

            sums_add_count(&evaluator->sums, COUNT_EXIT, exit, evaluator->profile->exits.at[exit].taken,
                           evaluator->weights);
        }
        if (!position)
            break;
    }
    for (uint32_t n = 0; n < evaluator->filters->list.count; n++)
        evaluator->weights[n].amount *= -1;
    if (facet == FACET_MACHINE && evaluator->listed->estimate)
        mark_estimates(evaluator, FACET_MACHINE, 0);
    sums_add_count(&evaluator->sums, COUNT_BLOCK, evaluator->index, evaluator->block->runs,
                   evaluator->weights);
}

static int compare_steps(const void *left, const void *right)
{
    return COMPARE(((const struct cut *)left)->step, ((const struct cut *)right)->step);
}

static void add_opcodes(struct evaluator *evaluator)
{
    evaluator->opcode_cuts.count = 0;
    span_each (n, evaluator->listed->cuts) {
        struct cut cut = evaluator->listing->cuts.at[n];

        cut.step = evaluator->profile->exits.at[cut.exit].executed;
        evaluator->out_of_memory |= !array_push(&evaluator->opcode_cuts, cut);
    }
    array_sort(&evaluator->opcode_cuts, compare_steps);
    add_instructions(evaluator, FACET_OPCODE, evaluator->block->opcodes.count, evaluator->opcode_cuts.at,
                     evaluator->opcode_cuts.count);
}

/* The calling instruction has already been counted as if it had no callee. This replaces that weight. */
static void add_callee_weights(struct evaluator *evaluator, enum facet facet, struct candidates instructions,
                               struct candidates opcodes, uint32_t callee)
{
    if (!(evaluator->asked[facet] & FACET_CALL))
        return;
    weights_add(&evaluator->cache, evaluator->weights, facet, instructions, opcodes, callee, 1);
    weights_add(&evaluator->cache, evaluator->weights, facet, instructions, opcodes, NONE, -1);
}

/* `at` is the declared instruction that makes the call, or NONE. */
static void set_call_weights(struct evaluator *evaluator, uint32_t callee, uint32_t at)
{
    struct candidates opcodes = at == NONE ? evaluator->opcodes.view : ONLY(opcode_at(evaluator, at));
    bool located = evaluator->parallel && at < evaluator->listed->steps.count;

    clear_weights(evaluator);
    add_callee_weights(evaluator, FACET_MACHINE,
                       located ? ONLY(instruction_at(evaluator, at)) : evaluator->call_steps.view, opcodes,
                       callee);
    if (evaluator->block->opcodes.count)
        add_callee_weights(evaluator, FACET_OPCODE, ONLY(NONE), opcodes, callee);
    /* Filters that ignore callees have come back to zero, whatever the candidates. */
    for (uint32_t n = 0; n < evaluator->filters->list.count; n++)
        evaluator->weights[n].estimate &= !!(evaluator->filters->list.at[n].facets & FACET_CALL);
    weights_add(&evaluator->cache, evaluator->weights, FACET_CALL, ONLY(NONE), ONLY(0), callee, 1);
}

static void add_sites(struct evaluator *evaluator)
{
    span_each (n, group_of(&evaluator->sites, evaluator->index)) {
        const struct profile_site *site = &evaluator->profile->sites.at[evaluator->sites.rows[n]];

        if (site->calls) {
            set_call_weights(evaluator, site->callee, site->at);
            sums_add_count(&evaluator->sums, COUNT_SITE, evaluator->sites.rows[n], site->calls,
                           evaluator->weights);
        }
    }
}

static void add_indirect_calls(struct evaluator *evaluator, bool ambiguous)
{
    span_each (n, group_of(&evaluator->calls, evaluator->index)) {
        uint32_t row = evaluator->calls.rows[n];

        if (evaluator->origins.list.at[row].ambiguous != ambiguous)
            continue;
        set_call_weights(evaluator, evaluator->profile->calls.at[row].callee, NONE);
        if (ambiguous)
            mark_estimates(evaluator, FACET_MACHINE | FACET_OPCODE, FACET_CALL);
        sums_add_call(&evaluator->sums, &evaluator->profile->calls.at[row], evaluator->weights);
    }
}

static void add_block(struct evaluator *evaluator, uint32_t index)
{
    const struct profile_block *block = &evaluator->profile->blocks.at[index];
    const struct profile_shape *shape = &evaluator->profile->shapes.at[block->shape];
    const struct listed_block *listed = &evaluator->listing->blocks[index];
    bool indirect = group_of(&evaluator->calls, index).count;
    bool has_calls = indirect || group_of(&evaluator->sites, index).count;

    evaluator->index = index;
    evaluator->block = block;
    evaluator->listed = listed;
    evaluator->parallel = evaluator->listing->unit_is_machine && listed->steps.count == block->instructions;
    gather_candidates(evaluator, has_calls);
    if (block->runs && listed->steps.count && evaluator->counted & FACET_MACHINE)
        add_instructions(evaluator, FACET_MACHINE, listed->steps.count,
                         listed->cuts.count ? &evaluator->listing->cuts.at[listed->cuts.first] : NULL,
                         listed->cuts.count);
    if (block->runs && block->opcodes.count && evaluator->counted & FACET_OPCODE)
        add_opcodes(evaluator);
    add_sites(evaluator);
    add_indirect_calls(evaluator, false);
    if (shape->flags & SHAPE_ESTIMATE) {
        clear_weights(evaluator);
        mark_estimates(evaluator, evaluator->counted, 0);
        sums_add_count(&evaluator->sums, COUNT_BLOCK, index, 0, evaluator->weights);
    }
    sums_flush(&evaluator->sums, shape->method, index);
    if (indirect) {
        add_indirect_calls(evaluator, true);
        sums_flush(&evaluator->sums, shape->method, NONE);
    }
}

/*
 * Adds the calls that no block accounts for. That happens if a pause or zeroing fell between a block's entry
 * and its call.
 */
static void add_blockless_calls(struct evaluator *evaluator)
{
    for (uint32_t row = 0; row < evaluator->origins.list.count; row++) {
        const struct profile_call *call = &evaluator->profile->calls.at[row];

        if (evaluator->origins.list.at[row].block != NONE || call->caller == NONE)
            continue;
        clear_weights(evaluator);
        weights_add(&evaluator->cache, evaluator->weights, FACET_CALL, ONLY(NONE), ONLY(0), call->callee, 1);
        sums_add_call(&evaluator->sums, call, evaluator->weights);
        sums_flush(&evaluator->sums, call->caller, NONE);
    }
}

static bool find_origins(struct evaluator *evaluator)
{
    return call_origins_find(&evaluator->origins, evaluator->profile) &&
           groups_build(&evaluator->calls, &evaluator->origins.list, block, evaluator->profile->blocks.count);
}

static bool count_uncovered(const struct evaluator *evaluator, uint64_t *uncovered, struct error *error)
{
    struct totals totals = {0};
    bool ok = totals_compute(&totals, evaluator->profile, error);
    unsigned asked = evaluator->asked[FACET_MACHINE] | evaluator->asked[FACET_OPCODE];

    for (uint32_t n = 0; ok && n < evaluator->profile->blocks.count; n++)
        if ((asked & FACET_MACHINE && !evaluator->listing->blocks[n].steps.count) ||
            (asked & FACET_OPCODE && !evaluator->profile->blocks.at[n].opcodes.count))
            *uncovered += totals.block_instructions[n];
    totals_free(&totals);
    return ok;
}

static bool add_everything(struct evaluator *evaluator, struct filter_values *values, struct error *error)
{
    const struct profile *profile = evaluator->profile;
    uint32_t filters = evaluator->filters->list.count;

    array_each (filter, &evaluator->filters->list) {
        evaluator->counted |= filter_counts(filter);
        evaluator->asked[filter_counts(filter)] |= filter->facets;
    }
    evaluator->weights = calloc((size_t)filters + 1, sizeof *evaluator->weights);
    if (!evaluator->weights || !match_cache_open(&evaluator->cache))
        return fail_memory(error);
    if (!sums_open(&evaluator->sums, profile, values, filters))
        return fail_memory(error);
    if (!groups_build(&evaluator->sites, &profile->sites, block, profile->blocks.count) ||
        !find_origins(evaluator))
        return fail_memory(error);
    for (uint32_t block = 0; block < profile->blocks.count; block++)
        add_block(evaluator, block);
    add_blockless_calls(evaluator);
    if (evaluator->out_of_memory || evaluator->cache.out_of_memory)
        return fail_memory(error);
    if (!sums_close(&evaluator->sums))
        return fail_input(error, "a counter passes 2^64");
    return count_uncovered(evaluator, &values->uncovered, error);
}

static bool evaluate(const struct filters *filters, const struct listing *listing,
                     struct filter_values *values, struct error *error)
{
    struct evaluator evaluator = {
        .filters = filters,
        .profile = listing->profile,
        .listing = listing,
        .cache = {.filters = filters, .profile = listing->profile, .decoder = listing->decoder},
    };
    bool ok = add_everything(&evaluator, values, error);

    match_cache_free(&evaluator.cache);
    sums_free(&evaluator.sums);
    groups_free(&evaluator.sites);
    groups_free(&evaluator.calls);
    free(evaluator.weights);
    array_free(&evaluator.origins.list);
    array_free(&evaluator.opcode_cuts);
    array_free(&evaluator.opcodes.list);
    array_free(&evaluator.call_steps.list);
    return ok;
}

bool filters_evaluate(const struct filters *filters, const struct profile *const *profiles,
                      struct filter_values *values, uint32_t profile_count, struct error *error)
{
    struct decoder decoder = {0};
    struct listing *listings = calloc(profile_count, sizeof *listings);
    bool ok = listings || fail_memory(error);
    unsigned facets = 0;

    memset(values, 0, profile_count * sizeof *values);
    array_each (filter, &filters->list)
        facets |= filter->facets;
    for (uint32_t n = 0; ok && facets && n < profile_count; n++)
        ok = listing_build(&listings[n], profiles[n], &decoder, facets & FACET_MACHINE ? ALL_METHODS : NONE,
                           error);
    ok = ok && filters_check(filters, profiles, profile_count, &decoder, error);
    for (uint32_t n = 0; ok && facets && n < profile_count; n++)
        ok = evaluate(filters, &listings[n], &values[n], error);
    for (uint32_t n = 0; listings && n < profile_count; n++) {
        listing_free(&listings[n]);
        if (!ok)
            filter_values_free(&values[n]);
    }
    free(listings);
    decoder_free(&decoder);
    return ok;
}
