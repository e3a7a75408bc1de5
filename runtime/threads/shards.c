#include "runtime/threads/shards.h"

#include "runtime/calls/stack.h"

#include <sys/mman.h>

#define LOW_ADDRESS_TOP 0x7f000000 /* Emitted code can name an address below 2 GiB in 32 bits. */

enum {
    ADDRESS_SHARE = 8,       /* The next shards may take one part in this many of the free address space. */
    PREPARED_PER_ISSUE = 8,  /* Enough to reach every shard before half a grain of counters is issued. */
    FREE_LIST_SLOT_BITS = 32 /* The rest of the word counts changes, so that a stale pop fails. */
};

/* Every shard has `capacity` bytes of counters mapped. Only the first `writable` are, or are being made,
 * accessible, because mlockall() would fill the rest. The two change together, so that neither can pass the
 * other. */
struct shard_limits {
    uint32_t capacity, writable;
};

/* The free list is C11 atomics rather than ck_stack, which needs a double-word CAS and misleads
 * ThreadSanitizer. */
static struct {
    struct area contexts;
    _Atomic uint32_t count;
    _Atomic uint64_t free_list, next_serial;
    _Atomic struct shard_limits limits;
    uint32_t ready_bytes;   /* Writable in every shard. */
    uint32_t next_prepared; /* The slot that shards_issue() makes writable next. */
} shards = {.contexts.inherited = true, .count = 1, .next_serial = SERIAL_FIRST, .ready_bytes = STORE_GRAIN};

uint32_t shards_count(void)
{
    return MIN(shards.count, host.store->geometry.slot_limit);
}

static struct iprof_context *context_at(uint32_t slot)
{
    return area_peek(&shards.contexts, slot * sizeof(struct iprof_context));
}

struct iprof_context *shards_context(uint32_t slot)
{
    struct iprof_context *context = context_at(slot);

    return context && context->shard.counters ? context : NULL;
}

struct shard *shards_get(uint32_t slot)
{
    return &context_at(slot)->shard;
}

struct store_slot *shards_slot(const struct iprof_context *context)
{
    return area_item(&host.store->areas[AREA_SLOTS], struct store_slot, context->slot);
}

uint32_t shards_capacity(void)
{
    return atomic_load(&shards.limits).capacity / sizeof(uint64_t);
}

static bool make_writable(uint64_t *counters)
{
    return mprotect(counters, atomic_load(&shards.limits).writable, PROT_READ | PROT_WRITE) == 0;
}

static void publish_count(uint32_t count)
{
    _Atomic uint32_t *published = &host.store->header->slot_count;

    for (uint32_t old = *published; old < count && !atomic_compare_exchange_weak(published, &old, count);)
        continue;
}

/* ---- The spare shard ---- */

