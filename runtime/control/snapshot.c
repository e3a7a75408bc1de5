#include "runtime/control/snapshot.h"

#include "export/profile/totals.h"
#include "export/store/period.h"

typedef ARRAY(iprof_row) row_list;

struct iprof_snapshot {
    struct profile profile; /* It owns the rows' strings. */
    struct thread_counts counters;
    iprof_counts total;
    row_list methods, threads;
};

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

static bool list_rows(struct iprof_snapshot *snapshot, struct error *error)
{
    const struct profile *profile = &snapshot->profile;
    struct totals totals;
    bool ok = true;

    if (!totals_compute(&totals, profile, error))
        return false;
    snapshot->total = counts_of(profile, &totals.all);
    array_each (method, &profile->methods)
        if (method->kind == METHOD_GENERATED)
            ok = ok &&
                 array_push(&snapshot->methods,
                            (iprof_row){profile_text(profile, method->name),
                                        profile_text(profile, method->module),
                                        profile_text(profile, method->tier),
                                        counts_of(profile, &totals.methods[method - profile->methods.at])});
    array_each (thread, &profile->threads)
        ok = ok &&
             array_push(&snapshot->threads, (iprof_row){profile_text(profile, thread->name),
                                                        "",
                                                        "",
                                                        {0, thread->block_runs, thread->instructions,
                                                         thread->helper_calls, snapshot->total.estimate}});
    array_sort(&snapshot->methods, compare_rows);
    array_sort(&snapshot->threads, compare_rows);
    totals_free(&totals);
    return ok;
}

iprof_status snapshot_make(iprof_snapshot **out, const struct store_snapshot *source,
                           const struct period *period)
{
    struct iprof_snapshot *snapshot = calloc(1, sizeof *snapshot);
    struct error error;

    if (snapshot &&
        period_profile(&snapshot->profile, &host.store, source, period, &snapshot->counters, &error) &&
        list_rows(snapshot, &error)) {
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

    iprof_status status = control_enter();
    struct error error;
    struct store_snapshot snapshot;

    if (status != IPROF_OK)
        return status;
    status = IPROF_NO_MEMORY;
    if (store_take_snapshot(&host.store, &snapshot, &error)) {
        status = snapshot_make(out, &snapshot, &snapshot.adjustments.periods[PERIOD_RUN]);
        store_snapshot_free(&snapshot);
    }
    control_drop_large_catalog();
    host_leave();
    return status;
}

void iprof_snapshot_free(iprof_snapshot *snapshot)
{
    if (!snapshot)
        return;
    profile_free(&snapshot->profile);
    thread_counts_free(&snapshot->counters);
    array_free(&snapshot->methods);
    array_free(&snapshot->threads);
    free(snapshot);
}

iprof_counts iprof_snapshot_total(const iprof_snapshot *snapshot)
{
    return snapshot ? snapshot->total : (iprof_counts){0};
}

static bool get_row(const row_list *rows, size_t index, iprof_row *row)
{
    if (row && index < rows->count)
        *row = rows->at[index];
    return index < rows->count;
}

bool iprof_snapshot_method(const iprof_snapshot *snapshot, size_t index, iprof_row *row)
{
    return snapshot && get_row(&snapshot->methods, index, row);
}

bool iprof_snapshot_thread(const iprof_snapshot *snapshot, size_t index, iprof_row *row)
{
    return snapshot && get_row(&snapshot->threads, index, row);
}

uint64_t iprof_snapshot_count(const iprof_snapshot *snapshot, uint32_t id)
{
    const struct raw_count *entry =
        snapshot ? thread_counts_find(&snapshot->counters, &(struct raw_count){.id = id}) : NULL;

    return entry ? entry->value : 0;
}
