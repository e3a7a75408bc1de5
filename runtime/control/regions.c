#include "runtime/control/regions.h"

#include "export/store/period.h"
#include "runtime/control/snapshot.h"
#include "runtime/threads/threads.h"

#include <sys/queue.h>

struct iprof_region {
    struct period period, compacted;
    uint32_t slot;
    LIST_ENTRY(iprof_region) link;
};

static LIST_HEAD(, iprof_region) regions;

/* A snapshot at one context alone, so that a region costs what it touched and not what the process has. */
static bool read_context(const struct iprof_region *region, struct store_snapshot *snapshot)
{
    *snapshot = (struct store_snapshot){.state = host.store.header->state};
    return store_read_slot(&host.store, region->slot, &snapshot->now);
}

iprof_status iprof_region_begin(iprof_region **out)
{
    if (!out)
        return IPROF_INVALID;
    *out = NULL;
    iprof_thread_attach();

    iprof_status status = control_enter();
    struct store_snapshot snapshot = {0};

    if (status != IPROF_OK)
        return status;

    struct iprof_region *region = iprof_this_thread.shift ? calloc(1, sizeof *region) : NULL;

    status = iprof_this_thread.shift ? IPROF_NO_MEMORY : IPROF_UNSUPPORTED;
    if (region) {
        region->slot = thread_context()->slot;
        region->period.only_serial = thread_context()->serial;
        if (read_context(region, &snapshot) &&
            raw_counts_add(&region->period.adjustment, &snapshot.now, -1)) {
            LIST_INSERT_HEAD(&regions, region, link);
            *out = region;
            status = IPROF_OK;
        } else {
            period_free(&region->period);
            free(region);
        }
    }
    store_snapshot_free(&snapshot);
    host_leave();
    return status;
}

static iprof_status measure(const struct iprof_region *region, iprof_snapshot **out)
{
    struct error error;
    struct store_snapshot snapshot;
    iprof_status status = IPROF_NO_MEMORY;

    if (read_context(region, &snapshot) && store_read_log(&host.store, snapshot.state, &error)) {
        bool context_lives =
            snapshot.now.rows.count && snapshot.now.rows.at[0].serial == region->period.only_serial;

        status = context_lives ? snapshot_make(out, &snapshot, &region->period) : IPROF_TOO_LATE;
    }
    store_snapshot_free(&snapshot);
    return status;
}

iprof_status iprof_region_end(iprof_region *region, iprof_snapshot **out)
{
    if (out)
        *out = NULL;
    if (!region)
        return host.stage < HOST_RUNNING ? IPROF_OFF : IPROF_INVALID;
    if (!host_lock(LOCK_READER))
        return IPROF_UNSUPPORTED;

    iprof_status status = host.stage != HOST_RUNNING ? IPROF_TOO_LATE : out ? measure(region, out) : IPROF_OK;

    LIST_REMOVE(region, link);
    period_free(&region->period);
    free(region);
    host_leave();
    return status;
}

bool regions_compact(const struct store_snapshot *snapshot, const struct raw_counts *after)
{
    struct iprof_region *region;
    struct error error;

    LIST_FOREACH (region, &regions, link)
        if (!compact_period(&region->compacted, &region->period, &host.store.catalog, snapshot, after,
                            &error))
            return false;
    return true;
}

void regions_end_compaction(bool committed)
{
    struct iprof_region *region;

    LIST_FOREACH (region, &regions, link) {
        period_free(committed ? &region->period : &region->compacted);
        if (committed)
            region->period = region->compacted;
        region->compacted = (struct period){0};
    }
}

void regions_after_fork(void)
{
    struct iprof_region *region;

    LIST_FOREACH (region, &regions, link)
        period_free(&region->period);
}
