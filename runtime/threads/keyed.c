#include "runtime/threads/keyed.h"

#include "runtime/compaction/compaction.h"
#include "runtime/host/guard.h"
#include "runtime/host/messages.h"
#include "runtime/threads/shards.h"

#include <sys/mman.h>

enum {
    FIRST_BUCKETS = 512,
    BUCKETS_PER_ENTRY = 2,
    ALIGNMENT = 64
};

/* One mapping, which malloc() could not give to a signal handler. */
struct arena {
    struct arena *older;
    size_t size, used;
};

static bool give_up(struct keyed_table *table, enum loss loss)
{
    table->full = true;
    host_lose(loss);
    return false;
}

void *keyed_allocate(struct keyed_table *table, size_t size)
{
    struct arena *arena = table->arena;

    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena || size > arena->size - arena->used) {
        size_t bytes = round_to_grain(ALIGNMENT + size + (arena ? arena->size : 0));

        arena = map_private(NULL, bytes, PROT_READ | PROT_WRITE);
        if (!arena) {
            give_up(table, LOSS_MEMORY);
            return NULL;
        }
        *arena = (struct arena){table->arena, bytes, ALIGNMENT};
        table->arena = arena;
    }
    arena->used += size;
    return (char *)arena + arena->used - size;
}

static void link_counter(struct keyed_counter **buckets, uint64_t mask, struct keyed_counter *counter)
{
    struct keyed_counter **bucket = &buckets[counter->head.key & mask];

    counter->chain = *bucket;
    *bucket = counter;
}

/* Moves every counter to `buckets`, which may be the present ones, or to the free list if it has been
 * archived. */
static void rebuild_index(struct keyed_table *table, struct keyed_counter **buckets, uint64_t mask)
{
    table->archived = 0;
    for (uint64_t i = 0; table->index.mask && i <= table->index.mask; i++) {
        struct keyed_counter *counter = table->index.buckets[i];

        if (buckets == table->index.buckets)
            buckets[i] = NULL;
        for (struct keyed_counter *next; counter; counter = next) {
            next = counter->chain;
            if (keyed_entry_of(counter)->tag) {
                link_counter(buckets, mask, counter);
            } else {
                counter->chain = table->free;
                table->free = counter;
            }
        }
    }
    table->index.buckets = buckets;
    table->index.mask = mask;
}

static bool grow_index(struct keyed_table *table)
{
    uint64_t mask = table->index.mask ? table->index.mask * 4 + 3 : FIRST_BUCKETS - 1;
    struct keyed_counter **buckets = keyed_allocate(table, (mask + 1) * sizeof *buckets);

    if (buckets)
        rebuild_index(table, buckets, mask);
    return buckets;
}

static void fill_entry(struct keyed_entry *entry, uint64_t tag, uint64_t key)
{
    __atomic_store_n(&entry->values[0], 0, __ATOMIC_RELAXED);
    __atomic_store_n(&entry->values[1], 0, __ATOMIC_RELAXED);
    atomic_store_explicit(&entry->key, key, memory_order_relaxed);
    atomic_store_explicit(&entry->tag, tag, memory_order_release); /* For shard_read() and compaction. */
}

static struct keyed_entry *append_entry(struct iprof_context *context, enum keyed_writer writer, uint64_t tag,
                                        uint64_t key)
{
    struct keyed_table *table = &context->keyed[writer];
    struct keyed_entry *entry = area_item(&context->shard.keyed[writer], struct keyed_entry, table->count);
    struct store_slot *slot = shards_slot(context);

    if (!entry || !slot)
        return NULL;
    fill_entry(entry, tag, key);
    atomic_store_explicit(&slot->keyed_count[writer], ++table->count, memory_order_release);
    return entry;
}

bool keyed_enter(struct iprof_context *context, enum keyed_writer writer, struct keyed_counter *counter,
                 uint64_t tag, uint64_t key)
{
    struct keyed_table *table = &context->keyed[writer];

    if (host.stage != HOST_RUNNING)
        return false;
    if (host_is_foreign_child()) /* Its parent appends to the same entries. */
        return give_up(table, LOSS_KEYED);
    if (table->count * BUCKETS_PER_ENTRY >= table->index.mask && !grow_index(table))
        return false;

    bool has_first = table->count || append_entry(context, writer, TAG(KEYED_OPEN_FRAME, 0), 0);
    struct keyed_entry *entry = has_first ? append_entry(context, writer, tag, key) : NULL;

    if (!entry)
        return give_up(table, LOSS_KEYED);
    counter->head.counts = entry->values;
    counter->head.name = (uint64_t)host.forks << 32 | (table->count - 1);
    link_counter(table->index.buckets, table->index.mask, counter);
    return true;
}

static struct keyed_counter *reuse(struct keyed_table *table, uint64_t tag, uint64_t key)
{
    if (!table->free && table->archived > (table->full ? 0 : table->count / 4))
        rebuild_index(table, table->index.buckets, table->index.mask);

    struct keyed_counter *counter = host_is_foreign_child() ? NULL : table->free;

    if (counter) {
        table->free = counter->chain;
        counter->head.key = keyed_hash(tag, key);
        fill_entry(keyed_entry_of(counter), tag, key);
        link_counter(table->index.buckets, table->index.mask, counter);
    }
    return counter;
}

static struct keyed_counter *add(struct iprof_context *context, enum keyed_writer writer, uint64_t tag,
                                 uint64_t key)
{
    struct keyed_table *table = &context->keyed[writer];
    GUARD(guard, GUARD_NO_SIGNALS);
    struct keyed_counter *counter = keyed_find(table, tag, key); /* A handler may have added it just now. */

    if (!counter && tag_counter(tag))
        compaction_note_keyed_entry();
    if (counter || (counter = reuse(table, tag, key)))
        return counter;
    counter = table->full ? NULL : keyed_allocate(table, sizeof *counter);
    if (counter)
        counter->head.key = keyed_hash(tag, key);
    return counter && keyed_enter(context, writer, counter, tag, key) ? counter : NULL;
}

struct keyed_counter *keyed_get(struct iprof_context *context, enum keyed_writer writer, uint64_t tag,
                                uint64_t key)
{
    const struct keyed_table *table = &context->keyed[writer];
    struct keyed_counter *counter = keyed_find(table, tag, key);
    bool hopeless = host.stage != HOST_RUNNING || (table->full && !table->free && !table->archived);

    return counter || hopeless ? counter : add(context, writer, tag, key);
}

void keyed_after_fork(struct keyed_table *table)
{
    *table = (struct keyed_table){.arena = table->arena};
}

void keyed_clear(struct keyed_table *table)
{
    struct arena *arena = table->arena;

    *table = (struct keyed_table){0};
    for (struct arena *older; arena; arena = older) {
        older = arena->older;
        munmap(arena, arena->size);
    }
}
