/* Selects threads, methods or a unit by setting to zero the counts that are left out. */
#include "export/profile/select.h"

#include "export/profile/merge/merge.h"
#include "export/profile/model/schema.h"
#include "export/profile/model/unit.h"
#include "export/profile/totals.h"

static void clear_costs(struct profile *profile, uint32_t first)
{
    for (uint32_t i = 0; i < profile_stored_measures(profile); i++)
        profile->costs.at[first + i] = 0;
}

static void clear_call(struct profile *profile, struct profile_call *call)
{
    call->calls = 0;
    clear_costs(profile, call->costs);
}

static void clear_time(struct profile_time *time)
{
    time->cpu_ns = time->samples = time->wall_ns = 0;
}

static void clear_totals(struct profile_thread *thread)
{
    thread->block_runs = thread->instructions = thread->helper_calls = 0;
}

static bool is_kept(const bool *kept, uint32_t index)
{
    return index != NONE && kept[index];
}

/* ---- Threads ---- */

static void count_from_thread_counts(struct profile *profile)
{
    for (enum count_kind kind = 0; kind < COUNT_KINDS; kind++)
        for (uint32_t i = 0; i < schema_rows(profile, count_table(kind))->count; i++)
            *count_total(profile, kind, i) = 0;
    array_each (thread, &profile->threads)
        array_each (per_thread, &thread->counts)
            profile_count_add(count_total(profile, per_thread->kind, per_thread->index), per_thread->count);
}

void select_threads(struct profile *profile, const bool *kept)
{
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        if (!kept[i]) {
            profile->threads.at[i].counts.count = 0;
            clear_totals(&profile->threads.at[i]);
        }
    }
    count_from_thread_counts(profile);
    array_each (call, &profile->calls)
        if (!is_kept(kept, call->thread))
            clear_call(profile, call);
    array_each (time, &profile->times)
        if (!is_kept(kept, time->thread))
            clear_time(time);
    array_each (frame, &profile->frames)
        if (!is_kept(kept, frame->thread))
            frame->entries = frame->instructions = 0;
    array_each (position, &profile->positions)
        if (!is_kept(kept, position->thread))
            clear_costs(profile, position->costs);
    array_each (jump, &profile->jumps)
        if (!is_kept(kept, profile->positions.at[jump->from].thread))
            jump->executed = jump->taken = 0;
    array_each (link, &profile->links)
        if (!is_kept(kept, link->thread))
            link->taken = 0;
    array_each (stat, &profile->stats)
        if (!is_kept(kept, stat->thread))
            stat->count = 0;
    profile->ticks.count = 0;
}

/* ---- Methods ---- */

static bool is_helper(const struct profile *profile, uint32_t method)
{
    return profile->methods.at[method].kind == METHOD_HELPER;
}

static bool keeps_call(const struct profile *profile, const bool *kept, uint32_t caller, uint32_t callee)
{
    bool to_method = callee != NONE && profile->methods.at[callee].kind == METHOD_GENERATED;

    return is_kept(kept, caller) || (to_method ? profile->one_unit : is_kept(kept, callee));
}

static void clear_shape(struct profile *profile, const struct profile_shape *shape, const bool *kept)
{
    span_each (i, shape->blocks)
        profile->blocks.at[i].runs = 0;
    span_each (i, shape->edges)
        profile->edges.at[i].taken = 0;
    span_each (i, shape->sites)
        if (!keeps_call(profile, kept, shape->method, profile->sites.at[i].callee))
            profile->sites.at[i].calls = 0;
}

static void recount_thread(struct profile *profile, struct profile_thread *thread)
{
    uint32_t left = 0;

    clear_totals(thread);
    array_each (per_thread, &thread->counts) {
        if (!*count_total(profile, per_thread->kind, per_thread->index))
            continue;
        thread->counts.at[left++] = *per_thread;
        if (per_thread->kind == COUNT_BLOCK)
            profile_count_add(&thread->block_runs, per_thread->count);
        else if (per_thread->kind == COUNT_SITE &&
                 is_helper(profile, profile->sites.at[per_thread->index].callee))
            profile_count_add(&thread->helper_calls, per_thread->count);
    }
    thread->counts.count = left;
    thread->instructions = totals_of_thread(profile, thread);
}

static void clear_methods(struct profile *profile, const bool *kept)
{
    array_each (shape, &profile->shapes)
        if (!kept[shape->method])
            clear_shape(profile, shape, kept);
    array_each (exit, &profile->exits)
        if (!kept[profile_block_method(profile, exit->block)])
            exit->taken = 0;
    array_each (link, &profile->links)
        if (!kept[profile_block_method(profile, link->block)])
            link->taken = 0;
    array_each (thread, &profile->threads)
        recount_thread(profile, thread);
    array_each (call, &profile->calls) {
        if (!keeps_call(profile, kept, call->caller, call->callee))
            clear_call(profile, call);
        if (call->thread != NONE && is_helper(profile, call->callee))
            profile_count_add(&profile->threads.at[call->thread].helper_calls, call->calls);
    }
    array_each (time, &profile->times)
        if (!keeps_call(profile, kept, time->method, time->callee))
            clear_time(time);
    array_each (position, &profile->positions)
        if (!kept[position->method])
            clear_costs(profile, position->costs);
    array_each (tick, &profile->ticks)
        if (!is_kept(kept, tick->method))
            tick->block_runs = tick->instructions = tick->helper_calls = 0;
}

void select_methods(struct profile *profile, const bool *kept)
{
    clear_methods(profile, kept);
    profile->frames.count = 0;
    profile->flags &= ~(uint32_t)PROFILE_STACKS;
}

/* ---- Units ---- */

static int compare_units(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool units_gather(unit_list *units, const struct profile *profile)
{
    uint32_t kept = 0;

    array_each (shape, &profile->shapes) {
        const char *unit = profile_text(profile, unit_of_shape(profile, shape));
        bool repeats = units->count && units->at[units->count - 1] == unit;

        if (!repeats && unit_includes(profile, shape->method) && !array_push(units, unit))
            return false;
    }
    array_sort(units, compare_units);
    array_each (unit, units)
        if (!kept || strcmp(units->at[kept - 1], *unit) != 0)
            units->at[kept++] = *unit;
    units->count = kept;
    return true;
}

bool select_unit(struct profile *part, const struct profile *whole, const char *unit, struct error *error)
{
    if (!profile_merge(part, whole, error))
        return false;
    part->unit = profile_intern(part, unit);
    part->one_unit = true;

    bool *kept = part->out_of_memory ? NULL : calloc(part->methods.count + 1UL, sizeof *kept);

    if (!kept)
        return fail_memory(error);
    for (uint32_t i = 0; i < part->methods.count; i++) {
        struct profile_method *method = &part->methods.at[i];

        if (method->kind == METHOD_GENERATED && !method->unit &&
            part->unit) /* Or it would take the new one. */
            method->unit = profile_intern(part, "(another unit)");
        kept[i] = method->kind == METHOD_GENERATED && method->unit == part->unit;
    }
    clear_methods(part, kept);
    array_each (frame, &part->frames)
        if (!kept[frame->method])
            frame->instructions = 0;
    free(kept);
    return !part->out_of_memory || fail_memory(error);
}
