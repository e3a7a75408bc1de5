#include "export/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_ATTEMPTS = 1000
};

const char *loss_text(enum loss loss)
{
    static const char *const texts[LOSS_COUNT] = {
        [LOSS_COUNTERS] = "the limit on counters or methods was reached, so later code was not counted",
        [LOSS_CONTEXTS] = "a thread or context could get no counters of its own (too many, or no memory)",
        [LOSS_LOG] = "a registration was too large or found no memory, so some code was not counted",
        [LOSS_KEYED] = "a thread ran out of room for indirect calls, time samples or call stacks",
        [LOSS_MEMORY] = "memory ran out, so some code was not counted",
    };

    return texts[loss];
}

static bool is_sound(const struct store_geometry *geometry, off_t file_bytes)
{
    const uint64_t most = (uint64_t)1 << 34; /* A log_place counts words in 32 bits. */

    return geometry->area_bytes && geometry->area_bytes < most && geometry->area_bytes % STORE_GRAIN == 0 &&
           geometry->keyed_bytes && geometry->keyed_bytes < most &&
           geometry->keyed_bytes % STORE_GRAIN == 0 && geometry->capacity && geometry->capacity < 1U << 28 &&
           geometry->capacity * sizeof(uint64_t) % STORE_GRAIN == 0 && geometry->slot_limit <= 1U << 20 &&
           shard_offset(geometry, geometry->slot_limit) <= (uint64_t)file_bytes;
}

static bool map_store(struct store *store, struct error *error)
{
    struct stat status;
    int seals = fcntl(store->fd, F_GET_SEALS); /* If it could shrink, reading it could raise SIGBUS. */

    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(store->fd, &status) != 0 ||
        status.st_size < (off_t)STORE_GRAIN)
        return fail_input(error, "not an iprof store");
    store->device = status.st_dev;
    store->inode = status.st_ino;
    store->header = store_map(NULL, STORE_GRAIN, PROT_READ | PROT_WRITE, store->fd, 0);
    if (!store->header)
        return fail_errno(error, errno, "cannot map the profile's memory");
    store->geometry = store->header->geometry;
    snprintf(store->out, sizeof store->out, "%.*s", PATH_MAX - 1, store->header->settings.out);
    store->catalog.capacity = store->geometry.capacity;
    if (store->header->magic != STORE_MAGIC || !is_sound(&store->geometry, status.st_size))
        return fail_input(error, "the process uses another release of libiprof; use that release's command");
    for (unsigned i = 0; i < AREA_COUNT; i++)
        if (!area_open(&store->areas[i], store->fd, &store->geometry, i))
            return fail_errno(error, errno, "cannot map the profile's memory");
    return true;
}

bool store_open(struct store *store, int fd, struct error *error)
{
    *store = (struct store){.fd = fd, .log_copy = SINK_IN_MEMORY};
    if (map_store(store, error))
        return true;
    close(fd);
    store->fd = -1;
    store_close(store);
    return false;
}

bool store_has_descriptor(const struct store *store)
{
    struct stat status;

    return fstat(store->fd, &status) == 0 && status.st_ino == store->inode && status.st_dev == store->device;
}

void store_forget(struct store *store)
{
    catalog_free(&store->catalog);
    sink_finish(&store->log_copy);
    store->log_copy = SINK_IN_MEMORY;
    for (unsigned i = AREA_LOG; i < AREA_LOG + 2; i++) /* Or the host would seem to hold its log twice. */
        if (store->areas[i].mapped > STORE_GRAIN)
            madvise(store->areas[i].bytes, store->areas[i].mapped, MADV_DONTNEED);
}

void store_close(struct store *store)
{
    store_forget(store);
    for (unsigned i = 0; i < AREA_COUNT; i++)
        area_close(&store->areas[i]);
    if (store->header)
        munmap(store->header, STORE_GRAIN);
    if (store_has_descriptor(store))
        close(store->fd);
    *store = (struct store){.fd = -1};
}

bool store_put_bytes(struct store *store, unsigned area, const struct sink *bytes)
{
    uint64_t *to = bytes->error ? NULL : area_reach(&store->areas[area], sizeof *to + bytes->size);

    if (to) {
        *to = bytes->size;
        memcpy(to + 1, bytes->bytes, bytes->size);
    }
    return to;
}

bool store_get_bytes(struct store *store, unsigned area, struct sink *bytes)
{
    uint64_t size = *(volatile uint64_t *)store->areas[area].bytes;
    const uint64_t *from =
        size < store->geometry.area_bytes ? area_reach(&store->areas[area], sizeof size + size) : NULL;

    bytes->size = 0;
    if (from)
        sink_bytes(bytes, from + 1, size);
    atomic_thread_fence(
        memory_order_acquire); /* Before the caller checks the word that its writer released. */
    return from && !bytes->error;
}

