#include "runtime/threads/shared_sets.h"

#include "runtime/threads/shards.h"

#include <sched.h>

enum {
    MOST_SETS = 8
};

static _Atomic(uint64_t *) sets[MOST_SETS];
static _Atomic unsigned set_count = 1, given_out;

void shared_sets_prepare(void)
{
    cpu_set_t allowed;

    set_count = sched_getaffinity(0, sizeof allowed, &allowed)
                    ? MOST_SETS
                    : (unsigned)MIN(CPU_COUNT(&allowed), MOST_SETS);
}

uint64_t *shared_sets_next(void)
{
    unsigned index = given_out++ % set_count;
    struct iprof_context *made = index && !sets[index] ? shards_claim("", 0, true) : NULL;
    uint64_t *none = NULL;

    if (made && !atomic_compare_exchange_strong(&sets[index], &none, made->shard.counters))
        shards_release(made);
    return sets[index] ? sets[index] : host.spare;
}
