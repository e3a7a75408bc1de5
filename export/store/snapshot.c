#include "export/store/snapshot.h"

#include "export/store/keyed.h"
#include "export/store/shard.h"

#include <errno.h>

enum {
    MOST_ATTEMPTS = 100
};

static bool append_from(struct area *area, uint64_t start, uint64_t end, struct sink *out)
{
    char *to = start <= end && end <= area->size ? sink_reserve(out, end - start) : NULL;

    if (!to || !area_read(area, start, to, end - start))
        return false;
    out->size += end - start;
    return true;
}

bool store_put_bytes(struct store *store, unsigned area, const struct sink *bytes)
{
    uint64_t size = bytes->size;

    return !bytes->error && area_write(&store->areas[area], sizeof size, bytes->bytes, size) &&
           area_write(&store->areas[area], 0, &size, sizeof size);
}

bool store_get_bytes(struct store *store, unsigned area, struct sink *bytes)
{
    uint64_t size;

    bytes->size = 0;

    bool ok = area_read(&store->areas[area], 0, &size, sizeof size) &&
              append_from(&store->areas[area], sizeof size, sizeof size + size, bytes);

    atomic_thread_fence(
        memory_order_acquire); /* Before the caller checks the word that its writer released. */
    return ok;
}

bool store_is_unsettled(const struct store *store)
{
    return store->header->planned && !store->header->at_rest;
}

/* ---- The catalog ---- */

static void forget_catalog(struct store_snapshot *snapshot)
{
    catalog_free(&snapshot->catalog);
    sink_finish(&snapshot->records);
    snapshot->records = SINK_IN_MEMORY;
    snapshot->log_bytes = snapshot->archive_bytes = 0;
    snapshot->next_archive_id = ID_ARCHIVED | 1;
}

void snapshot_pin(struct store_snapshot *snapshot)
{
    uint32_t generation = snapshot->manifest.generation;

    snapshot->commit = store_pin(snapshot->store);
    snapshot->pinned = true;
    snapshot->manifest = snapshot->store->header->manifests[snapshot->commit % 2];
    if (!snapshot->next_archive_id || snapshot->manifest.generation != generation)
        forget_catalog(snapshot);
}

void snapshot_unpin(struct store_snapshot *snapshot)
{
    if (snapshot->pinned)
        store_unpin(snapshot->store, snapshot->commit);
    snapshot->pinned = false;
}

static bool copy_log_to(struct store_snapshot *snapshot, struct store *store, uint32_t log, uint64_t end)
{
    if (end <= snapshot->log_bytes)
        return true;
    if (log >= MOST_LOGS ||
        !append_from(&store->areas[AREA_LOG + log], snapshot->log_bytes, end, &snapshot->records))
        return false;
    snapshot->log_bytes = end;
    return true;
}

/* In the host, the inherited segments are mapped as part of its own log. */
static bool copy_log(struct store_snapshot *snapshot, struct error *error)
{
    struct store *store = snapshot->store;
    const struct store_header *header = store->header;
    uint32_t log = snapshot->manifest.log % MOST_LOGS;
    bool inherits = !store_is_own(store) && snapshot->manifest.generation == header->first_generation;

    for (uint32_t i = 0; inherits && i < MIN(header->segment_count, MOST_SEGMENTS); i++) {
        if (!store->ancestors[i])
            return fail_input(error, "the registrations that the process inherited cannot be found");
        if (!copy_log_to(snapshot, store->ancestors[i], header->segments[i].log, header->segments[i].end))
            return fail_memory(error);
    }
    return copy_log_to(snapshot, store, log, header->log_bytes[log]) || fail_memory(error);
}

/* An exit's part names its block by an id that is absolute already. */
static uint32_t archive_id(uint32_t packed, const void *first_id)
{
    uint32_t first = *(const uint32_t *)first_id;

    return !packed ? ID_MAKE(ID_METHOD, first) : packed & ID_ARCHIVED ? packed : first + packed - 1;
}

static bool unpack_part(struct store_snapshot *snapshot, const uint8_t **in, const uint8_t *end)
{
    uint32_t size, counter_count;

    if (!log_unpack_number(in, end, &size) || !log_unpack_number(in, end, &counter_count) || size > end - *in)
        return false;
    end = *in + size;
    for (struct log_record header; *in < end; *in += header.size) {
        if (!log_unpack_header(in, end, &header))
            return false;

        struct log_record *record =
            (struct log_record *)sink_reserve(&snapshot->records, log_record_bytes(header.size));

        if (!record)
            return false;
        *record = header;
        memcpy(record + 1, *in, header.size);
        log_renumber(record, archive_id, &snapshot->next_archive_id);
        snapshot->records.size += log_record_bytes(header.size);
    }
    snapshot->next_archive_id = archive_next_id(snapshot->next_archive_id, counter_count);
    return true;
}