bool store_read_adjustments(struct store *store, struct store_snapshot *snapshot, struct error *error)
{
    struct sink bytes = SINK_IN_MEMORY;
    int attempts = MOST_ATTEMPTS;
    bool ok;

    *snapshot =
        (struct store_snapshot){.adjustments = {.paused = store->header->settings.paused, .period_count = 1}};
    do {
        snapshot->state = store->header->state;
        ok = !snapshot->state ||
             store_get_bytes(store, AREA_ADJUSTMENTS + STATE_ADJUSTMENTS(snapshot->state), &bytes);
    } while (snapshot->state != store->header->state && --attempts);
    ok = ok && attempts &&
         (!snapshot->state || adjustments_read(&snapshot->adjustments, bytes.bytes, bytes.size));
    sink_finish(&bytes);
    if (!ok)
        store_snapshot_free(snapshot);
    return ok || fail_errno(error, attempts ? ENOMEM : EBUSY, "cannot read the profile's memory");
}

bool store_commit(struct store *store, const struct store_snapshot *snapshot, bool next_log,
                  struct error *error)
{
    unsigned first = store->shards ? 0 : 2,
             adjustments = STATE_ADJUSTMENTS(snapshot->state) == first ? first + 1 : first;
    uint64_t expected = snapshot->state;
    struct sink bytes = SINK_IN_MEMORY;

    adjustments_write(&snapshot->adjustments, &bytes);

    bool written = store_put_bytes(store, AREA_ADJUSTMENTS + adjustments, &bytes);

    sink_finish(&bytes);
    if (!written)
        return fail_memory(error);
    return atomic_compare_exchange_strong(&store->header->state, &expected,
                                          STATE_NEXT(expected, adjustments) +
                                              (next_log ? STATE_NEXT_LOG : 0)) ||
           fail_errno(error, EAGAIN, "the profile keeps changing");
}

static bool log_was_rewritten(const struct store *store, uint64_t state)
{
    atomic_thread_fence(memory_order_acquire); /* Pairs with the exchange in store_commit(). */
    return STATE_LOG_EPOCH(store->header->state) != STATE_LOG_EPOCH(state);
}

bool store_read_log(struct store *store, uint64_t state, struct error *error)
{
    atomic_thread_fence(memory_order_acquire); /* Pairs with the stores that clear a released shard. */

    uint32_t epoch = STATE_LOG_EPOCH(state);
    size_t size = store->header->log_bytes[epoch % 2];
    const char *log = area_reach(&store->areas[AREA_LOG + epoch % 2], size);

    if (epoch != store->catalog_epoch)
        store_forget(store);
    store->catalog_epoch = epoch;
    if (log && !store->shards && size > store->log_copy.size)
        sink_bytes(&store->log_copy, log + store->log_copy.size, size - store->log_copy.size);

    bool ok = !log_was_rewritten(store, state) || fail_errno(error, EAGAIN, "the profile keeps changing");

    ok = ok && ((log && !store->log_copy.error) || fail_memory(error));
    ok = ok && catalog_extend(&store->catalog, store->shards ? log : store->log_copy.bytes, size, error);
    if (!ok)
        store_forget(store);
    return ok;
}

bool store_read_slot(struct store *store, uint32_t index, struct raw_counts *now)
{
    const struct store_slot *slots = area_reach(&store->areas[AREA_SLOTS], (index + 1UL) * sizeof *slots);
    struct thread_counts row = {0};
    bool ok = slots && slot_read(store, &slots[index], index, &row);

    if (ok && row.serial != SERIAL_FREE && (ok = array_push(&now->rows, row)))
        return true;
    thread_counts_free(&row);
    return ok;
}

static bool read_slots(struct store *store, struct raw_counts *now)
{
    uint32_t count = store->header->slot_count;
    bool ok = count <= store->geometry.slot_limit;

    for (uint32_t i = 0; ok && i < count; i++)
        ok = store_read_slot(store, i, now);
    return ok;
}

static bool read_ended_rows(const struct catalog *catalog, struct raw_counts *now)
{
    struct raw_counts ended = {0};
    bool ok = true;

    array_each (place, &catalog->ended) {
        const struct log_record *record = catalog_record(catalog, *place);
        const char *bytes = (const char *)(record + 1);

        ok = ok && raw_counts_read_thread(&ended, &bytes, bytes + record->size);
    }
    for (uint32_t i = 0, order = 0; i < ended.rows.count; i++)
        ended.rows.at[i].ended = ended.rows.at[i].serial < SERIAL_FIRST ? 1 : ++order;
    if (ok && (ok = array_append(&now->rows, ended.rows.at, ended.rows.count)))
        ended.rows.count = 0;
    raw_counts_clear(&ended);
    raw_counts_sort(now);
    return ok;
}

/*
 * Shards are read before the log. So each counter that moved is described, and if a thread ended while its
 * shard was being read, its last counts are in the log and replace what was read.
 */
bool store_take_snapshot(struct store *store, struct store_snapshot *snapshot, struct error *error)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (!store_read_adjustments(store, snapshot, error))
            return false;
        if ((read_slots(store, &snapshot->now) || fail_memory(error)) &&
            store_read_log(store, snapshot->state, error) &&
            (read_ended_rows(&store->catalog, &snapshot->now) || fail_memory(error)))
            return true;
        store_snapshot_free(snapshot);
        if (error->code != EAGAIN)
            break;
    }
    return false;
}

void store_snapshot_free(struct store_snapshot *snapshot)
{
    adjustments_free(&snapshot->adjustments);
    raw_counts_clear(&snapshot->now);
}
