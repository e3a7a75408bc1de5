#include "runtime/regions.h"

#include "export/store/account.h"
#include "runtime/snapshot.h"
#include "runtime/threads.h"

#include <sys/queue.h>

struct iprof_region {
    struct account account, compacted;
    uint32_t slot;
    LIST_ENTRY(iprof_region) link;
};

static LIST_HEAD(, iprof_region) regions;

/* A look at one context alone, so that a region costs what it touched and not what the process has. */
static bool look_at_context(const struct iprof_region *region, struct look *look)
{
    *look = (struct look){.state = host.store.header->state};
    return store_read_slot(&host.store, region->slot, &look->now);
}

iprof_status iprof_region_begin(iprof_region **out)
{
    if (!out)
        return IPROF_INVALID;
    *out = NULL;
    iprof_thread_attach();

    iprof_status status = control_enter();
    struct look look = {0};

    if (status != IPROF_OK)
        return status;

    struct iprof_region *region = iprof_this_thread.shift ? calloc(1, sizeof *region) : NULL;

    status = iprof_this_thread.shift ? IPROF_NO_MEMORY : IPROF_UNSUPPORTED;
    if (region) {
        region->slot = thread_context()->slot;
        region->account.only_serial = thread_context()->serial;
        if (look_at_context(region, &look) && ledger_add(&region->account.adjustment, &look.now, -1)) {
            LIST_INSERT_HEAD(&regions, region, link);
            *out = region;
            status = IPROF_OK;
        } else {
            account_free(&region->account);
            free(region);
        }
    }
    look_free(&look);
    host_leave();
    return status;
}

static iprof_status measure(const struct iprof_region *region, iprof_snapshot **out)
{
    struct error error;
    struct look look;
    iprof_status status = IPROF_NO_MEMORY;

    if (look_at_context(region, &look) && store_read_log(&host.store, look.state, &error)) {
        bool context_lives = look.now.rows.count && look.now.rows.at[0].serial == region->account.only_serial;

        status = context_lives ? snapshot_make(out, &look, &region->account) : IPROF_TOO_LATE;
    }
    look_free(&look);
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
    account_free(&region->account);
    free(region);
    host_leave();
    return status;
}

bool regions_compact(const struct look *look, const struct ledger *after)
{
    struct iprof_region *region;
    struct error error;

    LIST_FOREACH (region, &regions, link)
        if (!compact_account(&region->compacted, &region->account, &host.store.catalog, look, after, &error))
            return false;
    return true;
}

void regions_end_compaction(bool committed)
{
    struct iprof_region *region;

    LIST_FOREACH (region, &regions, link) {
        account_free(committed ? &region->account : &region->compacted);
        if (committed)
            region->account = region->compacted;
        region->compacted = (struct account){0};
    }
}

void regions_after_fork(void)
{
    struct iprof_region *region;

    LIST_FOREACH (region, &regions, link)
        account_free(&region->account);
}
