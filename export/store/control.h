/* Pausing, resuming, zeroing and ending a phase, by the host or from outside. */
#ifndef EXPORT_STORE_CONTROL_H
#define EXPORT_STORE_CONTROL_H

#include "export/store/snapshot.h"

enum control_action {
    CONTROL_RESUME,
    CONTROL_PAUSE,
    CONTROL_ZERO,
    CONTROL_DUMP /* Starts a new phase. publish_dump() also writes the one that ends. */
};

/* Takes a snapshot, and passes it to `prepare` if that is given. If that succeeds, makes the change. */
bool store_control(struct store *store, enum control_action action,
                   bool (*prepare)(struct store_snapshot *, void *context, struct error *), void *context,
                   struct error *error);

/*
 * Other processes share two areas for their adjustments, so they take turns: this waits for one, which lasts
 * until the store is closed. The host has areas of its own, and never waits.
 */
bool store_take_turn(const struct store *store, struct error *error);

#endif
