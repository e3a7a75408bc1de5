/* A round that archives the counts of ended threads and contexts, and frees their shards. */
#include "runtime/calls/stack.h"
#include "runtime/compaction/archive.h"
#include "runtime/compaction/buckets.h"
#include "runtime/control/counters.h"
#include "runtime/threads/threads.h"

#include <sys/mman.h>

enum {
    DISCARDED_AT_ONCE = 4 * STORE_GRAIN
};

/* Lists of contexts go by slot, through their `next`. Any thread may add to this one. */
static _Atomic uint32_t ending, backlog;

static struct {
    uint32_t candidates; /* Taken from `ending`, and yet to be checked. */
    uint32_t chosen;     /* Those that this round releases. */
    uint32_t detailed_count, row_count;
} release;

static void add_to_ending(struct iprof_context *context)
{
    for (uint32_t first = ending;;) {
        context->next = first;
        if (atomic_compare_exchange_weak(&ending, &first, context->slot))
            return;
    }
}

void compaction_end_context(struct iprof_context *context)
{
    enum context_state in_use = CONTEXT_IN_USE;

    if (atomic_compare_exchange_strong(&context->state, &in_use, CONTEXT_ENDING)) {
        backlog++;
        add_to_ending(context);
    }
}

uint32_t release_backlog(void)
{
    return backlog;
}

bool release_begin(void)
{
    release.candidates = ending ? atomic_exchange(&ending, 0) : 0;
    release.chosen = 0;
    return release.candidates;
}

/* If no thread has gone yet, the round ends here. */
static enum progress choose_contexts(void)
{
    if (!release.candidates && !release.chosen) {
        round_now.phase = NULL;
        return PROGRESS_BLOCKED;
    }
    if (!release.candidates)
        return PROGRESS_DONE;

    struct iprof_context *context = shards_context(release.candidates);

    release.candidates = context->next;
    if (threads_context_is_over(context)) {
        context->next = release.chosen;
        release.chosen = context->slot;
    } else {
        add_to_ending(context);
    }
    return PROGRESS_MORE;
}

typedef enum progress context_stage(struct iprof_context *context);

/* Takes each chosen context through the stages, which end with NULL. */
static enum progress each_context(context_stage *const stages[])
{
    struct round_cursor *cursor = &round_now.cursor;

    if (!cursor->started)
        cursor->item = release.chosen;
    cursor->started = true;
    if (!cursor->item)
        return PROGRESS_DONE;

    struct iprof_context *context = shards_context(cursor->item);
    uint32_t next = context->next;
    enum progress progress = stages[cursor->stage](context);

    if (progress != PROGRESS_DONE)
        return progress;
    cursor->next = 0;
    if (!stages[++cursor->stage])
        *cursor = (struct round_cursor){.started = true, .item = next};
    return PROGRESS_MORE;
}

/* ---- Before the commit ---- */

static bool is_pooled(const struct iprof_context *context)
{
    return !context->shared && release.detailed_count >= THREAD_DETAIL_LIMIT;
}

static uint32_t final_owner(struct iprof_context *context)
{
    return is_pooled(context) ? OWNER_POOL : buckets_owner_of(context);
}

static bool archive_counter(struct iprof_context *context, uint32_t id, uint64_t *counter)
{
    enum counter_kind kind = ids_counter(id).kind;
    bool has_weight = is_pooled(context) && kind != COUNTER_STAT;

    if (kind == COUNTER_UNUSED)
        return true;
    if ((has_weight && !counter_weigh(id)) || !buckets_add_counter(final_owner(context), id, *counter))
        return false;
    if (has_weight)
        context_add_counter(context, id, *counter);
    context->archived.counted = true;
    return true;
}

static bool archive_keyed(struct iprof_context *context, enum keyed_writer writer, struct keyed_entry *entry)
{
    (void)writer;
    if (!buckets_add_keyed(final_owner(context), entry->tag, entry->key, entry->values[0], entry->values[1]))
        return false;
    context_add_keyed(context, entry);
    return true;
}

static enum progress archive_shard(struct iprof_context *context)
{
    return walk_shard(context, &(const struct shard_visitor){false, archive_counter, archive_keyed});
}

static enum progress archive_clock(struct iprof_context *context)
{
    const struct keyed_entry *frame = shard_open_frame(&context->shard, context->keyed[WRITER_HOOKS].count);

