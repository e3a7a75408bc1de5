#include "runtime/registry/ids.h"

#include "runtime/threads/shards.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    COUNTERS_PER_LINE = 64 / sizeof(uint64_t)
};

/* A counter's entry is its kind, method index and instructions in one word, so that it is read whole. */
enum {
    KIND_SHIFT = 61,
    METHOD_SHIFT = 32,
    METHOD_MASK = (1 << 29) - 1
};

static struct {
    _Atomic uint64_t *counters; /* Reserved whole, so it never moves under a hook. */
    size_t writable_bytes;
    uint32_t run; /* Counters are issued in runs: a cache line in atomic mode, else one. */
    uint32_t next_run;
    ARRAY(uint32_t) free_runs, free_methods; /* Lowest last, so that neighbours are issued together. */
    ARRAY(struct method_record) methods;
} ids;

bool ids_open(struct error *error)
{
    ids.run = ids.next_run = host.atomic ? COUNTERS_PER_LINE : 1;
    ids.counters = mmap(NULL, host.store.geometry.capacity * sizeof *ids.counters, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (ids.counters == MAP_FAILED)
        return fail_errno(error, errno, "cannot map counters");
    madvise(ids.counters, host.store.geometry.capacity * sizeof *ids.counters, MADV_DONTDUMP);
    return true;
}

struct counter_info registry_counter(uint32_t id)
{
    if (id - 1 >= atomic_load_explicit(&host.issued, memory_order_acquire)) /* From shards_issue(). */
        return (struct counter_info){.kind = COUNTER_UNUSED};

    uint64_t word = atomic_load_explicit(&ids.counters[id], memory_order_relaxed);
    enum counter_kind kind = (enum counter_kind)(word >> KIND_SHIFT);
    int64_t instructions = (uint32_t)word;

    return (struct counter_info){kind, ID_MAKE(ID_METHOD, (uint32_t)(word >> METHOD_SHIFT) & METHOD_MASK),
                                 kind == COUNTER_EXIT ? -instructions : instructions};
}

struct method_record *ids_method(iprof_method_id id)
{
    return ID_CLASS(id) == ID_METHOD && ID_INDEX(id) < ids.methods.count ? &ids.methods.at[ID_INDEX(id)]
                                                                         : NULL;
}

static uint32_t lose(enum loss loss)
{
    host_lose(loss);
    return 0;
}

iprof_method_id ids_new_method(void)
{
    if (ids.free_methods.count)
        return ID_MAKE(ID_METHOD, ids.free_methods.at[--ids.free_methods.count]);
    if (ids.methods.count >= host.store.geometry.capacity)
        return lose(LOSS_COUNTERS);
    return array_append(&ids.methods, NULL, 1) ? ID_MAKE(ID_METHOD, ids.methods.count - 1)
                                               : lose(LOSS_MEMORY);
}

uint32_t ids_counters_left(void)
{
    return host.store.geometry.capacity - ids.next_run + ids.free_runs.count * ids.run;
}

static uint32_t new_run(void)
{
    if (ids.free_runs.count)
        return ids.free_runs.at[--ids.free_runs.count];
    if (!ids_counters_left())
        return lose(LOSS_COUNTERS);
    if ((ids.next_run + ids.run) * sizeof *ids.counters > ids.writable_bytes) {
        if (mprotect((char *)ids.counters + ids.writable_bytes, STORE_GRAIN, PROT_READ | PROT_WRITE) != 0)
            return lose(LOSS_MEMORY);
        ids.writable_bytes += STORE_GRAIN;
    }
    if (!shards_issue(ids.next_run + ids.run - 1))
        return lose(LOSS_MEMORY);
    ids.next_run += ids.run;
    return ids.next_run - ids.run;
}

uint32_t ids_new_counter(iprof_method_id method, enum counter_kind kind, uint32_t instructions)
{
    struct method_record *record = ids_method(method);
    uint32_t id = record->next_counter ? record->next_counter : new_run();

    if (!id)
        return 0;
    record->next_counter = (id + 1) & (ids.run - 1) ? id + 1 : 0;
    record->counter_count++;
    atomic_store_explicit(&ids.counters[id],
                          (uint64_t)kind << KIND_SHIFT | (uint64_t)ID_INDEX(method) << METHOD_SHIFT |
                              instructions,
                          memory_order_relaxed);
    return id;
}

void ids_withdraw_counter(uint32_t id)
{
    atomic_fetch_and(&ids.counters[id], ((uint64_t)1 << KIND_SHIFT) - 1);
}

static int compare_descending(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)b, *(const uint32_t *)a);
}

/* An id that finds no room in a list of free ones is only lost for reuse. */
void ids_reclaim(void)
{
    bool had_free_runs = ids.free_runs.count;

    for (uint32_t first = ids.next_run; (first -= ids.run);) {
        struct counter_info counter = registry_counter(first);

        if (counter.kind == COUNTER_UNUSED || ids_method(counter.method)->state == METHOD_LIVE)
            continue;
        for (uint32_t id = first; id < first + ids.run; id++)
            atomic_store_explicit(&ids.counters[id], 0, memory_order_relaxed);
        (void)array_push(&ids.free_runs, first);
    }
    if (had_free_runs)
        array_sort(&ids.free_runs, compare_descending);
    for (uint32_t index = ids.methods.count; index--;) {
        struct method_record *method = &ids.methods.at[index];

        if (method->state >= METHOD_RETIRED) {
            if (!method->called)
                (void)array_push(&ids.free_methods, index);
            *method = (struct method_record){.state = method->called ? METHOD_ARCHIVED : METHOD_FREE};
        }
        method->called = method->counted = false;
    }
}
