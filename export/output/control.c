#include "export/output/control.h"

#include "export/output/publish.h"
#include "export/store/period.h"

#include <errno.h>
#include <fcntl.h>

enum {
    MOST_ATTEMPTS = 100
};

static bool restart(struct period *period, const struct store_snapshot *snapshot)
{
    period_free(period);
    return period_add_now(period, snapshot->adjustments.paused, &period->adjustment, &snapshot->now, -1);
}

static bool change_adjustments(struct store_snapshot *snapshot, enum control_action action)
{
    struct adjustments *adjustments = &snapshot->adjustments;

    if (action == CONTROL_ZERO) {
        adjustments->zeroings++;
        adjustments->period_count = 1;
        return restart(&adjustments->periods[PERIOD_RUN], snapshot);
    }
    if (action == CONTROL_DUMP) {
        adjustments->period_count = 2;
        return restart(&adjustments->periods[PERIOD_PHASE], snapshot);
    }
    if (adjustments->paused == (action == CONTROL_PAUSE))
        return true;
    adjustments->paused = action == CONTROL_PAUSE;
    for (uint32_t i = 0; i < adjustments->period_count; i++)
        if (!raw_counts_add(&adjustments->periods[i].adjustment, &snapshot->now,
                            adjustments->paused ? 1 : -1))
            return false;
    return true;
}

/* A dump is written before the adjustments change, and shown after, so a failure leaves its counts to the
 * next. */
static bool attempt(struct store *store, enum control_action action, const char *label, char *path,
                    struct error *error)
{
    struct profile phase = {0};
    struct store_snapshot snapshot;
    bool ok = store_take_snapshot(store, &snapshot, error), staged = false;

    if (!ok)
        return false;
    if (action == CONTROL_DUMP) {
        ok =
            period_profile(&phase, store, &snapshot,
                           &snapshot.adjustments.periods[snapshot.adjustments.period_count - 1], NULL, error);
        phase.flags |= PROFILE_DUMP;
        phase.label = profile_intern(&phase, label);
        staged = ok = ok && publish_stage(store, &phase, path, error);
        profile_free(&phase);
    }
    ok = ok && (change_adjustments(&snapshot, action) || fail_memory(error)) &&
         store_commit(store, &snapshot, false, error);
    store_snapshot_free(&snapshot);
    if (staged && !ok)
        folder_remove(path);
    return ok && (!staged || publish_dump(store, path, error));
}

/* The host has adjustments areas of its own, so it needs no turn, and never waits for an outsider. */
static void take_turn(const struct store *store, short type)
{
    if (!store->shards)
        fcntl(store->fd, F_OFD_SETLKW, &(struct flock){.l_type = type, .l_len = 1});
}

bool store_control(struct store *store, enum control_action action, const char *label, char path[PATH_MAX],
                   struct error *error)
{
    int attempts = MOST_ATTEMPTS;
    bool ok;

    take_turn(store, F_WRLCK);
    do
        ok = attempt(store, action, label, path, error);
    while (!ok && error->code == EAGAIN && --attempts);
    take_turn(store, F_UNLCK);
    return ok;
}
