#include "runtime/compact.h"

#include "export/store/account.h"
#include "runtime/ids.h"
#include "runtime/log.h"
#include "runtime/regions.h"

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
                  garbage.bytes > (host.store.shape.area_bytes - log_size()) / 2 ||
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
static bool look_sparingly(struct store *store, struct look *look, struct error *error)
{
    store_forget(store);
    store->catalog.wants = is_ended_row;

    bool ok = store_look(store, look, error);

    array_each (row, &look->now.rows)
        array_each (entry, &row->entries)
            if (ok && registry_counter(entry->id).kind != COUNTER_UNUSED)
                ids_method(registry_counter(entry->id).method)->counted = true;
    store_forget(store);
    store->catalog.wants = bears_on_counts;
    ok = ok && store_read_log(store, look->state, error);
    store->catalog.wants = NULL;
    return ok;
}

static bool is_still_needed(const struct log_record *record)
{
    const struct method_record *method = method_of(record);

    return !method || method->state == METHOD_LIVE || (method->called && is_about_name(record));
}

static bool write_next_log(const struct ledger *after)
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
            log_write_row(&writer, row);
    log_publish_next(&writer);
    return !writer.failed;
}

/* Nothing changes until the commit, which a failure, an outsider's steering or a kill simply prevents. */
static void compact(void)
{
    struct store *store = &host.store;
    struct ledger after = {0};
    struct error error;
    struct look look;
    bool ok = look_sparingly(store, &look, &error) && compact_counters(&after, &store->catalog, &look.now) &&
              regions_compact(&look, &after);

    for (uint32_t i = 0; ok && i < look.books.account_count; i++) {
        struct account before = look.books.accounts[i];

        ok = compact_account(&look.books.accounts[i], &before, &store->catalog, &look, &after, &error);
        account_free(&before);
    }
    store_forget(store);
    ok = ok && write_next_log(&after) && store_commit(store, &look, true, &error);
    regions_end_compaction(ok);
    if (ok) {
        log_switch();
        ids_reclaim();
        garbage.bytes = garbage.counters = 0;
        garbage.archive_bytes = look.books.accounts[ACCOUNT_WHOLE].archive.count;
    }
    ledger_clear(&after);
    look_free(&look);
}

void compact_if_due(void)
{
    if (!garbage.due || !host_lock(LOCK_READER | LOCK_WRITER))
        return;
    if (atomic_exchange(&garbage.due, false) && host.stage == HOST_RUNNING)
        compact();
    host_leave();
}
