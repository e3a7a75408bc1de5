/* The adapter's part at run time: from addresses to ids, for indirect calls and time samples; and the slow
 * paths of its code. */
#include "jit-hooks/adapters/llvm/map.h"

#include <iprof/calls.h>
#include <iprof/sampling.h>

#include <errno.h>
#include <stdatomic.h>

/* A fixed table, since a hook may fill it from a signal handler. Only the pages in use take memory. */
#define TARGET_SLOTS (1U << 20)
#define MOST_PROBES 4096

static struct indirect_target {
    _Atomic(const void *) address;
    _Atomic uint32_t id;
    _Atomic(const struct module_map *) namer; /* The module that gave the id. */
} targets[TARGET_SLOTS];

static _Atomic iprof_helper_id unknown_target;

void loaded_expect_indirect_calls(void)
{
    if (!unknown_target)
        unknown_target = iprof_helper_register("[indirect]");
}

/* Neighbouring functions get neighbouring slots, so that a module touches few pages. */
static struct indirect_target *slot_of(const void *address, uint32_t probe)
{
    return &targets[(((uintptr_t)address >> 5) + probe * 4099) % TARGET_SLOTS];
}

/* The slot that holds the address, or the empty one that would. NULL if the table is full. */
static struct indirect_target *find_target(const void *address)
{
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        struct indirect_target *slot = slot_of(address, probe);
        const void *held = atomic_load_explicit(&slot->address, memory_order_relaxed);

        if (held == address || !held)
            return slot;
    }
    return NULL;
}

static void add_target(const struct module_map *map, const struct map_function *function)
{
    for (struct indirect_target *slot; (slot = find_target(function->address));) {
        const void *held = NULL;

        if (!atomic_compare_exchange_strong(&slot->address, &held, function->address) &&
            held != function->address)
            continue;

        uint32_t none = 0;

        if (function->entry) /* One module's helper may be another's method, and the method says more. */
            slot->id = function->id;
        else
            atomic_compare_exchange_strong(&slot->id, &none, function->id);
        if (slot->id == function->id)
            slot->namer = map;
        return;
    }
}

/* Threads that race here write the same things. */
__attribute__((cold, noinline)) static void register_targets(struct module_map *map)
{
    for (uint32_t i = 0; i < map->count; i++)
        if (map->functions[i].address)
            add_target(map, &map->functions[i]);
    map->registered = true;
}

/* Only a function that the module itself names is sure to stay at its address for as long as the cache lasts.
 */
static void fill_entry(struct call_cache_entry *entry, iprof_block_id from,
                       const struct indirect_target *slot)
{
    if (atomic_exchange(&entry->claimed, true))
        return;
    entry->site = iprof_indirect_site_register(from, slot->id);
    if (entry->site)
        entry->target = slot->address;
    else
        entry->claimed = false;
}

void iprof_llvm_call_indirect(void *map, iprof_block_id from, const void *target, void *entry)
{
    if (!((struct module_map *)map)->registered)
        register_targets(map);

    struct indirect_target *slot = find_target(target);
    uint32_t id = slot && slot->address == target ? slot->id : 0;

    iprof_call_indirect(from, id ? id : unknown_target);
    if (id && slot->namer == map && !((struct call_cache_entry *)entry)->claimed)
        fill_entry(entry, from, slot);
}

struct code_start {
    const char *address;
    iprof_block_id block; /* 0 where code ends. */
    uint32_t order;       /* Of blocks at one address, all but the last have no code. */
};

typedef ARRAY(struct code_start) start_list;

static int compare_starts(const void *left, const void *right)
{
    const struct code_start *a = left, *b = right;

    return a->address != b->address ? COMPARE((uintptr_t)a->address, (uintptr_t)b->address)
                                    : COMPARE(a->order, b->order);
}

static bool list_starts(const struct module_map *map, start_list *starts)
{
    bool ok = true;

    for (const struct map_function *function = map->functions; function < map->functions + map->count;
         function++)
        if (function->entry)
            ok &= array_push(starts, (struct code_start){function->address, function->entry, 1});
    for (const struct map_mark *mark = map->marks; mark->distance; mark++)
        ok &= array_push(starts, (struct code_start){(const char *)mark + mark->distance, mark->block,
                                                     mark->block ? starts->count + 2 : 0});
    return ok;
}

/* A block's code runs from its mark to the next. */
static void place_code(const struct module_map *map)
{
    start_list starts = {0};

    if (list_starts(map, &starts)) {
        array_sort(&starts, compare_starts);
        for (uint32_t i = 0; i + 1 < starts.count; i++) {
            const struct code_start *start = &starts.at[i];

            if (start->block && start[1].address != start->address)
                iprof_code_place(start->block, start->address, (size_t)(start[1].address - start->address));
        }
    }
    array_free(&starts);
    for (uint32_t i = 0; i < map->count; i++)
        if (!map->functions[i].entry && map->functions[i].address)
            iprof_helper_set_address(map->functions[i].id, map->functions[i].address);
}

void iprof_llvm_loaded(void *map)
{
    int saved_errno = errno;

    if (!map)
        return;
    register_targets(map);
    if (((struct module_map *)map)->marks)
        place_code(map);
    errno = saved_errno;
}

void iprof_llvm_unloaded(void *address)
{
    const struct module_map *map = address;

    for (uint32_t i = 0; map && i < map->count; i++) {
        const struct map_function *function = &map->functions[i];
        struct indirect_target *slot = function->address ? find_target(function->address) : NULL;
        uint32_t id = function->id;

        if (!function->entry)
            continue;
        if (slot)
            atomic_compare_exchange_strong(&slot->id, &id, 0);
        iprof_method_retire(function->id);
    }
}
