#include "export/store/shard.h"

#include "export/store/keyed.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

void shard_describe(struct shard *shard, struct store *store, uint32_t slot)
{
    const struct store_geometry *geometry = &store->geometry;
    uint64_t start = shard_offset(geometry, slot) + geometry->capacity * sizeof(uint64_t);

    for (unsigned writer = 0; writer < KEYED_WRITERS; writer++)
        shard->keyed[writer] = (struct area){store, start + writer * geometry->keyed_bytes,
                                             geometry->keyed_bytes, .inherited = true};
}

uint32_t shard_next_touched(const struct store *store, int fd, uint32_t slot, uint32_t id)
{
    uint64_t start = shard_offset(&store->geometry, slot);
    off_t from = (off_t)(start + id * sizeof(uint64_t)), data = fd < 0 ? -1 : lseek(fd, from, SEEK_DATA);
    bool none = fd >= 0 && data < 0 && errno == ENXIO; /* gVisor, for one, does not know SEEK_DATA. */

    if ((!none && data <= from) || !store_is_file(store, fd)) /* The host may have reused the descriptor. */
        return id;
    return none ? NONE : (uint32_t)MIN(((uint64_t)data - start) / sizeof(uint64_t), NONE);
}

static bool read_counters(struct store *store, const uint64_t *counters, uint32_t slot, uint32_t issued,
                          struct thread_counts *counts)
{
    int fd = store_descriptor(store);

    for (uint32_t id = 1; id <= issued && (id = shard_next_touched(store, fd, slot, id)) <= issued;) {
        uint32_t last = MIN(id | (COUNTERS_PER_PAGE - 1), issued);

        for (; id <= last; id++) {
            uint64_t value = __atomic_load_n(&counters[id], __ATOMIC_RELAXED);

            if (value && !array_push(&counts->entries, (struct raw_count){id, 0, value}))
                return false;
        }
    }
    return true;
}

struct keyed_entry *shard_open_frame(struct shard *shard, uint32_t keyed_count)
{
    struct area *entries = &shard->keyed[WRITER_HOOKS];
    struct keyed_entry *first = keyed_count ? area_item(entries, struct keyed_entry, 0) : NULL;

    if (!first || TAG_KIND(first->tag) != KEYED_OPEN_FRAME)
        return NULL;

    uint32_t index = (uint32_t)__atomic_load_n(&first->values[0], __ATOMIC_ACQUIRE);
    struct keyed_entry *frame = index < keyed_count ? area_item(entries, struct keyed_entry, index) : NULL;

    return frame && TAG_KIND(frame->tag) == KEYED_FRAME ? frame : NULL;
}

/* The clock is read after the entries, so that a hook which runs in between cannot make it count twice. */
static bool read_clock(struct shard *shard, uint32_t keyed_count, struct thread_counts *counts)
{
    const struct keyed_entry *frame = shard_open_frame(shard, keyed_count);
    uint64_t clock = frame ? __atomic_load_n(&shard->counters[0], __ATOMIC_ACQUIRE) : 0;

    return !frame || frame != shard_open_frame(shard, keyed_count) ||
           keyed_append(counts, frame->tag, frame->key, 0, clock);
}

static bool read_keyed(struct area *entries, uint32_t count, struct thread_counts *counts)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct keyed_entry *entry = area_item(entries, struct keyed_entry, i);

        if (!entry)
            return false;

        uint64_t tag = entry->tag; /* First, since it publishes the rest. */

        if (keyed_is_reported(tag) &&
            !keyed_append(counts, tag, entry->key, __atomic_load_n(&entry->values[0], __ATOMIC_RELAXED),
                          __atomic_load_n(&entry->values[1], __ATOMIC_RELAXED)))
            return false;
    }
    return true;
}

static bool read_mapped(struct store *store, struct shard *shard, uint32_t slot, uint32_t issued,
                        struct thread_counts *counts)
{
    const struct store_slot *owner = area_item(&store->areas[AREA_SLOTS], struct store_slot, slot);
    bool ok = owner && shard->counters && read_counters(store, shard->counters, slot, issued, counts);

    for (unsigned writer = 0; ok && writer < KEYED_WRITERS; writer++)
        ok = read_keyed(&shard->keyed[writer], owner->keyed_count[writer], counts);
    return ok && read_clock(shard, owner->keyed_count[WRITER_HOOKS], counts);
}

bool shard_read(struct store *store, uint32_t slot, struct thread_counts *counts)
{
    uint32_t issued = store->header->issued;
    struct shard shard;

    if (store_is_own(store))
        return read_mapped(store, store->own_shard(slot), slot, issued, counts);
    issued = MIN(issued, store->geometry.capacity - 1);

    size_t size = (issued + 1UL) * sizeof(uint64_t);

    shard_describe(&shard, store, slot);
    shard.counters = store_map(store, NULL, size, PROT_READ, shard_offset(&store->geometry, slot));

    bool ok = read_mapped(store, &shard, slot, issued, counts);

    if (shard.counters)
        munmap(shard.counters, size);
    for (unsigned writer = 0; writer < KEYED_WRITERS; writer++)
        area_close(&shard.keyed[writer]);
    return ok;
}
