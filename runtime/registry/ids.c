#include "runtime/registry/ids.h"

#include "runtime/host/messages.h"
#include "runtime/threads/shards.h"

#include <sys/mman.h>

enum {
    COUNTERS_PER_LINE = 64 / sizeof(uint64_t)
};

struct id_tables id_tables;

/* Free ids are in lists that run through the tables, so that one store takes an id off or puts it on. */
static struct {
    struct area methods;
    _Atomic uint32_t method_count;
    iprof_method_id free_method;
    uint32_t runs_issued, free_run, free_run_count;
    size_t writable_counters, writable_identities; /* In bytes. */
} ids = {.methods.inherited = true};

/* Counters are issued in runs. In atomic mode that is a cache line, so that methods do not contend. */
static uint32_t run_length(void)
{
    return host.atomic ? COUNTERS_PER_LINE : 1;
}

bool ids_open(void)
{
    size_t size = host.store->geometry.capacity * sizeof(uint64_t);

    if (!host_offer(&id_tables.counters, map_private(NULL, size, PROT_READ), size) ||
        !host_offer(&id_tables.identities, map_private(NULL, size, PROT_READ), size))
        return false;
    madvise(id_tables.counters, size, MADV_DONTDUMP);
    madvise(id_tables.identities, size, MADV_DONTDUMP);
    id_tables.size = host.store->geometry.capacity;
    return true;
}

static uint32_t lose(enum loss loss)
{
    host_lose(loss);
    return 0;
}

/* A table is writable only as far as it is used, or mlockall() would fill the rest. */
static bool make_writable(_Atomic uint64_t *table, size_t *writable_bytes, uint32_t index)
{
    if (index < *writable_bytes / sizeof *table)
        return true;
    if (mprotect((char *)table + *writable_bytes, STORE_GRAIN, PROT_READ | PROT_WRITE) != 0)
        return false;
    *writable_bytes += STORE_GRAIN;
    return true;
}

/* ---- Methods ---- */

struct method_record *ids_method(iprof_method_id id)
{
    uint32_t index = id - ID_MAKE(ID_METHOD, 0);

    return index < atomic_load_explicit(&ids.method_count, memory_order_acquire)
               ? area_peek(&ids.methods, index * sizeof(struct method_record))
               : NULL;
}

iprof_method_id ids_new_method(void)
{
    iprof_method_id id = ids.free_method;
    uint32_t index = ids.method_count;

    if (id) {
        ids.free_method = ids_method(id)->next;
        return id;
    }
    if (index >= id_tables.size)
        return lose(LOSS_COUNTERS);
    if (!area_item(&ids.methods, struct method_record, index) ||
        !make_writable(id_tables.identities, &ids.writable_identities, index))
        return lose(LOSS_MEMORY);
    atomic_store_explicit(&ids.method_count, index + 1, memory_order_release); /* For ids_method(). */
    return ID_MAKE(ID_METHOD, index);
}

void ids_set_identity(iprof_method_id method, uint64_t identity)
{
    atomic_store_explicit(&id_tables.identities[ID_INDEX(method)], identity, memory_order_relaxed);
}

void ids_free_method(iprof_method_id id)
{
    struct method_record *method = ids_method(id);

    atomic_store_explicit(&method->state, METHOD_FREE, memory_order_relaxed);
    atomic_store_explicit(&method->log_words, 0, memory_order_relaxed);
    method->planned = false;
    method->texts_set = 0;
    method->last[0] = method->last[1] = method->next_counter = method->inline_count = 0;
    method->next = ids.free_method;
    ids_set_identity(id, 0);
    atomic_signal_fence(memory_order_release); /* A fork must not find it listed before it is linked. */
    ids.free_method = id;
}

/* ---- Counters ---- */

static void set_counter(uint32_t id, uint64_t word)
{
    atomic_store_explicit(&id_tables.counters[id], word, memory_order_relaxed);
}

uint32_t ids_counters_left(void)
{
    return shards_capacity() - (ids.runs_issued + 1 - ids.free_run_count) * run_length();
}

/* The first run holds counter 0, and is never issued. */
static uint32_t new_run(void)
{
    uint32_t first = ids.free_run;

    if (first) {
        ids.free_run = (uint32_t)id_tables.counters[first];
        ids.free_run_count--;
        atomic_signal_fence(memory_order_release); /* A fork must not find it listed once the link is gone. */
        return first;
    }
    first = (ids.runs_issued + 1) * run_length();
    if (first >= shards_capacity())
        return lose(LOSS_COUNTERS);
    if (!make_writable(id_tables.counters, &ids.writable_counters, first) ||
        !shards_issue(first + run_length() - 1))
        return lose(LOSS_MEMORY);
    ids.runs_issued++;
    return first;
}

uint32_t ids_new_counter(iprof_method_id method, enum counter_kind kind, uint32_t instructions)
{
    struct method_record *record = ids_method(method);
    uint32_t id = record->next_counter ? record->next_counter : new_run();

    if (!id)
        return 0;
    record->next_counter = (id + 1) & (run_length() - 1) ? id + 1 : 0;
    set_counter(id, (uint64_t)kind << COUNTER_KIND_SHIFT |
                        (uint64_t)ID_INDEX(method) << COUNTER_METHOD_SHIFT | instructions);
    return id;
}

unsigned ids_flag_counter(uint32_t id, unsigned flags)
{
    unsigned old =
        id_tables.counters[id] >> COUNTER_FLAG_SHIFT & (COUNTER_SIZE_IS_FINAL | COUNTER_SIZE_IS_EMITTED);

    if (flags & ~old)
        id_tables.counters[id] |= (uint64_t)flags << COUNTER_FLAG_SHIFT;
    return old;
}

void ids_set_instructions(uint32_t id, uint32_t instructions)
{
    id_tables.counters[id] ^= (uint32_t)id_tables.counters[id] ^ instructions;
}

void ids_free_counter(uint32_t id)
{
    bool starts_run = id % run_length() == 0;

    set_counter(id, starts_run ? ids.free_run : 0);
    atomic_signal_fence(memory_order_release); /* A fork must not find it listed before it is linked. */
    if (starts_run) {
        ids.free_run = id;
        ids.free_run_count++;
    }
}
