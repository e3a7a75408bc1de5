/* Adds up a profile's counts by block, by method and overall, saturating any total that would overflow. */
#include "export/profile/totals.h"

#include "export/profile/model/unit.h"

int totals_shape_order(const struct profile *profile, const struct profile_shape *a,
                       const struct profile_shape *b)
{
    return a->source != b->source ? strcmp(profile_text(profile, a->source), profile_text(profile, b->source))
                                  : profile_shape_order(a, b);
}

/* Ties go to the block that a stored profile lists first, so that the order of rows does not decide. */
static bool is_hotter(const struct profile *profile, uint32_t block, uint32_t rival)
{
    if (rival == NONE)
        return true;

    const struct profile_block *a = &profile->blocks.at[block], *b = &profile->blocks.at[rival];

    if (a->runs != b->runs || a->shape == b->shape)
        return a->runs > b->runs;
    return totals_shape_order(profile, &profile->shapes.at[a->shape], &profile->shapes.at[b->shape]) < 0;
}

static uint32_t skipped_by(const struct profile *profile, const struct profile_exit *exit)
{
    uint32_t size = profile->blocks.at[exit->block].instructions;

    return size - MIN(exit->executed, size);
}

uint64_t totals_of_thread(const struct profile *profile, const struct profile_thread *thread)
{
    cost sum = 0;

    array_each (own, &thread->counts) {
        if (own->kind == COUNT_BLOCK)
            sum += (cost)own->count * profile->blocks.at[own->index].instructions;
        else if (own->kind == COUNT_EXIT)
            sum -= (cost)own->count * skipped_by(profile, &profile->exits.at[own->index]);
    }
    return count_saturate(MAX(sum, 0));
}

/* Leaves in `block_instructions` what each block's exits skipped, for count_executed(). */
static void count_skipped(struct totals *totals, const struct profile *profile)
{
    array_each (exit, &profile->exits)
        profile_count_add(&totals->block_instructions[exit->block],
                          count_saturate((cost)exit->taken * skipped_by(profile, exit)));
}

/* One thread's part of a profile may have an exit without the entry before it, so this stops at zero. */
static uint64_t count_executed(const struct profile_block *block, uint64_t skipped)
{
    cost whole = (cost)block->runs * block->instructions;

    return skipped == COUNT_SATURATED ? skipped : count_saturate(whole - MIN(whole, skipped));
}

static uint64_t count_fragment_entries(const struct profile *profile, const struct profile_shape *shape)
{
    uint64_t entries = profile->blocks.at[shape->blocks.first].runs;

    span_each (i, shape->edges)
        if (profile->edges.at[i].to == shape->blocks.first)
            entries -= MIN(entries, profile->edges.at[i].taken);
    return entries;
}

static void add_shape(struct totals *totals, const struct profile *profile, const struct profile_shape *shape)
{
    struct method_totals *method = &totals->methods[shape->method];
    const struct profile_block *blocks = profile->blocks.at;
    uint32_t hottest = shape->blocks.first;

    profile_count_add(&method->compilations, shape->compilations);
    method->estimate |= shape->flags & SHAPE_ESTIMATE;
    if (!shape->blocks.count)
        return;
    if (shape->flags & SHAPE_FRAGMENT)
        profile_count_add(&method->fragment_entries, count_fragment_entries(profile, shape));
    else
        profile_count_add(&method->entries, blocks[shape->blocks.first].runs);
    span_each (i, shape->blocks) {
        totals->block_instructions[i] = count_executed(&blocks[i], totals->block_instructions[i]);
        profile_count_add(&method->instructions, totals->block_instructions[i]);
        profile_count_add(&method->block_runs, blocks[i].runs);
        hottest = blocks[i].runs > blocks[hottest].runs ? i : hottest;
    }
    if (is_hotter(profile, hottest, method->hottest_block))
        method->hottest_block = hottest;
    span_each (i, shape->sites)
        if (profile->methods.at[profile->sites.at[i].callee].kind == METHOD_HELPER)
            profile_count_add(&method->helper_calls, profile->sites.at[i].calls);
}

static void add_time(struct method_totals *totals, const struct profile_time *time)
{
    profile_count_add(&totals->cpu_ns, time->cpu_ns);
    profile_count_add(&totals->samples, time->samples);
}

static void add_methods(struct totals *totals, const struct profile *profile)
{
    count_skipped(totals, profile);
    array_each (shape, &profile->shapes)
        add_shape(totals, profile, shape);
    array_each (call, &profile->calls)
        if (profile->methods.at[call->callee].kind == METHOD_HELPER)
            profile_count_add(&totals->methods[call->caller].helper_calls, call->calls);
    array_each (time, &profile->times) {
        uint32_t method = time->callee != NONE ? time->callee : time->method;

        add_time(&totals->all, time);
        if (method != NONE)
            add_time(&totals->methods[method], time);
    }
}

static void mark_saturation(struct method_totals *totals)
{
    totals->saturated = totals->instructions == COUNT_SATURATED || totals->block_runs == COUNT_SATURATED ||
                        totals->helper_calls == COUNT_SATURATED;
    totals->estimate |= totals->saturated;
}

static void add_all(struct totals *totals, const struct profile *profile)
{
    struct method_totals *all = &totals->all;

    for (uint32_t i = 0; i < profile->methods.count; i++) {
        struct method_totals *method = &totals->methods[i];

        mark_saturation(method);
        profile_count_add(&all->compilations, method->compilations);
        profile_count_add(&all->entries, method->entries);
        profile_count_add(&all->block_runs, method->block_runs);
        profile_count_add(&all->instructions, method->instructions);
        profile_count_add(&all->helper_calls, method->helper_calls);
        if (method->hottest_block != NONE && is_hotter(profile, method->hottest_block, all->hottest_block))
            all->hottest_block = method->hottest_block;
        all->estimate |= method->estimate;
    }
    mark_saturation(all);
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
    add_methods(totals, profile);
    add_all(totals, profile);
    return true;
}

void totals_free(struct totals *totals)
{
    free(totals->block_instructions);
    free(totals->methods);
    *totals = (struct totals){0};
}

uint64_t totals_of_unit(const struct totals *totals, const struct profile *profile, const char *unit)
{
    uint64_t sum = 0;

    for (uint32_t i = 0; i < profile->methods.count; i++)
        if (strcmp(profile_text(profile, unit_of_method(profile, &profile->methods.at[i])), unit) == 0)
            profile_count_add(&sum, totals->methods[i].instructions);
    return sum;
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
