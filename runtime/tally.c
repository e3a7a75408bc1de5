#include "runtime/tally.h"

#include "runtime/shards.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    FIRST_BUCKETS = 128,
    BUCKETS_PER_TALLY = 2,
    ALIGNMENT = 64
};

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

static void link_tally(struct tally **buckets, uint64_t mask, struct tally *tally)
{
    struct tally **bucket = &buckets[tally_hash(tally->what, tally->key) & mask];

    tally->chain = *bucket;
    *bucket = tally;
}

static bool grow_index(struct iprof_context *context)
{
    struct tally_table *table = &context->tallies;
    uint64_t mask = table->mask ? table->mask * 4 + 3 : FIRST_BUCKETS - 1;
    struct tally **buckets = tally_allocate(context, (mask + 1) * sizeof *buckets);

    if (!buckets)
        return false;
    for (uint64_t i = 0; table->mask && i <= table->mask; i++) {
        for (struct tally *tally = table->buckets[i], *next; tally; tally = next) {
            next = tally->chain;
            link_tally(buckets, mask, tally);
        }
    }
    table->buckets = buckets;
    table->mask = mask;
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

static unsigned width_of(const struct tally *tally)
{
    return tally_width((enum tally_kind)(tally->what >> 32));
}

static void describe(const struct tally *tally)
{
    for (unsigned i = 0; i < width_of(tally); i++)
        tally->entries[i] = (struct entry){.id = (uint32_t)tally->what,
                                           .kind = (uint16_t)((tally->what >> 32) + i),
                                           .key = tally->stored_key};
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

    if (!make_room(context, table->count + width_of(model)) ||
        (table->count * BUCKETS_PER_TALLY >= table->mask && !grow_index(context)) ||
        !(tally = tally_allocate(context, size)))
        return NULL;
    *tally = *model;
    tally->entries = &shards_tallies(context)->at[table->count];
    table->count += width_of(tally);
    describe(tally);
    publish(context);
    link_tally(table->buckets, table->mask, tally);
    return tally;
}

struct tally *tally_get(struct iprof_context *context, enum tally_kind kind, uint32_t id, uint64_t key)
{
    uint64_t what = tally_what(kind, id);
    struct tally *tally = tally_find(&context->tallies, what, key);
    struct seclusion seclusion;

    if (tally || context->tallies.full)
        return tally;
    seclusion_begin(&seclusion);
    tally = tally_find(&context->tallies, what, key);
    if (!tally)
        tally = tally_add(context, &(struct tally){what, key, .stored_key = key}, sizeof *tally);
    seclusion_end(&seclusion);
    return tally;
}

void tally_after_fork(struct iprof_context *context)
{
    struct tally_table *table = &context->tallies;

    table->writable_bytes = 0;
    if (!table->mask || !make_room(context, table->count))
        return;
    for (uint64_t i = 0; i <= table->mask; i++)
        for (const struct tally *tally = table->buckets[i]; tally; tally = tally->chain)
            describe(tally);
    publish(context);
}

void tally_clear(struct iprof_context *context)
{
    struct tally_table *table = &context->tallies;

    if (table->writable_bytes)
        memset(shards_tallies(context), 0,
               sizeof(struct store_tallies) + table->count * sizeof(struct entry));
    for (struct arena *arena = table->arena, *older; arena; arena = older) {
        older = arena->older;
        munmap(arena, arena->size);
    }
    *table = (struct tally_table){0};
}
