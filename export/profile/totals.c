/* Adds up a profile's counts by block, by method and overall, and detects overflow. */
#include "export/profile/totals.h"

static bool overflows(const struct profile *profile, uint32_t method, struct error *error)
{
    if (method == NONE)
        return fail_input(error, "the profile's totals overflow 64 bits");
    return fail_input(error, "the totals of '%s' overflow 64 bits",
                      profile_text(profile, profile->methods.at[method].name));
}

/* Ties go to the block that a stored profile lists first, so that the order of rows does not decide. */
static bool is_hotter(const struct profile *profile, uint32_t block, uint32_t rival)
{
    if (rival == NONE)
        return true;

    const struct profile_block *a = &profile->blocks.at[block], *b = &profile->blocks.at[rival];

    if (a->runs != b->runs || a->shape == b->shape)
        return a->runs > b->runs;
    return profile_shape_order(&profile->shapes.at[a->shape], &profile->shapes.at[b->shape]) < 0;
}

/*
 * Subtracts the instructions that the exit skipped. One thread's part of a profile may have an exit without
 * the block's entry before it, so the result stops at zero.
 */
static void take_exit(uint64_t *instructions, const struct profile_block *block,
                      const struct profile_exit *exit)
{
    uint32_t rest = block->instructions > exit->executed ? block->instructions - exit->executed : 0;
    uint64_t skipped;

    if (__builtin_mul_overflow(exit->taken, rest, &skipped) || skipped > *instructions)
        skipped = *instructions;
    *instructions -= skipped;
}

static bool add_shape(struct totals *totals, const struct profile *profile, const struct profile_shape *shape)
{
    struct method_totals *method = &totals->methods[shape->method];
    const struct profile_block *blocks = profile->blocks.at;
    bool fits = profile_count_add(&method->compilations, shape->compilations);
    uint32_t hottest = shape->blocks.first;

    method->estimate |= shape->flags & SHAPE_ESTIMATE;
    if (!shape->blocks.count)
        return fits;
    if (!(shape->flags & SHAPE_FRAGMENT))
        fits &= profile_count_add(&method->entries, blocks[shape->blocks.first].runs);
    span_each (i, shape->blocks) {
        fits &=
            !__builtin_mul_overflow(blocks[i].runs, blocks[i].instructions, &totals->block_instructions[i]);
        fits &= profile_count_add(&method->block_runs, blocks[i].runs);
        hottest = blocks[i].runs > blocks[hottest].runs ? i : hottest;
    }
    if (is_hotter(profile, hottest, method->hottest_block))
        method->hottest_block = hottest;
    span_each (i, shape->exits) {
        const struct profile_exit *exit = &profile->exits.at[i];

        take_exit(&totals->block_instructions[exit->block], &blocks[exit->block], exit);
    }
    span_each (i, shape->blocks)
        fits &= profile_count_add(&method->instructions, totals->block_instructions[i]);
    span_each (i, shape->sites)
        if (profile->methods.at[profile->sites.at[i].callee].kind == METHOD_HELPER)
            fits &= profile_count_add(&method->helper_calls, profile->sites.at[i].calls);
    return fits;
}

static bool add_methods(struct totals *totals, const struct profile *profile, struct error *error)
{
    array_each (shape, &profile->shapes)
        if (!add_shape(totals, profile, shape))
            return overflows(profile, shape->method, error);
    array_each (call, &profile->calls)
        if (profile->methods.at[call->callee].kind == METHOD_HELPER &&
            !profile_count_add(&totals->methods[call->caller].helper_calls, call->calls))
            return overflows(profile, call->caller, error);
    array_each (time, &profile->times) {
        uint32_t method = time->callee != NONE ? time->callee : time->method;

        if (!profile_count_add(&totals->all.cpu_ns, time->cpu_ns) ||
            !profile_count_add(&totals->all.samples, time->samples))
            return overflows(profile, NONE, error);
        if (method != NONE) {
            totals->methods[method].cpu_ns += time->cpu_ns;
            totals->methods[method].samples += time->samples;
        }
    }
    return true;
}

static bool add_all(struct totals *totals, const struct profile *profile, struct error *error)
{
    struct method_totals *all = &totals->all;

    for (uint32_t i = 0; i < profile->methods.count; i++) {
        const struct method_totals *method = &totals->methods[i];

        if (!profile_count_add(&all->compilations, method->compilations) ||
            !profile_count_add(&all->entries, method->entries) ||
            !profile_count_add(&all->block_runs, method->block_runs) ||
            !profile_count_add(&all->instructions, method->instructions) ||
            !profile_count_add(&all->helper_calls, method->helper_calls))
            return overflows(profile, NONE, error);
        if (method->hottest_block != NONE && is_hotter(profile, method->hottest_block, all->hottest_block))
            all->hottest_block = method->hottest_block;
        all->estimate |= method->estimate;
    }
    return true;
}

bool totals_compute(struct totals *totals, const struct profile *profile, struct error *error)
{
    *totals = (struct totals){.block_instructions = calloc(profile->blocks.count + 1UL, sizeof(uint64_t)),
                              .methods = calloc(profile->methods.count + 1UL, sizeof *totals->methods),
                              .all.hottest_block = NONE};
    if (!totals->block_instructions || !totals->methods) {
        totals_free(totals);
        return fail_memory(error);
    }
    for (uint32_t i = 0; i < profile->methods.count; i++)
        totals->methods[i].hottest_block = NONE;
    if (add_methods(totals, profile, error) && add_all(totals, profile, error))
        return true;
    totals_free(totals);
    return false;
}

void totals_free(struct totals *totals)
{
    free(totals->block_instructions);
    free(totals->methods);
    *totals = (struct totals){0};
}

cost totals_cost(const struct totals *totals, const struct profile *profile, uint32_t method,
                 uint32_t measure)
{
    cost sum = 0;

    if (measure >= profile_stored_measures(profile)) {
        const struct method_totals *own = method == NONE ? &totals->all : &totals->methods[method];

        return (uint64_t[BLOCK_MEASURES]){own->instructions, own->block_runs, own->helper_calls, own->cpu_ns,
                                          own->samples}[measure];
    }
    array_each (position, &profile->positions)
        if (method == NONE || position->method == method)
            sum += profile->costs.at[position->costs + measure];
    return sum;
}

void totals_list_costs(const struct totals *totals, const struct profile *profile, cost *by_method)
{
    size_t stored = profile_stored_measures(profile), count = profile_measure_count(profile);

    array_each (position, &profile->positions)
        for (size_t i = 0; i < stored; i++)
            by_method[position->method * count + i] += profile->costs.at[position->costs + i];
    for (uint32_t method = 0; method < profile->methods.count; method++)
        for (size_t i = stored; i < count; i++)
            by_method[method * count + i] = totals_cost(totals, profile, method, (uint32_t)i);
}
