#include "runtime/compaction/archive.h"

#include "runtime/compaction/buckets.h"
#include "runtime/host/buffer.h"
#include "runtime/registry/digests.h"

enum {
    ROOT_BITS = 14,
    PART_HEADER_BYTES = 2 * PACKED_NUMBER_BYTES
};

#define FIRST_ID (ID_ARCHIVED | 1)
#define LAST_ID (2 * ID_ARCHIVED - 1)

static struct archive {
    struct digest_map parts; /* To the id of the part's first counter. */
    uint32_t next_id;
    struct buffer packed;
} archive = {.parts.root_bits = ROOT_BITS, .next_id = FIRST_ID};

/* Packing adds to a record at most an identity, and a part's header. */
static bool reserve(size_t record_bytes, uint32_t part_count, uint32_t counter_count)
{
    size_t bytes = 2 * record_bytes + PART_HEADER_BYTES;

    if (counter_count + part_count > LAST_ID - archive.next_id || !buffer_reset(&archive.packed, bytes))
        return false;
    return area_reserve(&host.store->areas[AREA_ARCHIVE], round_now.manifest.archive_bytes + bytes) &&
           digests_reserve(&archive.parts, part_count + 1);
}

/* A method that the record names may be gone before the archive is read, so its identity takes its place. */
static void pack(struct log_record record, const void *payload)
{
    uint64_t identity = log_names_callee(&record) && ids_method(record.b) ? ids_callee(record.b) : 0;

    if (identity) {
        record = (struct log_record){record.type, sizeof identity, record.id, .a = record.a};
        payload = &identity;
    }

    uint8_t *start = (uint8_t *)archive.packed.bytes;
    uint8_t *end = log_pack_header(start + archive.packed.size, &record);

    memcpy(end, payload, record.size);
    archive.packed.size = (size_t)(end - start) + record.size;
}

/* Appends what has been packed as a new part, and returns its first id. */
static uint32_t append_part(uint32_t counter_count)
{
    struct area *area = &host.store->areas[AREA_ARCHIVE];
    uint64_t *size = &round_now.manifest.archive_bytes;
    uint8_t header[PART_HEADER_BYTES];
    uint8_t *end = log_pack_number(log_pack_number(header, (uint32_t)archive.packed.size), counter_count);
    uint32_t first = archive.next_id;

    area_write(area, *size, header, (size_t)(end - header));
    *size += (size_t)(end - header);
    area_write(area, *size, archive.packed.bytes, archive.packed.size);
    *size += archive.packed.size;
    archive.next_id = archive_next_id(first, counter_count);
    return first;
}

static struct digest packed_digest(void)
{
    return hash_digest(archive.packed.bytes, archive.packed.size);
}

/* ---- A compilation's main part ---- */

static uint32_t ordinal_of(uint32_t id, const void *unused)
{
    (void)unused;
    return ID_CLASS(id) == ID_COUNTER ? counter_notes(id)->ordinal : 0;
}

/* Rids a record of whatever differs between two compilations of the same code, except machine code. */
static void make_portable(struct log_record *record)
{
    uint32_t first_generation = host.store->header->first_generation;

    if (record->type == LOG_NAME && !record->b)
        record->a = record->a < first_generation ? 0 : first_generation;
    if (record->type >= LOG_MODULE && record->type <= LOG_UNIT)
        record->a = record->b = 0;
    if (record->type == LOG_ENTERED_BY)
        record->a = counter_notes(record->a)->archive_id;
    log_renumber(record, ordinal_of, NULL);
}

/* Machine code holds addresses, so one copy stands for all, and only its size is part of the digest. */
static void pack_main_part(const struct compilation *compilation, bool with_code)
{
    archive.packed.size = 0;
    compilation_each (record, compilation) {
        if (record->type == LOG_CODE && !with_code)
            pack((struct log_record){LOG_CODE, 0, record->id, record->a, .b = record->size}, "");
        else if (!log_is_about_exit(record))
            pack(*record, record + 1);
    }
}

/* Extends a part's digest by its machine code. False if it has none. */
static bool add_code_to_digest(struct digest *digest, const struct compilation *compilation)
{
    bool has_code = false;

    compilation_each (record, compilation) {
        if (record->type == LOG_CODE) {
            digest->low = hash_bytes((char *)(record + 1) + sizeof(uint64_t), record->size - sizeof(uint64_t),
                                     digest->low);
            has_code = true;
        }
    }
    return has_code;
}

/* The pool keeps, under the method's archive id, how many compilations there were after the first. */
static bool count_repeat(uint32_t first, bool code_varies)
{
    uint32_t id = ID_MAKE(ID_METHOD, first);
    struct bucket *bucket = buckets_edit(OWNER_POOL, id, 0);

    if (bucket)
        bucket->values[id % BUCKET_VALUES] =
            (bucket->values[id % BUCKET_VALUES] + 1) | (code_varies ? ARCHIVED_CODE_VARIES : 0);
    return bucket;
}

