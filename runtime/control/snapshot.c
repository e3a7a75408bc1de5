#include "runtime/control/snapshot.h"

#include "export/profile/model/unit.h"
#include "export/profile/select.h"
#include "export/profile/totals.h"
#include "runtime/host/guard.h"
#include "runtime/host/options.h"
#include "runtime/threads/census.h"

static int compare_rows(const void *left, const void *right)
{
    const iprof_row *a = left, *b = right;
    int order = COMPARE(b->counts.instructions, a->counts.instructions);

    order = order ? order : strcmp(a->name, b->name);
    order = order ? order : strcmp(a->module, b->module);
    return order ? order : strcmp(a->tier, b->tier);
}

static iprof_counts counts_of(const struct profile *profile, const struct method_totals *totals)
{
    return (iprof_counts){totals->entries, totals->block_runs, totals->instructions, totals->helper_calls,
                          totals->estimate || (profile->flags & PROFILE_INCOMPLETE)};
}

static bool list_methods(struct iprof_snapshot *snapshot, const struct totals *totals)
{
    const struct profile *profile = &snapshot->profile;
    bool ok = true;

    array_each (method, &profile->methods)
        if (method->kind == METHOD_GENERATED)
            ok = ok &&
                 array_push(&snapshot->methods,
                            (iprof_row){profile_text(profile, method->name),
                                        profile_text(profile, method->module),
                                        profile_text(profile, method->tier),
                                        counts_of(profile, &totals->methods[method - profile->methods.at])});
    array_sort(&snapshot->methods, compare_rows);
    return ok;
}

static bool list_threads(struct iprof_snapshot *snapshot, const struct profile *profile,
                         struct totals *totals)
{
    bool ok = true;

    totals->all.estimate |= snapshot->total.estimate;
    snapshot->total = counts_of(profile, &totals->all);
    array_each (thread, &profile->threads)
        ok = ok &&
             array_push(&snapshot->threads, (iprof_row){profile_text(profile, thread->name),
                                                        "",
                                                        "",
                                                        {0, thread->block_runs, thread->instructions,
                                                         thread->helper_calls, snapshot->total.estimate}});
    array_sort(&snapshot->threads, compare_rows);
    return ok;
}

static bool list_rows(struct iprof_snapshot *snapshot, struct error *error)
{
    const struct profile *profile = &snapshot->profile;
    struct totals totals = {0};
    bool ok = totals_compute(&totals, profile, error) && list_methods(snapshot, &totals);

    if (ok && unit_is_mixed(profile)) {
        totals_free(&totals);
        ok = select_unit(&snapshot->one_unit, profile, profile_text(profile, profile->unit), error) &&
             totals_compute(&totals, &snapshot->one_unit, error);
        profile = &snapshot->one_unit;
    }
    ok = ok && list_threads(snapshot, profile, &totals);
    totals_free(&totals);
    return ok;
}

iprof_status snapshot_finish(iprof_snapshot *snapshot, bool filled, iprof_snapshot **out)
{
    struct error error;

    if (filled && list_rows(snapshot, &error)) {
        *out = snapshot;
        return IPROF_OK;
    }
    iprof_snapshot_free(snapshot);
    return IPROF_NO_MEMORY;
}

iprof_status iprof_snapshot_take(iprof_snapshot **out)
{
    if (!out)
        return IPROF_INVALID;
    *out = NULL;
    if (!options_enabled())
        return IPROF_OFF;

    GUARD(guard, LOCK_READER);
    struct error error;

    if (guard.status != IPROF_OK)
        return guard.status;
    census_check_gs();

    iprof_snapshot *snapshot = calloc(1, sizeof *snapshot);

    return snapshot_finish(
        snapshot, snapshot && store_profile(&snapshot->profile, host.store, &snapshot->counts_by_id, &error),
        out);
}

void iprof_snapshot_free(iprof_snapshot *snapshot)
{
    if (!snapshot)
        return;

    GUARD(guard, 0);

    profile_free(&snapshot->profile);
    profile_free(&snapshot->one_unit);
    thread_counts_free(&snapshot->counts_by_id);
    array_free(&snapshot->methods);
    array_free(&snapshot->threads);
    free(snapshot);
}

iprof_counts iprof_snapshot_total(const iprof_snapshot *snapshot)
{
    return snapshot ? snapshot->total : (iprof_counts){0};
}

static bool get_row(const iprof_row *rows, size_t count, size_t index, iprof_row *row)
{
    if (row && index < count)
        *row = rows[index];
    return index < count;
}

bool iprof_snapshot_method(const iprof_snapshot *snapshot, size_t index, iprof_row *row)
{
    return snapshot && get_row(snapshot->methods.at, snapshot->methods.count, index, row);
}

bool iprof_snapshot_thread(const iprof_snapshot *snapshot, size_t index, iprof_row *row)
{
    return snapshot && get_row(snapshot->threads.at, snapshot->threads.count, index, row);
}

uint64_t iprof_snapshot_count(const iprof_snapshot *snapshot, uint32_t id)
{
    return snapshot ? thread_counts_get(&snapshot->counts_by_id, id, 0) : 0;
}
