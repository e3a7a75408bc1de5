/* Decides when to take a step, and commits a round. */
#include "runtime/compaction/round.h"

#include "export/base/clock.h"
#include "runtime/compaction/archive.h"
#include "runtime/compaction/buckets.h"
#include "runtime/compaction/compilation.h"
#include "runtime/host/guard.h"

#define STEP_NS (NS_PER_MS / 10)
#define PATIENCE_NS \
    (30 * NS_PER_SECOND) /* With another process that has pinned a commit, and may have died. */

enum {
    /* A step is taken every 32 registrations, or more often as there are more shards to visit for each. */
    CALLS_PER_STEP = 32,
    SHARDS_PER_STEP = 32,
    STEPS_PER_WAITING_CONTEXT = 8,
    LARGE_BACKLOG = 2000
};

struct round round_now;

/* The two kinds take turns, so that neither can keep the other waiting. */
static bool begin_round(void)
{
    static bool retired_last;
    const struct store_header *header = host.store->header;

    if (retired_last && release_begin())
        round_now.phase = release_phases;
    else
        round_now.phase = retire_begin() ? retire_phases : release_begin() ? release_phases : NULL;
    if (!round_now.phase)
        return false;
    retired_last = round_now.phase == retire_phases;
    round_now.manifest = header->manifests[header->commit % 2];
    round_now.manifest.journal_count = 0;
    return true;
}

/* False if there is nothing that can be done now. */
static bool step(bool in_hook)
{
    if (!round_now.phase && !begin_round())
        return false;
    round_now.fd = store_descriptor(host.store);
    round_now.in_hook = in_hook;
    for (uint64_t end = clock_ns(CLOCK_MONOTONIC) + STEP_NS;
         round_now.phase && clock_ns(CLOCK_MONOTONIC) < end;) {
        enum progress progress = (*round_now.phase)();

        if (progress == PROGRESS_BLOCKED)
            return false;
        if (progress == PROGRESS_DONE) {
            round_now.cursor = (struct round_cursor){0};
            round_now.phase = round_now.phase[1] ? round_now.phase + 1 : NULL;
        }
    }
    return true;
}

void compaction_tick(void)
{
    static uint32_t calls;

    if (++calls * (SHARDS_PER_STEP + shards_count()) >= CALLS_PER_STEP * SHARDS_PER_STEP) {
        calls = 0;
        step(false);
    }
}

static bool lock_and_step(unsigned flags, bool in_hook)
{
    GUARD_FOR(guard, LOCK_REGISTRY | flags, "iprof_context_free");

    return guard.status == IPROF_OK && step(in_hook);
}

void compaction_help(unsigned flags)
{
    for (uint32_t steps = STEPS_PER_WAITING_CONTEXT * release_backlog(); steps && release_backlog(); steps--)
        if (!lock_and_step(flags, false))
            return;
}

void compaction_help_from_hook(void)
{
    if (release_backlog())
        lock_and_step(GUARD_NO_WAIT, true);
}

enum progress round_commit(void)
{
    struct store_header *header = host.store->header;

    header->manifests[(header->commit + 1) % 2] = round_now.manifest;
    header->commit++;
    return PROGRESS_DONE;
}

static bool can_afford_to_wait(void)
{
    if (!round_now.cursor.next)
        round_now.cursor.next = clock_ns(CLOCK_MONOTONIC);
    return clock_ns(CLOCK_MONOTONIC) - round_now.cursor.next < PATIENCE_NS &&
           ids_counters_left() > shards_capacity() / 16 && release_backlog() < LARGE_BACKLOG;
}

/* A reader whose pin is broken finds out from `cleaned`, or by failing to change the adjustments, and tries
 * again. */
enum progress round_await_readers(void)
{
    struct store_header *header = host.store->header;
    uint64_t before = header->commit - 1;
    bool pinned = store_is_pinned_from_outside(host.store, before);

    if (host.store->own_readers[before % 2] || (pinned && can_afford_to_wait()))
        return PROGRESS_BLOCKED;
    header->cleaned = header->commit;
    if (pinned)
        header->adjustments += ADJUSTMENTS_VERSION_ONE;
    return PROGRESS_DONE;
}

void compaction_after_fork(void)
{
    round_now = (struct round){0};
    retire_forget();
    release_forget();
    retiring_forget();
    compilation_forget();
    archive_forget();
    buckets_forget();
}
