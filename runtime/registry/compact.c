#include "runtime/registry/compact.h"

#include "export/store/period.h"
#include "runtime/control/regions.h"
#include "runtime/registry/ids.h"
#include "runtime/registry/log.h"

enum {
    LEAST_GARBAGE_BYTES = 2 << 20
};

static struct {
    size_t bytes, archive_bytes;
    uint64_t counters;
    _Atomic bool due;
} garbage;

void compact_note_garbage(size_t log_bytes, uint32_t counters)
{
    garbage.bytes += log_bytes;
    garbage.counters += counters;
    garbage.due = (garbage.bytes > LEAST_GARBAGE_BYTES &&
                   garbage.bytes > (log_size() + 2 * garbage.archive_bytes) / 8) ||
                  garbage.bytes > (host.store.geometry.area_bytes - log_size()) / 2 ||
                  garbage.counters > ids_counters_left() / 4;
}

/* The method that a record is about, or NULL. */
static struct method_record *method_of(const struct log_record *record)
{
    if (record->type == LOG_NOTE || record->type == LOG_ENDED)
        return NULL;
    return ids_method(ID_CLASS(record->id) == ID_COUNTER ? registry_counter(record->id).method : record->id);
}

static void mark_called_methods(void)
{
    for (const struct log_record *record = NULL; (record = log_next(record));)
        if ((record->type == LOG_SITE || record->type == LOG_ALWAYS_CALLS) && ids_method(record->b) &&
            method_of(record)->state == METHOD_LIVE)
            ids_method(record->b)->called = true;
}

static bool is_about_name(const struct log_record *record)
{
    return ID_CLASS(record->id) == ID_METHOD && record->type <= LOG_TAGS;
}

static bool is_ended_row(const struct log_record *record)
{
    return record->type == LOG_ENDED;
}

static bool bears_on_counts(const struct log_record *record)
{
    const struct method_record *method = method_of(record);

    return !method || method->state != METHOD_LIVE || method->counted || is_about_name(record);
}

/* Catalogues only the methods that were run or retired, so that the memory taken follows those. */
static bool snapshot_counted_methods(struct store *store, struct store_snapshot *snapshot,
                                     struct error *error)
{
    store_forget(store);
    store->catalog.wants = is_ended_row;

    bool ok = store_take_snapshot(store, snapshot, error);

    array_each (row, &snapshot->now.rows)
        array_each (entry, &row->entries)
            if (ok && registry_counter(entry->id).kind != COUNTER_UNUSED)
                ids_method(registry_counter(entry->id).method)->counted = true;
    store_forget(store);
    store->catalog.wants = bears_on_counts;
    ok = ok && store_read_log(store, snapshot->state, error);
    store->catalog.wants = NULL;
    return ok;
}

static bool is_still_needed(const struct log_record *record)
{
    const struct method_record *method = method_of(record);

    return !method || method->state == METHOD_LIVE || (method->called && is_about_name(record));
}

static bool write_next_log(const struct raw_counts *after)
{
    struct log_writer writer = log_begin_next();
    const struct method_record *method;

    mark_called_methods();
    log_copy(&writer, is_still_needed);
    for (iprof_method_id id = ID_MAKE(ID_METHOD, 0); (method = ids_method(id)); id++)
        if (method->state >= METHOD_RETIRED && method->called)
            log_write(&writer, (struct log_record){LOG_RETIRE, .id = id, .a = 1}, NULL);
    array_each (row, &after->rows)
        if (row->ended)
            log_write_counts(&writer, row);
    log_publish_next(&writer);
    return !writer.failed;
}

/* Nothing changes until the commit, which a failure, an outsider's action or a kill simply prevents. */
static void compact(void)
{
    struct store *store = &host.store;
    struct raw_counts after = {0};
    struct error error;
    struct store_snapshot snapshot;
    bool ok = snapshot_counted_methods(store, &snapshot, &error) &&
              compact_counters(&after, &store->catalog, &snapshot.now) && regions_compact(&snapshot, &after);

    for (uint32_t i = 0; ok && i < snapshot.adjustments.period_count; i++) {
        struct period before = snapshot.adjustments.periods[i];

        ok = compact_period(&snapshot.adjustments.periods[i], &before, &store->catalog, &snapshot, &after,
                            &error);
        period_free(&before);
    }
    store_forget(store);
    ok = ok && write_next_log(&after) && store_commit(store, &snapshot, true, &error);
    regions_end_compaction(ok);
    if (ok) {
        log_switch();
        ids_reclaim();
        garbage.bytes = garbage.counters = 0;
        garbage.archive_bytes = snapshot.adjustments.periods[PERIOD_RUN].archive.count;
    }
    raw_counts_clear(&after);
    store_snapshot_free(&snapshot);
}

void compact_if_due(void)
{
    if (!garbage.due || !host_lock(LOCK_READER | LOCK_WRITER))
        return;
    if (atomic_exchange(&garbage.due, false) && host.stage == HOST_RUNNING)
        compact();
    host_leave();
}
