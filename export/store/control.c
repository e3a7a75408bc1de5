#include "export/store/control.h"

#include <errno.h>
#include <fcntl.h>

enum {
    MOST_ATTEMPTS = 100
};

/* Adds a boundary to a period: all that was ever counted, times `sign`. */
static bool add_boundary(struct period *period, const struct store_snapshot *snapshot, int sign)
{
    period->unsettled |= snapshot->unsettled;
    return raw_counts_add(&period->adjustment, &snapshot->now, sign);
}

static void clear(struct period *period)
{
    raw_counts_clear(&period->adjustment);
    period->unsettled = false;
}

static bool restart(struct period *period, const struct store_snapshot *snapshot)
{
    clear(period);
    return snapshot->adjustments.paused || add_boundary(period, snapshot, -1);
}

static bool change_adjustments(struct store_snapshot *snapshot, enum control_action action)
{
    struct adjustments *adjustments = &snapshot->adjustments;
    struct period *run = &adjustments->periods[PERIOD_RUN], *phase = &adjustments->periods[PERIOD_PHASE];
    int sign = action == CONTROL_PAUSE ? 1 : -1;

    if (action == CONTROL_ZERO) {
        adjustments->zeroings++;
        adjustments->has_phase = false;
        clear(phase);
        return restart(run, snapshot);
    }
    if (action == CONTROL_DUMP) {
        adjustments->has_phase = true;
        return restart(phase, snapshot);
    }
    if (adjustments->paused == (action == CONTROL_PAUSE))
        return true;
    adjustments->paused = action == CONTROL_PAUSE;
    return add_boundary(run, snapshot, sign) &&
           (!adjustments->has_phase || add_boundary(phase, snapshot, sign));
}

/* Fails with EAGAIN if anyone has changed the adjustments since the snapshot, or the host broke its pin. */
static bool commit(const struct store_snapshot *snapshot, struct error *error)
{
    struct store *store = snapshot->store;
    uint64_t old = snapshot->adjustments_word;
    unsigned first = store_is_own(store) ? 0 : 2, area = ADJUSTMENTS_AREA(old) == first ? first + 1 : first;
    uint64_t version =
        MAX((old & -ADJUSTMENTS_VERSION_ONE) + ADJUSTMENTS_VERSION_ONE, ADJUSTMENTS_VERSION_ONE);
    uint64_t word = version | (uint64_t)snapshot->manifest.generation << 3 |
                    (snapshot->adjustments.paused ? ADJUSTMENTS_PAUSED : 0) | area;
    struct sink bytes = SINK_IN_MEMORY;

    adjustments_write(&snapshot->adjustments, &bytes);

    bool written = store_put_bytes(store, AREA_ADJUSTMENTS + area, &bytes);

    sink_finish(&bytes);
    if (!written)
        return fail_memory(error);
    return atomic_compare_exchange_strong(&store->header->adjustments, &old, word) ||
           fail_errno(error, EAGAIN, "the profile keeps changing");
}

bool store_control(struct store *store, enum control_action action,
                   bool (*prepare)(struct store_snapshot *, void *context, struct error *), void *context,
                   struct error *error)
{
    for (int attempt = 1;; attempt++) {
        struct store_snapshot snapshot = {.store = store};
        bool ok = snapshot_take(&snapshot, error) && (!prepare || prepare(&snapshot, context, error));

        if (ok)
            ok = change_adjustments(&snapshot, action) ? commit(&snapshot, error) : fail_memory(error);
        snapshot_free(&snapshot);
        if (ok || error->code != EAGAIN || attempt == MOST_ATTEMPTS)
            return ok;
    }
}

bool store_take_turn(const struct store *store, struct error *error)
{
    return fcntl(store->fd, F_SETLKW, &(struct flock){.l_type = F_WRLCK, .l_len = 1}) == 0 ||
           fail_errno(error, errno, "cannot lock the profile's memory");
}
