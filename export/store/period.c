#include "export/store/period.h"

#include "export/profile/merge/merge.h"
#include "export/profile/native/native.h"
#include "export/store/keyed.h"

static bool is_shared(const struct thread_counts *row)
{
    return row->shared || row->serial == SERIAL_SHARED;
}

static bool is_shared_and_ended(const struct thread_counts *row)
{
    return row->shared && row->ended;
}

static bool loses_detail(const struct thread_counts *row)
{
    return row->ended > THREAD_DETAIL_LIMIT && !row->shared;
}

/* The period's counts that are not in its archive. */
static bool open_counts(struct raw_counts *counts, const struct period *period,
                        const struct store_snapshot *snapshot)
{
    return raw_counts_add(counts, &period->adjustment, 1) &&
           period_add_now(period, snapshot->adjustments.paused, counts, &snapshot->now, 1);
}

static bool add_archive(struct profile *profile, const struct period *period, struct error *error)
{
    struct profile archive = {0};
    bool ok =
        !period->archive.count || (native_read(&archive, period->archive.at, period->archive.count, error) &&
                                   profile_merge(&archive, profile, error));

    if (ok && period->archive.count) { /* In this order, so that threads take their latest names. */
        profile_free(profile);
        *profile = archive;
    } else {
        profile_free(&archive);
    }
    return ok;
}

static bool is_idle(const struct thread_counts *row)
{
    array_each (entry, &row->entries)
        if (entry->value)
            return false;
    return true;
}

/* Threads that counted nothing get no row. `keep_spare` is for atomic mode, which always has its one. */
static void drop_idle(struct raw_counts *counts, bool keep_spare)
{
    uint32_t kept = 0;

    array_each (row, &counts->rows) {
        if (is_idle(row) && !(keep_spare && row->serial == SERIAL_SPARE))
            thread_counts_free(row);
        else
            counts->rows.at[kept++] = *row;
    }
    counts->rows.count = kept;
}

static void note_loss(struct profile *profile, const char *why)
{
    profile->flags |= PROFILE_INCOMPLETE;
    profile_note(profile, why);
}

static void describe_run(struct profile *profile, const struct store *store,
                         const struct store_snapshot *snapshot)
{
    const struct store_header *header = store->header;
    char text[sizeof header->program];

    profile->program = profile_intern(profile, store_text(text, header->program));
    profile->unit = profile_intern(profile, store_text(text, header->unit));
    profile->runs = 1;
    profile->whole =
        hash_bytes(&snapshot->adjustments.zeroings, sizeof snapshot->adjustments.zeroings, header->run) | 1;
    profile->flags =
        (header->settings.time ? PROFILE_TIMED : 0) | (header->settings.calls ? PROFILE_STACKS : 0);
    for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
        if (header->losses & 1U << loss)
            note_loss(profile, loss_text(loss));
    array_each (remark, &store->catalog.remarks)
        note_loss(profile, catalog_text(&store->catalog, *remark));
    array_each (thread, &profile->threads) {
        if (thread->serial != SERIAL_SPARE)
            continue;
        thread->name = profile_intern(profile, header->settings.atomic ? "(all)" : "(unattached)");
        if (!header->settings.atomic)
            note_loss(profile,
                      "code ran on threads that were not attached, which share counters and can lose counts");
    }
    profile_name_threads(profile);
}

bool period_profile(struct profile *profile, struct store *store, const struct store_snapshot *snapshot,
                    const struct period *period, struct thread_counts *counters, struct error *error)
{
    struct raw_counts counts = {0};
    bool ok = (open_counts(&counts, period, snapshot) && raw_counts_pool(&counts, is_shared, SERIAL_SPARE)) ||
              fail_memory(error);

    drop_idle(&counts, store->header->settings.atomic);

    ok = ok && build_profile(profile, &store->catalog, &counts,
                             period->only_serial ? SCOPE_TOUCHED : SCOPE_ALL, counters, error);
    raw_counts_clear(&counts);
    ok = ok && add_archive(profile, period, error);
    if (ok)
        describe_run(profile, store, snapshot);
    ok = ok && keyed_finish(profile, error);
    ok = ok && (!profile->out_of_memory || fail_memory(error));
    if (!ok)
        profile_free(profile);
    return ok;
}

bool store_profile(struct profile *profile, struct store *store, struct thread_counts *counters,
                   struct error *error)
{
    struct store_snapshot snapshot;

    if (!store_take_snapshot(store, &snapshot, error))
        return false;

    bool ok =
        period_profile(profile, store, &snapshot, &snapshot.adjustments.periods[PERIOD_RUN], counters, error);

    store_snapshot_free(&snapshot);
    return ok;
}

/* ---- Compaction ---- */

