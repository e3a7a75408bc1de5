#include "runtime/compaction/round.h"

enum {
    WORD_BITS = 64,
    KEYED_PER_VISIT = 256
};

/* A bit for each counter. None is set outside the range. */
static struct {
    struct area bits;
    uint32_t lowest, highest;
} retiring;

static uint64_t *word_of(uint32_t id)
{
    return area_peek(&retiring.bits, id / WORD_BITS * sizeof(uint64_t));
}

bool retiring_reserve(void)
{
    return area_reserve(&retiring.bits, (host.issued / WORD_BITS + 1) * sizeof(uint64_t));
}

void retiring_add(uint32_t id)
{
    *word_of(id) |= (uint64_t)1 << id % WORD_BITS;
    retiring.lowest = retiring.highest ? MIN(retiring.lowest, id) : id;
    retiring.highest = MAX(retiring.highest, id);
}

bool retiring_has(uint32_t id)
{
    return id - 1 < retiring.highest && *word_of(id) >> id % WORD_BITS & 1;
}

/* The first from `id` on, or NONE. */
static uint32_t retiring_next(uint32_t id)
{
    for (id = MAX(id, retiring.lowest); id <= retiring.highest; id = (id | (WORD_BITS - 1)) + 1) {
        uint64_t rest = *word_of(id) >> id % WORD_BITS;

        if (rest)
            return id + (uint32_t)__builtin_ctzll(rest);
    }
    return NONE;
}

uint32_t retiring_take_highest(void)
{
    for (uint32_t first = retiring.highest / WORD_BITS * WORD_BITS; retiring.highest; first -= WORD_BITS) {
        uint64_t *word = word_of(first);

        if (*word) {
            retiring.highest = first + WORD_BITS - 1 - (uint32_t)__builtin_clzll(*word);
            *word &= ~((uint64_t)1 << retiring.highest % WORD_BITS);
            return retiring.highest;
        }
        if (first <= retiring.lowest)
            retiring.highest = 0;
    }
    return 0;
}

void retiring_forget(void)
{
    memset(&retiring, 0, sizeof retiring);
}

/* ---- Shards ---- */

static uint32_t next_wanted(const struct shard_visitor *visitor, uint32_t id)
{
    return visitor->only_retiring ? retiring_next(id) : id;
}

static enum progress walk_counters(struct iprof_context *context, const struct shard_visitor *visitor)
{
    uint32_t issued = host.issued, id = next_wanted(visitor, MAX((uint32_t)round_now.cursor.next, 1));
    uint64_t *counters = context->shard.counters;

    if (id > issued || (id = shard_next_touched(host.store, round_now.fd, context->slot, id)) > issued)
        return PROGRESS_DONE;

    uint32_t last = MIN(id | (COUNTERS_PER_PAGE - 1), issued);

    for (; (id = next_wanted(visitor, id)) <= last; id++) {
        round_now.cursor.next = id;
        if (__atomic_load_n(&counters[id], __ATOMIC_RELAXED) && !visitor->counter(context, id, &counters[id]))
            return PROGRESS_BLOCKED;
    }
    round_now.cursor.next = id;
    return PROGRESS_MORE;
}

static enum progress walk_keyed(struct iprof_context *context, enum keyed_writer writer,
                                const struct shard_visitor *visitor)
{
    uint32_t count = visitor->keyed ? shards_slot(context)->keyed_count[writer] : 0;
    uint64_t *next = &round_now.cursor.next;

    for (uint64_t end = MIN(count, *next + KEYED_PER_VISIT); *next < end; ++*next) {
        struct keyed_entry *entry = area_item(&context->shard.keyed[writer], struct keyed_entry, *next);
        uint64_t tag = entry->tag;
        bool wanted = visitor->only_retiring ? retiring_has(tag_counter(tag)) : keyed_is_reported(tag);

        if (wanted && !visitor->keyed(context, writer, entry))
            return PROGRESS_BLOCKED;
        round_now.keyed_kept += visitor->only_retiring && tag && !wanted;
    }
    return *next < count ? PROGRESS_MORE : PROGRESS_DONE;
}

enum progress walk_shard(struct iprof_context *context, const struct shard_visitor *visitor)
{
    struct round_cursor *cursor = &round_now.cursor;
    enum progress progress =
        cursor->part ? walk_keyed(context, cursor->part - 1, visitor) : walk_counters(context, visitor);

    if (progress != PROGRESS_DONE)
        return progress;
    cursor->next = 0;
    cursor->part = (cursor->part + 1) % (1 + KEYED_WRITERS);
    return cursor->part ? PROGRESS_MORE : PROGRESS_DONE;
}