static void *reserve_low(size_t size)
{
    for (uintptr_t top = LOW_ADDRESS_TOP; top > 2 * size; top -= size) {
        void *room =
            mmap((void *)(top - size), size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

        if (room == MAP_FAILED || (uintptr_t)room <= INT32_MAX - size)
            return room == MAP_FAILED ? NULL : room;
        munmap(room, size);
    }
    return NULL;
}

/* Threads that start the profile together all store the same values. */
bool shards_open(void)
{
    uint32_t size = host.store->geometry.capacity * (uint32_t)sizeof(uint64_t);
    struct iprof_context *spare = area_item(&shards.contexts, struct iprof_context, 0);
    struct shard_limits none = {0};

    atomic_compare_exchange_strong(&shards.limits, &none, ((struct shard_limits){size, STORE_GRAIN}));
    if (!spare || !shards_slot(spare))
        return false;

    uint64_t *counters =
        store_map(host.store, reserve_low(size), size, PROT_NONE, shard_offset(&host.store->geometry, 0));

    if (!host_offer(&host.spare, counters, size) || !make_writable(host.spare))
        return false;
    spare->shard.counters = host.spare;
    shards_slot(spare)->owner = spare->serial = SERIAL_SPARE;
    spare->state = CONTEXT_IN_USE;
    publish_count(1);
    return true;
}

/* ---- Lending ---- */

static bool has_address_space(size_t size)
{
    void *room = map_private(NULL, size, PROT_NONE);

    return room && munmap(room, size) == 0;
}

/*
 * Each time the number of shards doubles, they are made small enough that as many again leave the host most
 * of its address space. That lowers the limit on counters, though never below those in use.
 */
static uint32_t choose_size(uint32_t slot)
{
    struct shard_limits limits = shards.limits;
    uint32_t size = limits.capacity;

    while (!(slot & (slot - 1)) && size / 4 > limits.writable &&
           !has_address_space((size_t)size * slot * ADDRESS_SHARE))
        size = (uint32_t)round_to_grain(size / 2);
    for (struct shard_limits lowered;; limits = lowered) {
        lowered = (struct shard_limits){MIN(limits.capacity, MAX(size, limits.writable)), limits.writable};
        if (atomic_compare_exchange_strong(&shards.limits, &limits, lowered))
            return lowered.capacity;
        lowered = limits;
    }
}

/* The shard is published before it is made writable: then either we see a new limit, or shards_issue() sees
 * us. */
static bool map_shard(struct iprof_context *context)
{
    if (!context->shard.counters) {
        context->counter_bytes = choose_size(context->slot);
        shard_describe(&context->shard, host.store, context->slot);
        context->shard.counters = store_map(host.store, NULL, context->counter_bytes, PROT_NONE,
                                            shard_offset(&host.store->geometry, context->slot));
        return context->shard.counters && make_writable(context->shard.counters);
    }
    return context->serial != SERIAL_FREE ||
           make_writable(context->shard.counters); /* An earlier try failed. */
}

static void push_free(struct iprof_context *context)
{
    uint64_t list = shards.free_list;

    do
        context->next = (uint32_t)list;
    while (!atomic_compare_exchange_weak(&shards.free_list, &list, (list | UINT32_MAX) + 1 + context->slot));
}

static struct iprof_context *pop_free(void)
{
    for (uint64_t list = shards.free_list; (uint32_t)list;) {
        struct iprof_context *context = context_at((uint32_t)list);

        if (atomic_compare_exchange_weak(&shards.free_list, &list, (list | UINT32_MAX) + 1 + context->next))
            return context;
    }
    return NULL;
}

static struct iprof_context *add_context(void)
{
    uint32_t slot = shards.count < host.store->geometry.slot_limit ? shards.count++ : NONE;
    struct iprof_context *context = slot < host.store->geometry.slot_limit
                                        ? area_item(&shards.contexts, struct iprof_context, slot)
                                        : NULL;

    if (context)
        context->slot = slot;
    return context;
}

static void publish_owner(struct iprof_context *context)
{
    shards_rename(context, context->name);
    shards_slot(context)->owner = context->serial | (context->shared ? SLOT_SHARED : 0);
    publish_count(context->slot + 1);
}

struct iprof_context *shards_claim(const char *name, pid_t thread, bool shared)
{
    struct iprof_context *context = pop_free();

    if (!context && !(context = add_context()))
        return NULL;
    if (!shards_slot(context) || !map_shard(context)) {
        push_free(context);
        return NULL;
    }
    context->serial = shards.next_serial++;
    context->thread = thread;
    context->shared = shared;
    context->freed = context->named = false;
    context->occupant = NULL;
    memset(&context->archived.totals, 0, sizeof context->archived.totals);
    context->name[0] = 0;
    strncat(context->name, name, sizeof context->name - 1);
    publish_owner(context);
    context->state = CONTEXT_IN_USE;
    return context;
}

void shards_rename(struct iprof_context *context, const char *name)
{
    size_t length = strnlen(name, SLOT_NAME_BYTES - 1);
    struct store_slot *slot = shards_slot(context);

    memmove(context->name, name, length);
    context->name[length] = 0;
    for (size_t i = length + 1; i--;)
        atomic_store_explicit(&slot->name[i], context->name[i], memory_order_relaxed);
}

void shards_release(struct iprof_context *context)
{
    shards_slot(context)->owner = SERIAL_FREE;
    context->state = CONTEXT_FREE;
    push_free(context);
}

/* ---- Issuing counters ---- */

static void raise_writable_limit(void)
{
    struct shard_limits limits = shards.limits, raised;

    do
        raised = (struct shard_limits){
            limits.capacity,
            MIN(limits.capacity, limits.writable + (uint32_t)round_to_grain(limits.writable / 4))};
    while (!atomic_compare_exchange_weak(&shards.limits, &limits, raised));
}

/* Shards are made writable ahead of need, a few for each counter, so that no one call has to visit them all.
 */
static bool prepare_shards(uint32_t most)
{
    if (!shards.next_prepared)
        raise_writable_limit();
    for (; most && shards.next_prepared < shards_count(); most--) {
        const struct iprof_context *context = shards_context(shards.next_prepared);

        if (context && !make_writable(context->shard.counters))
            return false;
        shards.next_prepared++;
    }
    if (shards.next_prepared >= shards_count()) {
        shards.ready_bytes = atomic_load(&shards.limits).writable;
        shards.next_prepared = 0;
    }
    return true;
}

bool shards_issue(uint32_t id)
{
    size_t needed = (id + 1UL) * sizeof(uint64_t);

    if (needed + STORE_GRAIN / 2 > shards.ready_bytes &&
        shards.ready_bytes < atomic_load(&shards.limits).capacity)
        prepare_shards(needed > shards.ready_bytes ? NONE : PREPARED_PER_ISSUE);
    if (needed > shards.ready_bytes)
        return false;
    atomic_store_explicit(&host.store->header->issued, id, memory_order_release); /* For shard_read(). */
    atomic_store_explicit(&host.issued, id, memory_order_release);                /* For the hooks. */
    return true;
}

/* ---- Fork ---- */

static size_t counter_bytes_of(const struct iprof_context *context)
{
    return context->slot ? context->counter_bytes : host.store->geometry.capacity * sizeof(uint64_t);
}

/* An interrupted hook or an open activation may still point into the keyed areas, so their addresses stay
 * valid. */
static void detach_keyed(struct iprof_context *context)
{
    for (struct area *area = context->shard.keyed; area < context->shard.keyed + KEYED_WRITERS; area++)
        for (unsigned chunk = 0; chunk < AREA_CHUNKS; chunk++)
            if (area->chunks[chunk])
                map_private(area->chunks[chunk], area_chunk_bytes(area, chunk), PROT_READ | PROT_WRITE);
}

static void detach(struct iprof_context *context)
{
    map_private(context->shard.counters, counter_bytes_of(context), PROT_NONE);
    make_writable(context->shard.counters);
    detach_keyed(context);
}

void shards_detach(void)
{
    for (uint32_t slot = 0; slot < shards_count(); slot++)
        if (shards_context(slot))
            detach(shards_context(slot));
}

static bool remap(struct iprof_context *context)
{
    uint64_t offset = shard_offset(&host.store->geometry, context->slot);
    bool ok = shards_slot(context) &&
              store_map(host.store, context->shard.counters, counter_bytes_of(context), PROT_NONE, offset) &&
              make_writable(context->shard.counters);

    if (ok)
        detach_keyed(context);
    else
        detach(context);
    shard_describe(&context->shard, host.store, context->slot);
    for (unsigned writer = 0; writer < KEYED_WRITERS; writer++)
        keyed_after_fork(&context->keyed[writer]);
    sampler_forget_timer(&context->sampling);
    context->being_sampled = false;
    context->state = CONTEXT_IN_USE;
    memset(&context->archived, 0, sizeof context->archived);
    if (ok)
        publish_owner(context);
    return ok;
}

/* Its thread may have been changing its private memory, so that is left alone, as its stack is. */
static void abandon(struct iprof_context *context, uint32_t slot)
{
    if (context->shard.counters)
        munmap(context->shard.counters, context->counter_bytes);
    for (unsigned writer = 0; writer < KEYED_WRITERS; writer++)
        area_close(&context->shard.keyed[writer]);
    *context = (struct iprof_context){.slot = slot};
    push_free(context);
}

bool shards_after_fork(struct iprof_context *survivor)
{
    bool ok = true;

    shards.free_list = 0;
    for (uint32_t slot = shards_count(); slot--;) {
        struct iprof_context *context = context_at(slot);

        if (context &&
            (context == survivor || (context->state != CONTEXT_FREE && !context->thread && !context->freed)))
            ok &= remap(context);
        else if (context)
            abandon(context, slot);
    }
    return ok;
}
