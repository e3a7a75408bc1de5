#include "runtime/threads/shards.h"

#include "runtime/calls/stack.h"
#include "runtime/registry/compact.h"
#include "runtime/registry/log.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    ARRAY(struct iprof_context *) contexts;
    uint64_t **addresses; /* By slot, for readers; so it never moves. */
    struct iprof_context *free;
    struct area slots;
    size_t writable_bytes; /* The rest of each shard is PROT_NONE, which mlockall() does not fill. */
    uint64_t next_serial, ended_count;

    /* The first page of the next shard. Growing this maps that shard even if the descriptor is gone. */
    void *cursor;
} shards = {.writable_bytes = STORE_GRAIN, .next_serial = SERIAL_FIRST};

struct iprof_context *shards_context(uint32_t slot)
{
    return slot < shards.contexts.count ? shards.contexts.at[slot] : NULL;
}

static struct store_slot *slot_of(const struct iprof_context *context)
{
    return (struct store_slot *)shards.slots.bytes + context->slot;
}

static bool make_writable(void *counters, size_t bytes)
{
    return mprotect(counters, bytes, PROT_READ | PROT_WRITE) == 0;
}

static bool open_slots_and_cursor(void)
{
    const struct store *store = &host.store;
    uint32_t count = shards.contexts.count ? shards.contexts.count : 1;

    area_close(&shards.slots);
    if (shards.cursor)
        munmap(shards.cursor, STORE_GRAIN);
    shards.cursor = store_map(NULL, STORE_GRAIN, PROT_NONE, store->fd, shard_offset(&store->geometry, count));
    host.store.shards = shards.addresses;
    return shards.cursor && area_open(&shards.slots, store->fd, &store->geometry, AREA_SLOTS) &&
           area_reach(&shards.slots, count * sizeof(struct store_slot));
}

