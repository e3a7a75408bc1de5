#include "runtime/threads/keyed.h"

#include "runtime/threads/shards.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    FIRST_BUCKETS = 128,
    BUCKETS_PER_TALLY = 2,
    ALIGNMENT = 64
};

_Static_assert(IPROF_SECOND_COUNT * sizeof(uint64_t) == sizeof(struct raw_count),
               "compiled hosts assume this");

/* One mapping, which malloc() could not give to a signal handler. */
struct arena {
    struct arena *older;
    size_t size, used;
};

void signals_block(struct signal_state *signals)
{
    sigset_t all;

    signals->saved_errno = errno;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &signals->mask);
}

void signals_restore(const struct signal_state *signals)
{
    pthread_sigmask(SIG_SETMASK, &signals->mask, NULL);
    errno = signals->saved_errno;
}

static void *give_up(struct keyed_table *table, enum loss loss)
{
    table->full = true;
    host_lose(loss);
    return NULL;
}

void *keyed_allocate(struct iprof_context *context, size_t size)
{
    struct arena *arena = context->keyed.arena;

    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena || size > arena->size - arena->used) {
        size_t bytes = grains(ALIGNMENT + size + (arena ? arena->size : 0));

        arena = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (arena == MAP_FAILED)
            return give_up(&context->keyed, LOSS_MEMORY);
        *arena = (struct arena){context->keyed.arena, bytes, ALIGNMENT};
        context->keyed.arena = arena;
    }
    arena->used += size;
    return (char *)arena + arena->used - size;
}

static void link_keyed(struct iprof_tally **buckets, uint64_t mask, struct iprof_tally *tally)
{
    struct iprof_tally **bucket = &buckets[tally->hash & mask];

    tally->chain = *bucket;
    *bucket = tally;
}

static bool grow_index(struct iprof_context *context)
{
    struct keyed_table *table = &context->keyed;
    uint64_t mask = table->index.mask ? table->index.mask * 4 + 3 : FIRST_BUCKETS - 1;
    struct iprof_tally **buckets = keyed_allocate(context, (mask + 1) * sizeof *buckets);

    if (!buckets)
        return false;
    for (uint64_t i = 0; table->index.mask && i <= table->index.mask; i++) {
        for (struct iprof_tally *tally = table->index.buckets[i], *next; tally; tally = next) {
            next = tally->chain;
            link_keyed(buckets, mask, tally);
        }
    }
    table->index.buckets = buckets;
    table->index.mask = mask;
    return true;
}

static bool make_room(struct iprof_context *context, size_t count)
{
    size_t bytes = grains(sizeof(struct keyed_area) + count * sizeof(struct raw_count));

    if (bytes <= context->keyed.writable_bytes)
        return true;
    if (bytes > host.store.geometry.keyed_bytes ||
        mprotect(shards_keyed_area(context), bytes, PROT_READ | PROT_WRITE) != 0)
        return give_up(&context->keyed, LOSS_KEYED);
    context->keyed.writable_bytes = bytes;
    return true;
}

static void describe(const struct keyed_counter *tally)
{
    struct raw_count *entries =
        (struct raw_count *)((char *)tally->head.counts - offsetof(struct raw_count, value));

    /* A reader may still be looking at what the shard's last owner had here, and will then discard it. */
    for (unsigned i = 0; i < keyed_width(tally->kind); i++) {
        __atomic_store_n(&entries[i].id, tally->id, __ATOMIC_RELAXED);
        __atomic_store_n(&entries[i].kind, (uint16_t)(tally->kind + i), __ATOMIC_RELAXED);
        __atomic_store_n(&entries[i].key, tally->key, __ATOMIC_RELAXED);
        __atomic_store_n(&entries[i].value, 0, __ATOMIC_RELAXED);
    }
}

static void publish(const struct iprof_context *context)
{
    atomic_store_explicit(&shards_keyed_area(context)->count, context->keyed.count,
                          memory_order_release); /* For slot_read(). */
}

struct keyed_counter *keyed_add(struct iprof_context *context, const struct keyed_counter *model, size_t size)
{
    struct keyed_table *table = &context->keyed;
    struct keyed_counter *tally;

    if (!make_room(context, table->count + keyed_width(model->kind)) ||
        (table->count * BUCKETS_PER_TALLY >= table->index.mask && !grow_index(context)) ||
        !(tally = keyed_allocate(context, size)))
        return NULL;
    *tally = *model;
    tally->head.counts = &shards_keyed_area(context)->at[table->count].value;
    table->count += keyed_width(tally->kind);
    describe(tally);
    publish(context);
    link_keyed(table->index.buckets, table->index.mask, &tally->head);
    return tally;
}

struct keyed_counter *keyed_get(struct iprof_context *context, enum keyed_kind kind, uint32_t id,
                                uint64_t key)
{
    struct keyed_counter *tally = keyed_find(&context->keyed, kind, id, key);
    struct signal_state signals;

    if (tally || context->keyed.full)
        return tally;
    signals_block(&signals);
    tally = keyed_find(&context->keyed, kind, id, key);
    if (!tally)
        tally =
            keyed_add(context, &(struct keyed_counter){{.hash = keyed_hash(kind, id, key)}, key, id, kind},
                      sizeof *tally);
    signals_restore(&signals);
    return tally;
}

void keyed_after_fork(struct iprof_context *context)
{
    struct keyed_table *table = &context->keyed;

    table->writable_bytes = 0;
    if (!table->index.mask || !make_room(context, table->count))
        return;
    for (uint64_t i = 0; i <= table->index.mask; i++)
        for (const struct iprof_tally *tally = table->index.buckets[i]; tally; tally = tally->chain)
            describe((const struct keyed_counter *)tally);
    publish(context);
}

void keyed_clear(struct iprof_context *context)
{
    struct keyed_table *table = &context->keyed;

    if (table->writable_bytes) /* Entries are written afresh before they are published again. */
        atomic_store_explicit(&shards_keyed_area(context)->count, 0, memory_order_release);
    for (struct arena *arena = table->arena, *older; arena; arena = older) {
        older = arena->older;
        munmap(arena, arena->size);
    }
    *table = (struct keyed_table){0};
}