static bool unpack_archive(struct store_snapshot *snapshot, struct error *error)
{
    struct sink packed = SINK_IN_MEMORY;
    bool ok = append_from(&snapshot->store->areas[AREA_ARCHIVE], snapshot->archive_bytes,
                          snapshot->manifest.archive_bytes, &packed);

    for (const uint8_t *in = (uint8_t *)packed.bytes; ok && in < (uint8_t *)packed.bytes + packed.size;)
        ok = unpack_part(snapshot, &in, (uint8_t *)packed.bytes + packed.size);
    snapshot->archive_bytes = snapshot->manifest.archive_bytes;
    sink_finish(&packed);
    return ok || fail_memory(error);
}

/* The log comes first, since the archive's records name its helpers and opcodes. */
bool snapshot_read_catalog(struct store_snapshot *snapshot, struct error *error)
{
    bool ok = copy_log(snapshot, error);

    if (ok && snapshot->archive_bytes < snapshot->manifest.archive_bytes)
        ok = unpack_archive(snapshot, error);
    snapshot->catalog.capacity = snapshot->store->geometry.capacity;
    ok = ok && catalog_extend(&snapshot->catalog, snapshot->records.bytes, snapshot->records.size, error);
    if (!ok)
        forget_catalog(snapshot);
    return ok;
}

/* ---- Counts ---- */

static bool read_bucket(struct catalog *catalog, const struct bucket *bucket, struct raw_counts *raw)
{
    uint64_t serial = bucket->serial, tag = bucket->tag;
    struct thread_counts *thread = serial == SERIAL_FREE ? NULL : raw_counts_get(raw, serial);

    if (!thread)
        return serial == SERIAL_FREE;
    if (TAG_KIND(tag) != PLAIN_COUNTER)
        return keyed_append(thread, tag, bucket->key, bucket->values[0], bucket->values[1]);
    for (uint32_t i = 0; i < BUCKET_VALUES; i++) {
        struct raw_count count = {tag + i, 0, bucket->values[i]};
        struct named *method = count.value ? catalog_named(catalog, (uint32_t)count.tag) : NULL;

        if (method)
            method->repeats = count.value;
        else if (count.value && !array_push(&thread->entries, count))
            return false;
    }
    return true;
}

/* The host may be part-way through copying the journal to the buckets, so the journal's version is used. */
bool snapshot_read_buckets(struct store_snapshot *snapshot, struct raw_counts *raw)
{
    struct area *buckets = &snapshot->store->areas[AREA_BUCKETS];
    struct area *journal = &snapshot->store->areas[AREA_JOURNAL + snapshot->commit % 2];
    uint32_t count = snapshot->manifest.bucket_count;
    bool *replaced = calloc(count + 1UL, sizeof *replaced), ok = replaced;

    for (uint32_t i = 0; ok && i < snapshot->manifest.journal_count; i++) {
        const struct bucket *bucket = area_item(journal, struct bucket, i);

        ok = bucket && read_bucket(&snapshot->catalog, bucket, raw);
        if (ok)
            replaced[MIN(bucket->replaces, count)] = true;
    }
    for (uint32_t i = 0; ok && i < count; i++) {
        const struct bucket *bucket = area_item(buckets, struct bucket, i);

        ok = bucket && (replaced[i] || read_bucket(&snapshot->catalog, bucket, raw));
    }
    free(replaced);
    return ok;
}

/* Counters that the host has archived, or issued since the catalog was read, are not described. */
/* An indirect site is registered when it is first called, so it must play no part in its method's shape. */
static struct raw_count as_indirect_calls(const struct log_record *site, uint64_t calls)
{
    return (struct raw_count){TAG(KEYED_INDIRECT_CALLS, site->a), log_callee(site), calls};
}

bool snapshot_tidy(const struct store_snapshot *snapshot, struct thread_counts *counts)
{
    const struct catalog *catalog = &snapshot->catalog;
    uint32_t kept = 0;

    array_each (entry, &counts->entries) {
        uint32_t counter = tag_counter(entry->tag), index = counter ? catalog_item(catalog, counter) : 0;
        const struct catalog_item *item = &catalog->items.at[index];
        const struct log_record *record =
            index && item->kind == ITEM_HIDDEN ? catalog_record(catalog, item->record) : NULL;

        if (record && record->type == LOG_INDIRECT_SITE)
            counts->entries.at[kept++] = as_indirect_calls(record, entry->value);
        else if (index || !counter)
            counts->entries.at[kept++] = *entry;
    }
    counts->entries.count = kept;
    return thread_counts_sort(counts);
}

static bool read_ended_thread(const struct log_record *record, struct raw_counts *raw)
{
    struct log_thread ended;

    memcpy(&ended, record + 1, sizeof ended);
    if (!array_push(&raw->threads,
                    (struct thread_counts){.serial = log_record_wide(record), .pooled = ended.pooled}))
        return false;

    struct thread_counts *thread = &raw->threads.at[raw->threads.count - 1];

    for (unsigned i = 0; ended.pooled && i < THREAD_TOTALS; i++)
        if (!keyed_append(thread, TAG(KEYED_TOTAL, 0), i, ended.totals[i], 0))
            return false;
    thread->name = strdup((const char *)(record + 1) + sizeof ended);
    return thread->name;
}