/* Below 2 GiB if there is room, so that emitted code can name any counter in 32 bits. */
static void *map_spare(void)
{
    size_t size = shard_bytes(&host.store.geometry);

    for (uintptr_t top = 0x7f000000; top > 2 * size; top -= size) {
        void *room =
            mmap((void *)(top - size), size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

        if (room == MAP_FAILED)
            return NULL;
        if ((uintptr_t)room <= INT32_MAX - size)
            return store_map(room, size, PROT_NONE, host.store.fd, shard_offset(&host.store.geometry, 0));
        munmap(room, size);
    }
    return store_map(NULL, size, PROT_NONE, host.store.fd, shard_offset(&host.store.geometry, 0));
}

static void *map_next(void)
{
    size_t size = shard_bytes(&host.store.geometry);
    char *shard = mremap(shards.cursor, STORE_GRAIN, size + STORE_GRAIN, MREMAP_MAYMOVE);

    if (shard == MAP_FAILED)
        return NULL;
    if (!make_writable(shard, shards.writable_bytes)) {
        munmap(shard + STORE_GRAIN, size);
        shards.cursor = shard;
        return NULL;
    }
    shards.cursor = shard + size;
    return shard;
}

static struct iprof_context *add_context(void *(*map)(void))
{
    uint32_t slot = shards.contexts.count;
    struct iprof_context *context = slot < host.store.geometry.slot_limit ? calloc(1, sizeof *context) : NULL;

    if (!context || !array_reserve(&shards.contexts, 1) ||
        !area_reach(&shards.slots, (slot + 1) * sizeof(struct store_slot)) || !(context->counters = map())) {
        free(context);
        return NULL;
    }
    context->slot = slot;
    shards.addresses[slot] = context->counters;
    shards.contexts.at[shards.contexts.count++] = context;
    host.store.header->slot_count = shards.contexts.count;
    return context;
}

bool shards_open(struct error *error)
{
    struct iprof_context *spare = NULL;

    shards.addresses = calloc(host.store.geometry.slot_limit, sizeof *shards.addresses);
    if (!shards.addresses || !open_slots_and_cursor() || !(spare = add_context(map_spare)) ||
        !make_writable(spare->counters, shards.writable_bytes))
        return fail_errno(error, errno, "cannot map counters");
    slot_of(spare)->serial = spare->serial = SERIAL_SPARE;
    host.spare = spare->counters;
    return true;
}

bool shards_issue(uint32_t id)
{
    size_t needed = (id + 1UL) * sizeof(uint64_t), most = host.store.geometry.capacity * sizeof(uint64_t);

    if (needed > shards.writable_bytes) {
        size_t wanted = grains(needed + needed / 4) < most ? grains(needed + needed / 4) : most;

        array_each (context, &shards.contexts)
            if (!make_writable((*context)->counters, wanted))
                return false;
        shards.writable_bytes = wanted;
    }
    if (id > atomic_load_explicit(&host.issued, memory_order_relaxed)) {
        atomic_store_explicit(&host.store.header->issued, id, memory_order_release); /* For slot_read(). */
        atomic_store_explicit(&host.issued, id, memory_order_release);               /* For the hooks. */
    }
    return true;
}

void shards_rename(struct iprof_context *context, const char *name)
{
    size_t length = strnlen(name, SLOT_NAME_BYTES - 1);

    for (size_t i = length + 1; i--;)
        atomic_store_explicit(&slot_of(context)->name[i], (char)(i < length ? name[i] : 0),
                              memory_order_relaxed);
}

struct iprof_context *shards_claim(const char *name, pid_t thread, bool shared)
{
    struct iprof_context *context = shards.free ? shards.free : add_context(map_next);

    if (!context)
        return NULL;
    shards.free = context->next;
    *context =
        (struct iprof_context){context->counters, context->slot, shards.next_serial++, .thread = thread};
    shards_rename(context, name);
    slot_of(context)->shared = shared;
    slot_of(context)->serial = context->serial;
    return context;
}

static void add_to_free(struct iprof_context *context)
{
    slot_of(context)->serial = context->serial = SERIAL_FREE;
    context->thread = 0;
    context->next = shards.free;
    shards.free = context;
}

static void clear_keyed(struct iprof_context *context)
{
    sampler_release(&context->sampling);
    stack_clear(context);
    keyed_clear(context);
}

/* Removing the pages only saves memory: it fails on locked ones, and under qemu-user it does nothing. */
static void clear(struct iprof_context *context, const struct thread_counts *row)
{
    if (host.settings.calls)
        __atomic_store_n(&context->counters[0], 0, __ATOMIC_RELEASE);
    array_each (entry, &row->entries)
        if (entry->kind == PLAIN_COUNTER)
            __atomic_store_n(&context->counters[entry->id], 0, __ATOMIC_RELEASE); /* After the log record. */
    clear_keyed(context);
    madvise(context->counters, shard_bytes(&host.store.geometry), MADV_REMOVE);
}

/* If the counts cannot be moved they stay where they are, and it is only the shard that is lost. */
void shards_release(struct iprof_context *context)
{
    const struct store_slot *slot = slot_of(context);
    size_t size_before = log_size();
    struct thread_counts row = {0};

    if (slot_read(&host.store, slot, context->slot, &row) &&
        ((row.shared && !row.entries.count) || log_append_counts(&row))) {
        add_to_free(context);
        clear(context, &row);
        if (row.shared || ++shards.ended_count > THREAD_DETAIL_LIMIT) /* Earlier rows are kept. */
            compact_note_garbage(log_size() - size_before, 0);
    }
    context->thread = 0;
    thread_counts_free(&row);
}

bool shards_remap(struct iprof_context *survivor, bool have_store)
{
    size_t size = shard_bytes(&host.store.geometry);
    bool ok = have_store && open_slots_and_cursor();
    struct signal_state signals;

    signals_block(&signals);
    shards.free = NULL;
    array_each (each, &shards.contexts) {
        struct iprof_context *context = *each;

        ok = ok && store_map(context->counters, size, PROT_NONE, host.store.fd,
                             shard_offset(&host.store.geometry, context->slot));
        if (!ok) /* Anything but the parent's. */
            (void)!mmap(context->counters, size, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
        make_writable(context->counters, shards.writable_bytes);
        sampler_forget_timer(&context->sampling);
        if (ok && (context->serial == SERIAL_FREE || (context->thread && context != survivor))) {
            add_to_free(context);
            context->keyed.writable_bytes = 0;
            clear_keyed(context);
        }
        keyed_after_fork(context);
        stack_after_fork(context);
    }
    signals_restore(&signals);
    return ok;
}

bool shards_copy_slots(struct store *to)
{
    size_t size = shards.contexts.count * sizeof(struct store_slot);
    void *slots = area_reach(&to->areas[AREA_SLOTS], size);

    if (slots)
        memcpy(slots, shards.slots.bytes, size);
    to->header->slot_count = shards.contexts.count;
    to->header->issued = host.issued;
    return slots;
}