static bool is_settled(const struct catalog *catalog, const struct raw_count *entry)
{
    if (entry->kind != PLAIN_COUNTER)
        return !keyed_needs_live_shape(catalog, entry);

    uint32_t item = catalog_item(catalog, entry->id);

    return !item || catalog_method_of(catalog, item)->retired;
}

/* Keeps either the settled entries or the others. */
static void sift(struct thread_counts *row, const struct catalog *catalog, bool settled)
{
    uint32_t kept = 0;

    array_each (entry, &row->entries)
        if (is_settled(catalog, entry) == settled)
            row->entries.at[kept++] = *entry;
    row->entries.count = kept;
}

static bool pool(struct raw_counts *raw)
{
    return raw_counts_pool(raw, is_shared_and_ended, SERIAL_SHARED) &&
           raw_counts_pool(raw, loses_detail, SERIAL_POOL);
}

bool compact_counters(struct raw_counts *after, const struct catalog *catalog, const struct raw_counts *now)
{
    if (!raw_counts_add(after, now, 1) || !pool(after))
        return false;
    array_each (row, &after->rows) {
        row->ended |= row->serial == SERIAL_SHARED || row->serial == SERIAL_POOL;
        if (row->ended && catalog->retired_count)
            sift(row, catalog, false);
    }
    return true;
}

static bool archive_totals(struct profile *archive, const struct profile *pooled)
{
    array_each (thread, &pooled->threads) {
        bool own_row = archive->threads.count < THREAD_ROW_LIMIT;
        text_id name = profile_intern(archive, own_row ? profile_text(pooled, thread->name) : "(others)");
        uint32_t index = profile_add_thread(archive, name, own_row ? thread->serial : SERIAL_OTHERS);

        if (index == NONE)
            return false;

        struct profile_thread *row = &archive->threads.at[index];

        row->pooled = true;
        row->block_runs += thread->block_runs;
        row->instructions += thread->instructions;
        row->helper_calls += thread->helper_calls;
        array_free(&row->counts);
    }
    return true;
}

static bool archive_threads(struct profile *archive, const struct catalog *catalog,
                            const struct raw_counts *counts, struct error *error)
{
    struct raw_counts chosen = {0}; /* It borrows its rows. */
    struct profile pooled = {0};
    bool ok = true;

    array_each (row, &counts->rows)
        ok = ok &&
             (!loses_detail(row) || is_idle(row) || array_push(&chosen.rows, *row) || fail_memory(error));
    ok = ok && build_profile(&pooled, catalog, &chosen, SCOPE_NONE, NULL, error) &&
         (archive_totals(archive, &pooled) || fail_memory(error));
    array_free(&chosen.rows);
    profile_free(&pooled);
    return ok;
}

static bool archive_retired(struct profile *archive, const struct catalog *catalog, struct raw_counts *counts,
                            enum scope scope, struct error *error)
{
    struct raw_counts settled = {0};
    struct profile part = {0};
    bool ok = raw_counts_add(&settled, counts, 1) && raw_counts_pool(&settled, is_shared, SERIAL_SPARE);

    array_each (row, &counts->rows)
        sift(row, catalog, false);
    array_each (row, &settled.rows)
        sift(row, catalog, true);
    drop_idle(&settled, false);
    ok = (ok || fail_memory(error)) && build_profile(&part, catalog, &settled, scope, NULL, error) &&
         profile_merge(archive, &part, error);
    raw_counts_clear(&settled);
    profile_free(&part);
    return ok;
}

bool compact_period(struct period *compacted, const struct period *period, const struct catalog *catalog,
                    const struct store_snapshot *snapshot, const struct raw_counts *after,
                    struct error *error)
{
    struct raw_counts *counts = &compacted->adjustment;
    struct profile archive = {0};
    struct sink bytes = SINK_IN_MEMORY;

    *compacted = (struct period){.only_serial = period->only_serial};

    bool ok = (open_counts(counts, period, snapshot) || fail_memory(error)) &&
              add_archive(&archive, period, error) && archive_threads(&archive, catalog, counts, error) &&
              (pool(counts) || fail_memory(error));

    if (ok && catalog->retired_count)
        ok = archive_retired(&archive, catalog, counts, period->only_serial ? SCOPE_TOUCHED : SCOPE_RETIRED,
                             error);
    if (ok) {
        native_write(&archive, &bytes);
        ok = (!bytes.error && !archive.out_of_memory &&
              array_append(&compacted->archive, bytes.bytes, bytes.size) &&
              period_add_now(period, snapshot->adjustments.paused, counts, after, -1)) ||
             fail_memory(error);
    }
    sink_finish(&bytes);
    profile_free(&archive);
    return ok;
}
