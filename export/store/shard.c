/* Reads a shard without touching its untouched pages, which would allocate them. */
#include "export/store/keyed.h"
#include "export/store/store.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum {
    MOST_PASSES = 4
};

struct shard {
    const char *bytes;
    uint64_t offset;
    int fd; /* -1 in a host that has closed it. */
};

/* With no descriptor, residency says which pages were touched; but only where nothing can be swapped out. */
static bool may_hold_data(const char *page, size_t size)
{
    struct sysinfo system;
    unsigned char resident = 1;

    mincore((void *)page, size, &resident);
    return (resident & 1) || sysinfo(&system) != 0 || system.totalswap != system.freeswap;
}

/* Moves *start on to the next touched bytes below `limit`, and returns where they end; 0 if there are none.
 */
static size_t next_touched(const struct shard *shard, size_t *start, size_t limit)
{
    size_t page = (size_t)getpagesize(), end;

    if (shard->fd >= 0) {
        off_t data = *start < limit ? lseek(shard->fd, (off_t)(shard->offset + *start), SEEK_DATA) : -1;

        if (data < 0 || (*start = (size_t)data - shard->offset) >= limit)
            return 0;
        end = (size_t)lseek(shard->fd, data, SEEK_HOLE) - shard->offset;
        end = end > *start ? end : *start + page; /* It was cleared in between. */
    } else {
        while (*start < limit && !may_hold_data(shard->bytes + *start, page))
            *start += page;
        end = *start + page;
    }
    return *start >= limit ? 0 : end < limit ? end : limit;
}

static bool read_counters(const struct shard *shard, uint32_t issued, struct thread_counts *row)
{
    const uint64_t *counters = (const uint64_t *)shard->bytes;

    row->entries.count = 0;
    for (size_t start = 0, end; (end = next_touched(shard, &start, (issued + 1UL) * sizeof *counters));
         start = end) {
        /* Counter 0 is no counter: call tracking keeps its clock there. */
        for (size_t id = start ? start / sizeof *counters : 1; id < end / sizeof *counters; id++) {
            uint64_t value = __atomic_load_n(&counters[id], __ATOMIC_RELAXED);

            if (value && !array_push(&row->entries, (struct raw_count){.id = (uint32_t)id, .value = value}))
                return false;
        }
    }
    return true;
}

/* Marks the counters that differ from the last pass. Returns whether there were any. */
static bool mark_moving(struct thread_counts *row, const struct thread_counts *last)
{
    uint32_t next = 0;
    bool any = false;

    array_each (entry, &row->entries) {
        while (next < last->entries.count && last->entries.at[next].id < entry->id)
            next++;
        entry->moving = next == last->entries.count || last->entries.at[next].id != entry->id ||
                        last->entries.at[next].value != entry->value;
        any |= entry->moving;
    }
    return any;
}

/* A plan's counters mean something only together, so they are read until they hold still. */
static bool read_steady_counters(const struct shard *shard, uint32_t issued, bool planned,
                                 struct thread_counts *row)
{
    struct thread_counts other = {0};
    bool ok = read_counters(shard, issued, row), moving = planned;

    for (int pass = 1; ok && moving && pass < MOST_PASSES; pass++) {
        __typeof__(row->entries) last = row->entries;

        row->entries = other.entries;
        other.entries = last;
        ok = read_counters(shard, issued, row);
        moving = mark_moving(row, &other);
    }
    thread_counts_free(&other);
    return ok;
}

static struct raw_count read_entry(const struct raw_count *entry)
{
    return (struct raw_count){
        __atomic_load_n(&entry->id, __ATOMIC_RELAXED), __atomic_load_n(&entry->kind, __ATOMIC_RELAXED), 0,
        __atomic_load_n(&entry->key, __ATOMIC_RELAXED), __atomic_load_n(&entry->value, __ATOMIC_RELAXED)};
}

/*
 * The instructions that the open call stack has not been given yet. They are read after the tallies, so that
 * a hook which runs in between cannot make them count twice.
 */
static struct raw_count read_clock(const struct shard *shard, const struct keyed_area *tallies,
                                   uint64_t count, const struct raw_count *open)
{
    uint64_t address = __atomic_load_n(&open->value, __ATOMIC_ACQUIRE);
    uint64_t clock = __atomic_load_n((const uint64_t *)shard->bytes, __ATOMIC_ACQUIRE);
    uint64_t index = (address - read_entry(open).key) / sizeof *open;
    struct raw_count frame = index < count ? read_entry(&tallies->at[index]) : (struct raw_count){0};

    if (frame.kind != KEYED_FRAME || address != read_entry(open).value)
        return (struct raw_count){.kind = KEYED_FRAME_INSTRUCTIONS};
    return (struct raw_count){frame.id, KEYED_FRAME_INSTRUCTIONS, 0, frame.key, clock};
}

static bool read_keyed(const struct shard *shard, const struct store_geometry *geometry,
                       struct thread_counts *row)
{
    size_t start = geometry->capacity * sizeof(uint64_t);
    const struct keyed_area *tallies = (const struct keyed_area *)(shard->bytes + start);

    if (!next_touched(shard, &start, start + sizeof *tallies))
        return true;
    if (shard->fd < 0) /* It may have been taken for touched while it is still out of bounds. */
        mprotect((void *)tallies, STORE_GRAIN, PROT_READ | PROT_WRITE);

    uint64_t count = tallies->count;

    if (count > (geometry->keyed_bytes - sizeof *tallies) / sizeof *tallies->at ||
        !array_reserve(&row->entries, count))
        return false;

    const struct raw_count *open = NULL;

    for (uint64_t i = 0; i < count; i++) {
        struct raw_count tally = read_entry(&tallies->at[i]);

        if (tally.kind == KEYED_OPEN_FRAME)
            open = &tallies->at[i];
        else if (tally.kind != PLAIN_COUNTER)
            row->entries.at[row->entries.count++] = tally;
    }
    if (open)
        row->entries.at[row->entries.count++] = read_clock(shard, tallies, count, open);
    thread_counts_sort(row);
    return true;
}

static bool read_shard(const struct store *store, uint32_t slot, struct thread_counts *row)
{
    struct shard shard = {.offset = shard_offset(&store->geometry, slot), .fd = store->fd};
    uint32_t issued = store->header->issued;

    if (store->shards && !store_has_descriptor(store))
        shard.fd = -1;
    shard.bytes = store->shards
                      ? (const char *)store->shards[slot]
                      : store_map(NULL, shard_bytes(&store->geometry), PROT_READ, store->fd, shard.offset);

    bool ok = shard.bytes && issued < store->geometry.capacity &&
              read_steady_counters(&shard, issued, store->header->planned, row) &&
              read_keyed(&shard, &store->geometry, row);

    if (shard.bytes && !store->shards)
        munmap((void *)shard.bytes, shard_bytes(&store->geometry));
    return ok;
}

bool slot_read(const struct store *store, const struct store_slot *slot, uint32_t index,
               struct thread_counts *row)
{
    char name[SLOT_NAME_BYTES] = "";

    row->serial = slot->serial;
    row->shared = slot->shared;
    if (row->serial == SERIAL_FREE)
        return true;
    for (size_t i = 0; i < sizeof name - 1; i++)
        if (!(name[i] = atomic_load_explicit(&slot->name[i], memory_order_relaxed)))
            break;
    row->name = strdup(name);
    return row->name && read_shard(store, index, row);
}