static char *copy_slot_name(const struct store_slot *slot)
{
    char name[SLOT_NAME_BYTES] = "";

    for (size_t i = 0; i < sizeof name - 1; i++)
        if (!(name[i] = atomic_load_explicit(&slot->name[i], memory_order_relaxed)))
            break;
    return strdup(name);
}

static bool read_slot(struct store_snapshot *snapshot, uint32_t index)
{
    const struct store_slot *slot = area_item(&snapshot->store->areas[AREA_SLOTS], struct store_slot, index);
    uint64_t owner = slot ? slot->owner : SERIAL_FREE;

    if (owner == SERIAL_FREE || owner & SLOT_ARCHIVED_BY(snapshot->commit))
        return slot;

    struct thread_counts *thread =
        raw_counts_get(&snapshot->now, owner & SLOT_SHARED ? SERIAL_SPARE : SLOT_SERIAL(owner));

    if (thread && !thread->name)
        thread->name = copy_slot_name(slot);
    return thread && thread->name && shard_read(snapshot->store, index, thread);
}

static bool read_counts(struct store_snapshot *snapshot)
{
    uint32_t slot_count = MIN(snapshot->store->header->slot_count, snapshot->store->geometry.slot_limit);
    bool ok = true;

    array_each (place, &snapshot->catalog.threads)
        ok = ok && read_ended_thread(catalog_record(&snapshot->catalog, *place), &snapshot->now);
    raw_counts_sort(&snapshot->now);
    snapshot->unsettled = store_is_unsettled(snapshot->store);
    for (uint32_t slot = 0; ok && slot < slot_count; slot++)
        ok = read_slot(snapshot, slot);
    snapshot->unsettled |= store_is_unsettled(snapshot->store);
    ok = ok && snapshot_read_buckets(snapshot, &snapshot->now);
    array_each (thread, &snapshot->now.threads) {
        thread->pooled |= thread->serial == SERIAL_OTHERS;
        ok = ok && snapshot_tidy(snapshot, thread);
    }
    return ok;
}

/* ---- The whole ---- */

/* Pins a commit that is no older than the adjustments. False if memory ran out or they changed meanwhile. */
static bool pin_with_adjustments(struct store_snapshot *snapshot, struct error *error)
{
    _Atomic uint64_t *word = &snapshot->store->header->adjustments;
    struct sink bytes = SINK_IN_MEMORY;

    snapshot->adjustments_word = *word;
    snapshot_pin(snapshot);

    unsigned area = ADJUSTMENTS_AREA(snapshot->adjustments_word);
    bool ok = snapshot->adjustments_word < ADJUSTMENTS_VERSION_ONE ||
              store_get_bytes(snapshot->store, AREA_ADJUSTMENTS + area, &bytes);

    if (*word != snapshot->adjustments_word)
        ok = fail_errno(error, EAGAIN, "the profile keeps changing");
    else
        ok = (ok && adjustments_read(&snapshot->adjustments, bytes.bytes, bytes.size)) || fail_memory(error);
    snapshot->adjustments.paused = snapshot->adjustments_word & ADJUSTMENTS_PAUSED;
    sink_finish(&bytes);
    return ok;
}

static bool update_adjustments(struct store_snapshot *snapshot)
{
    uint32_t generation = ADJUSTMENTS_GENERATION(snapshot->adjustments_word);

    for (int i = 0; i < PERIOD_KINDS; i++) {
        struct raw_counts *adjustment = &snapshot->adjustments.periods[i].adjustment;

        if (!adjustment_follow_moves(adjustment, &snapshot->catalog, generation) ||
            !adjustment_follow_pooling(adjustment, &snapshot->catalog, &snapshot->now))
            return false;
    }
    return true;
}

/*
 * The catalog is read before the shards. A counter that it describes was zeroed before it was issued, so what
 * is then read from it cannot belong to an earlier compilation.
 */
static bool attempt(struct store_snapshot *snapshot, struct error *error)
{
    bool ok = pin_with_adjustments(snapshot, error) && snapshot_read_catalog(snapshot, error);

    if (ok && !(read_counts(snapshot) && update_adjustments(snapshot)))
        ok = fail_memory(error);
    return store_pin_held(snapshot->store, snapshot->commit)
               ? ok
               : fail_errno(error, EAGAIN, "the profile keeps changing");
}

bool snapshot_take(struct store_snapshot *snapshot, struct error *error)
{
    for (int attempts = 1; !attempt(snapshot, error); attempts++) {
        if (error->code != EAGAIN || attempts == MOST_ATTEMPTS)
            return false;
        snapshot_free(snapshot);
    }
    return true;
}

void snapshot_free(struct store_snapshot *snapshot)
{
    snapshot_unpin(snapshot);
    forget_catalog(snapshot);
    adjustments_free(&snapshot->adjustments);
    raw_counts_clear(&snapshot->now);
}
