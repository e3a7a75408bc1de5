#include "runtime/tally.h"

#include "runtime/shards.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    FIRST_BUCKETS = 128,
    BUCKETS_PER_TALLY = 2,
    ALIGNMENT = 64
};

_Static_assert(IPROF_SECOND_COUNT * sizeof(uint64_t) == sizeof(struct entry), "compiled hosts assume this");

/* One mapping, which malloc() could not give to a signal handler. */
struct arena {
    struct arena *older;
    size_t size, used;
};

void seclusion_begin(struct seclusion *seclusion)
{
    sigset_t all;

    seclusion->saved_errno = errno;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &seclusion->mask);
}

void seclusion_end(const struct seclusion *seclusion)
{
    pthread_sigmask(SIG_SETMASK, &seclusion->mask, NULL);
    errno = seclusion->saved_errno;
}

static void *give_up(struct tally_table *table, enum loss loss)
{
    table->full = true;
    host_lose(loss);
    return NULL;
}

void *tally_allocate(struct iprof_context *context, size_t size)
{
    struct arena *arena = context->tallies.arena;

    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena || size > arena->size - arena->used) {
        size_t bytes = grains(ALIGNMENT + size + (arena ? arena->size : 0));

        arena = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (arena == MAP_FAILED)
            return give_up(&context->tallies, LOSS_MEMORY);
        *arena = (struct arena){context->tallies.arena, bytes, ALIGNMENT};
        context->tallies.arena = arena;
    }
    arena->used += size;
    return (char *)arena + arena->used - size;
}

static void link_tally(struct iprof_tally **buckets, uint64_t mask, struct iprof_tally *tally)
{
    struct iprof_tally **bucket = &buckets[tally->hash & mask];

    tally->chain = *bucket;
    *bucket = tally;
}

static bool grow_index(struct iprof_context *context)
{
    struct tally_table *table = &context->tallies;
    uint64_t mask = table->index.mask ? table->index.mask * 4 + 3 : FIRST_BUCKETS - 1;
    struct iprof_tally **buckets = tally_allocate(context, (mask + 1) * sizeof *buckets);

    if (!buckets)
        return false;
    for (uint64_t i = 0; table->index.mask && i <= table->index.mask; i++) {
        for (struct iprof_tally *tally = table->index.buckets[i], *next; tally; tally = next) {
            next = tally->chain;
            link_tally(buckets, mask, tally);
        }
    }
    table->index.buckets = buckets;
    table->index.mask = mask;
    return true;
}

static bool make_room(struct iprof_context *context, size_t count)
{
    size_t bytes = grains(sizeof(struct store_tallies) + count * sizeof(struct entry));

    if (bytes <= context->tallies.writable_bytes)
        return true;
    if (bytes > host.store.shape.tally_bytes ||
        mprotect(shards_tallies(context), bytes, PROT_READ | PROT_WRITE) != 0)
        return give_up(&context->tallies, LOSS_TALLIES);
    context->tallies.writable_bytes = bytes;
    return true;
}

static void describe(const struct tally *tally)
{
    struct entry *entries = (struct entry *)((char *)tally->head.counts - offsetof(struct entry, value));

    /* A reader may still be looking at what the shard's last owner had here, and will then discard it. */
    for (unsigned i = 0; i < tally_width(tally->kind); i++) {
        __atomic_store_n(&entries[i].id, tally->id, __ATOMIC_RELAXED);
        __atomic_store_n(&entries[i].kind, (uint16_t)(tally->kind + i), __ATOMIC_RELAXED);
        __atomic_store_n(&entries[i].key, tally->key, __ATOMIC_RELAXED);
        __atomic_store_n(&entries[i].value, 0, __ATOMIC_RELAXED);
    }
}

static void publish(const struct iprof_context *context)
{
    atomic_store_explicit(&shards_tallies(context)->count, context->tallies.count,
                          memory_order_release); /* For slot_read(). */
}

struct tally *tally_add(struct iprof_context *context, const struct tally *model, size_t size)
{
    struct tally_table *table = &context->tallies;
    struct tally *tally;

    if (!make_room(context, table->count + tally_width(model->kind)) ||
        (table->count * BUCKETS_PER_TALLY >= table->index.mask && !grow_index(context)) ||
        !(tally = tally_allocate(context, size)))
        return NULL;
    *tally = *model;
    tally->head.counts = &shards_tallies(context)->at[table->count].value;
    table->count += tally_width(tally->kind);
    describe(tally);
    publish(context);
    link_tally(table->index.buckets, table->index.mask, &tally->head);
    return tally;
}

struct tally *tally_get(struct iprof_context *context, enum tally_kind kind, uint32_t id, uint64_t key)
{
    struct tally *tally = tally_find(&context->tallies, kind, id, key);
    struct seclusion seclusion;

    if (tally || context->tallies.full)
        return tally;
    seclusion_begin(&seclusion);
    tally = tally_find(&context->tallies, kind, id, key);
    if (!tally)
        tally = tally_add(context, &(struct tally){{.hash = tally_hash(kind, id, key)}, key, id, kind},
                          sizeof *tally);
    seclusion_end(&seclusion);
    return tally;
}

void tally_after_fork(struct iprof_context *context)
{
    struct tally_table *table = &context->tallies;

    table->writable_bytes = 0;
    if (!table->index.mask || !make_room(context, table->count))
        return;
    for (uint64_t i = 0; i <= table->index.mask; i++)
        for (const struct iprof_tally *tally = table->index.buckets[i]; tally; tally = tally->chain)
            describe((const struct tally *)tally);
    publish(context);
}

void tally_clear(struct iprof_context *context)
{
    struct tally_table *table = &context->tallies;

    if (table->writable_bytes) /* Entries are written afresh before they are published again. */
        atomic_store_explicit(&shards_tallies(context)->count, 0, memory_order_release);
    for (struct arena *arena = table->arena, *older; arena; arena = older) {
        older = arena->older;
        munmap(arena, arena->size);
    }
    *table = (struct tally_table){0};
}