/* Returns the part's first id, or 0. */
static uint32_t store_main_part(const struct compilation *compilation)
{
    pack_main_part(compilation, false);

    struct digest digest = packed_digest(), with_code = digest;
    bool has_code = add_code_to_digest(&with_code, compilation);
    uint32_t first = digests_get(&archive.parts, digest);

    if (first)
        return count_repeat(first, has_code && !digests_get(&archive.parts, with_code)) ? first : 0;
    if (has_code)
        pack_main_part(compilation, true);
    first = append_part(compilation->counter_count);
    digests_put(&archive.parts, digest, first);
    if (has_code)
        digests_put(&archive.parts, with_code, first);
    return first;
}

/*
 * ---- Exits ----
 *
 * They may be registered late and in any order, so each is a part of its own. In the copy of the records,
 * `previous` is made to run forwards through those about one exit. While that is done, an exit's `ordinal` is
 * its latest.
 */

static struct log_record *record_at(const struct compilation *compilation, log_place place)
{
    return place ? (struct log_record *)(compilation->records + (place - 1UL) * 4) : NULL;
}

static log_place place_of(const struct compilation *compilation, const struct log_record *record)
{
    return (log_place)(((const char *)record - compilation->records) / 4 + 1);
}

static void link_exit_records(const struct compilation *compilation)
{
    compilation_each (record, compilation) {
        if (!log_is_about_exit(record))
            continue;

        struct counter_notes *exit = counter_notes(record->id);

        if (exit->ordinal)
            record_at(compilation, exit->ordinal)->previous = place_of(compilation, record);
        exit->ordinal = place_of(compilation, record);
        record->previous = 0;
    }
}

/* Makes exits' addresses relative to their blocks' code. Until then, a block's `archive_id` is its first
 * piece. */
static void rebase_exit_addresses(const struct compilation *compilation)
{
    compilation_each (record, compilation)
        if (record->type == LOG_CODE && !counter_notes(record->id)->archive_id)
            counter_notes(record->id)->archive_id = place_of(compilation, record);
    compilation_each (exit, compilation) {
        const struct log_record *code =
            exit->type == LOG_EXIT ? record_at(compilation, counter_notes(exit->a)->archive_id) : NULL;

        for (struct log_record *record = exit; exit->type == LOG_EXIT && record;
             record = record_at(compilation, record->previous)) {
            uint64_t offset = code ? log_record_wide(record) - log_payload_word(code) : 0;

            if (record->type == LOG_EXIT_ADDRESS) {
                record->a = (uint32_t)offset;
                record->b = (uint32_t)(offset >> 32);
            }
        }
    }
}

static void store_exit(const struct compilation *compilation, struct log_record *exit)
{
    archive.packed.size = 0;
    exit->a = counter_notes(exit->a)->archive_id;
    exit->b = exit->type == LOG_EXIT_LINK ? 0 : exit->b;
    for (const struct log_record *record = exit; record; record = record_at(compilation, record->previous))
        pack((struct log_record){record->type, record->size, 1, record->a, record->b, 0}, record + 1);

    struct digest digest = packed_digest();
    uint32_t id = digests_get(&archive.parts, digest);

    if (!id) {
        id = append_part(1);
        digests_put(&archive.parts, digest, id);
    }
    counter_notes(exit->id)->archive_id = id;
}

/* ---- The whole ---- */

bool archive_compilation(struct compilation *compilation, const struct log_move *moves)
{
    if (!reserve(compilation->size, 1 + compilation->exit_count, compilation->counter_count))
        return false;
    if (compilation->exit_count) {
        link_exit_records(compilation);
        rebase_exit_addresses(compilation);
    }
    compilation_each (record, compilation)
        if (!log_is_about_exit(record))
            make_portable(record);

    uint32_t first = store_main_part(compilation);

    if (!first)
        return false;
    for (uint32_t i = 0; i < compilation->counter_count + compilation->exit_count; i++)
        counter_notes(moves[i].from)->archive_id = first + counter_notes(moves[i].from)->ordinal - 1;
    compilation_each (record, compilation)
        if (record->type == LOG_EXIT || record->type == LOG_EXIT_LINK)
            store_exit(compilation, record);
    return true;
}

bool archive_thread(const struct iprof_context *context, bool pooled)
{
    struct {
        struct log_thread thread;
        char name[SLOT_NAME_BYTES];
    } payload = {.thread.pooled = pooled};
    size_t size = sizeof payload.thread + strlen(context->name) + 1;

    if (!reserve(log_record_bytes(size), 1, 0))
        return false;
    memcpy(payload.thread.totals, context->archived.totals, sizeof payload.thread.totals);
    memcpy(payload.name, context->name, sizeof payload.name);
    pack((struct log_record){LOG_THREAD, size & LOG_PAYLOAD_LIMIT, 0, (uint32_t)context->serial,
                             (uint32_t)(context->serial >> 32), 0},
         &payload);
    append_part(0);
    return true;
}

void archive_forget(void)
{
    archive = (struct archive){.parts.root_bits = ROOT_BITS, .next_id = FIRST_ID};
}
