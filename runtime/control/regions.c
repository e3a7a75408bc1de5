/*
 * A region's counts are its adjustment plus its context's shard, so that it costs what that context has
 * touched and not what the process has. When compaction has moved counts from the shard to the archive, the
 * next call here adds them to the adjustment of every open region. All of it is under LOCK_READER.
 */
#include "runtime/control/regions.h"

#include "runtime/compaction/compaction.h"
#include "runtime/control/snapshot.h"
#include "runtime/host/guard.h"
#include "runtime/host/options.h"
#include "runtime/threads/threads.h"

struct iprof_region {
    struct iprof_context *context;
    uint64_t serial;
    struct period period;
    uint32_t forks; /* If it is not host.forks, the region began in a parent process, and is in no list. */
    bool failed;    /* Memory ran out while it was being brought up to date. */
    struct iprof_region *next, **link;
};

static struct {
    struct iprof_region *open;
    struct store_snapshot snapshot; /* Only its catalog is read, and is kept so that it can be extended. */
    struct raw_counts archived;     /* As of `generation`, if `is_known`. */
    uint32_t generation;
    bool is_known;
} regions;

static bool add_thread(struct raw_counts *into, const struct raw_counts *from, uint64_t serial, int sign)
{
    struct thread_counts *thread = raw_counts_find(from, serial);

    return !thread || raw_counts_add(into, &(struct raw_counts){{thread, 1, 1}}, sign);
}

static bool follow_compaction(struct iprof_region *region, const struct raw_counts *archived)
{
    struct raw_counts *adjustment = &region->period.adjustment;

    return adjustment_follow_moves(adjustment, &regions.snapshot.catalog, regions.generation) &&
           add_thread(adjustment, archived, region->serial, 1) &&
           add_thread(adjustment, &regions.archived, region->serial, -1);
}

/* Pins the current commit, and brings the catalog and the open regions up to date with it. */
static bool catch_up(void)
{
    struct store_snapshot *snapshot = &regions.snapshot;
    struct raw_counts archived = {0};
    struct error error;

    snapshot->store = host.store;
    snapshot_pin(snapshot);
    if (!snapshot_read_catalog(snapshot, &error))
        return false;
    if (regions.is_known && regions.generation == snapshot->manifest.generation)
        return true;

    bool ok = snapshot_read_buckets(snapshot, &archived);

    array_each (thread, &archived.threads)
        ok = ok && thread_counts_sort(thread);
    for (struct iprof_region *region = regions.open; ok && region; region = region->next)
        region->failed |= !follow_compaction(region, &archived);
    raw_counts_clear(ok ? &regions.archived : &archived);
    if (!ok)
        return false;
    regions.archived = archived;
    regions.generation = snapshot->manifest.generation;
    regions.is_known = true;
    compaction_keep_moves_for_regions(regions.generation);
    return true;
}

static bool context_lives(const struct iprof_region *region)
{
    return region->context->state != CONTEXT_FREE && region->context->serial == region->serial &&
           !region->context->freed;
}

/* Adds the context's shard times `sign` to the region's adjustment. */
static iprof_status add_shard(struct iprof_region *region, int sign)
{
    struct thread_counts shard = {.serial = region->serial};
    iprof_status status = catch_up() && !region->failed ? IPROF_OK : IPROF_NO_MEMORY;

    if (!context_lives(region)) /* If it ends from now on, the pin keeps its shard as it is. */
        status = IPROF_TOO_LATE;
    if (status == IPROF_OK) {
        shard.name = strndup(region->context->name, SLOT_NAME_BYTES);
        if (!shard_read(host.store, region->context->slot, &shard) ||
            !snapshot_tidy(&regions.snapshot, &shard) ||
            !raw_counts_add(&region->period.adjustment, &(struct raw_counts){{&shard, 1, 1}}, sign))
            status = IPROF_NO_MEMORY;
    }
    snapshot_unpin(&regions.snapshot);
    thread_counts_free(&shard);
    return status;
}

static void free_region(struct iprof_region *region)
{
    if (region->link && (*region->link = region->next))
        region->next->link = region->link;
    raw_counts_clear(&region->period.adjustment);
    free(region);
}

iprof_status iprof_region_begin(iprof_region **out)
{
    if (!out)
        return IPROF_INVALID;
    *out = NULL;
    if (!options_enabled())
        return IPROF_OFF;

    struct iprof_context *context = thread_attached_context();
    GUARD(guard, LOCK_READER);

    if (guard.status != IPROF_OK || !iprof_this_thread.shift)
        return guard.status != IPROF_OK ? guard.status : IPROF_UNSUPPORTED;

    struct iprof_region *region = calloc(1, sizeof *region);

    if (!region)
        return IPROF_NO_MEMORY;
    *region = (struct iprof_region){context, context->serial,
                                    .period.unsettled = store_is_unsettled(host.store), .forks = host.forks};

    iprof_status status = add_shard(region, -1);

    if (status != IPROF_OK) {
        free_region(region);
        return status;
    }
    region->link = &regions.open;
    if ((region->next = regions.open))
        region->next->link = &region->next;
    *out = regions.open = region;
    return IPROF_OK;
}

static iprof_status measure(struct iprof_region *region, iprof_snapshot **out)
{
    struct raw_counts *counts = &region->period.adjustment;
    iprof_status status = add_shard(region, 1);
    iprof_snapshot *snapshot = status == IPROF_OK ? calloc(1, sizeof *snapshot) : NULL;
    struct error error;

    if (!snapshot)
        return status == IPROF_OK ? IPROF_NO_MEMORY : status;

    struct build_options options = {
        SCOPE_RAN, .unsettled_start = region->period.unsettled || store_is_unsettled(host.store),
        .counts_by_id = &snapshot->counts_by_id};
    bool whole = region->forks == host.forks || add_thread(counts, &regions.archived, region->serial, 1);

    snapshot->total.estimate =
        options.unsettled_start; /* Also for code that it entered before any counter. */
    return snapshot_finish(
        snapshot,
        whole && snapshot_counts_profile(&snapshot->profile, &regions.snapshot, counts, options, &error),
        out);
}

iprof_status iprof_region_end(iprof_region *region, iprof_snapshot **out)
{
    if (out)
        *out = NULL;
    if (!region)
        return host.stage < HOST_RUNNING ? IPROF_OFF : IPROF_INVALID;

    GUARD(guard, LOCK_READER);

    if (!(guard.flags & LOCK_READER))
        return IPROF_UNSUPPORTED;
    if (region->forks != host.forks) /* Another thread may have been changing it at the fork. */
        *region = (struct iprof_region){region->context, region->serial,
                                        .period.unsettled = region->period.unsettled, .forks = region->forks};

    iprof_status status = guard.status == IPROF_OK && out ? measure(region, out) : guard.status;

    free_region(region);
    return status;
}

void regions_after_fork(void)
{
    memset(&regions, 0, sizeof regions);
}