    return !frame || buckets_add_keyed(final_owner(context), frame->tag, frame->key, 0,
                                       context->shard.counters[0])
               ? PROGRESS_DONE
               : PROGRESS_BLOCKED;
}

/* Its counts of code that was retired while it lived are in buckets of its own. */
static enum progress pool_buckets(struct iprof_context *context)
{
    return is_pooled(context) ? buckets_move_one(context->archived.owner, OWNER_POOL) : PROGRESS_DONE;
}

static bool add_to_others(const struct iprof_context *context)
{
    for (uint64_t *total = &round_now.cursor.next; *total < THREAD_TOTALS; ++*total)
        if (!buckets_add_keyed(OWNER_OTHERS, TAG(KEYED_TOTAL, 0), *total, context->archived.totals[*total],
                               0))
            return false;
    return true;
}

static bool add_row(struct iprof_context *context)
{
    bool pooled = is_pooled(context);

    if (release.row_count >= THREAD_ROW_LIMIT)
        return add_to_others(context);
    if (!archive_thread(context, pooled))
        return false;
    release.row_count++;
    if (!pooled) {
        release.detailed_count++;
        context->archived.owner =
            0; /* Its buckets stay with that owner, so the slot's next context needs another. */
    }
    return true;
}

static enum progress archive_row(struct iprof_context *context)
{
    if (context->archived.counted && !context->shared && !add_row(context))
        return PROGRESS_BLOCKED;
    context->archived.counted = false;
    shards_slot(context)->owner |= SLOT_ARCHIVED_BY(host.store->header->commit + 1);
    return PROGRESS_DONE;
}

static enum progress archive_contexts(void)
{
    return each_context(
        (context_stage *const[]){archive_shard, archive_clock, pool_buckets, archive_row, NULL});
}

/* ---- After the commit ---- */

static enum progress zero_counters(struct iprof_context *context)
{
    return walk_shard(context, &(const struct shard_visitor){false, counters_collect, NULL});
}

/* This only saves memory: it fails on locked pages, and under qemu-user it does nothing. */
static enum progress discard_counters(struct iprof_context *context)
{
    uint64_t *next = &round_now.cursor.next, size = round_to_grain((host.issued + 1UL) * sizeof(uint64_t));
    uint32_t id = *next < size ? shard_next_touched(host.store, round_now.fd, context->slot,
                                                    (uint32_t)(*next / sizeof(uint64_t)))
                               : NONE;
    uint64_t start = id * sizeof(uint64_t) / STORE_GRAIN * STORE_GRAIN;

    if (start >= size)
        return PROGRESS_DONE;
    if (!id && host.calls)
        context->shard.counters[0] = 0;
    *next = MIN(size, start + DISCARDED_AT_ONCE);
    madvise((char *)context->shard.counters + start, *next - start, MADV_REMOVE);
    return PROGRESS_MORE;
}

static enum progress discard_keyed(struct iprof_context *context)
{
    uint64_t *next = &round_now.cursor.next;
    uint32_t count = MAX(context->keyed[WRITER_HOOKS].count, context->keyed[WRITER_SAMPLER].count);

    if (*next >= count * sizeof(struct keyed_entry))
        return PROGRESS_DONE;
    for (unsigned writer = 0; writer < KEYED_WRITERS; writer++)
        area_discard(&context->shard.keyed[writer], *next, *next + DISCARDED_AT_ONCE);
    *next += DISCARDED_AT_ONCE;
    return PROGRESS_MORE;
}

static enum progress free_context(struct iprof_context *context)
{
    sampler_release(&context->sampling);
    stack_clear(context);
    for (unsigned writer = 0; writer < KEYED_WRITERS; writer++) {
        shards_slot(context)->keyed_count[writer] = 0;
        keyed_clear(&context->keyed[writer]);
        area_close(&context->shard.keyed[writer]);
    }
    shards_release(context);
    backlog--;
    return PROGRESS_DONE;
}

static enum progress free_contexts(void)
{
    return each_context(
        (context_stage *const[]){zero_counters, discard_counters, discard_keyed, free_context, NULL});
}

compaction_phase *const release_phases[] = {
    choose_contexts,       archive_contexts, round_commit, round_await_readers,
    buckets_apply_journal, free_contexts,    NULL};

void release_forget(void)
{
    memset(&release, 0, sizeof release);
    ending = backlog = 0;
}
