/* Reads a store as one more input format: from a snapshot to a profile. */
#ifndef EXPORT_STORE_PROFILE_H
#define EXPORT_STORE_PROFILE_H

#include "export/store/build.h"
#include "export/store/snapshot.h"

/* Each fills an empty profile, or leaves it empty on failure. */

/* The whole run so far. `counts_by_id` is as in struct build_options. */
bool store_profile(struct profile *profile, struct store *store, struct thread_counts *counts_by_id,
                   struct error *error);

/* One of the snapshot's periods. */
bool snapshot_period_profile(struct profile *profile, struct store_snapshot *snapshot, enum period_kind kind,
                             struct thread_counts *counts_by_id, struct error *error);

/* Any counts that the snapshot's catalog describes. */
bool snapshot_counts_profile(struct profile *profile, struct store_snapshot *snapshot,
                             const struct raw_counts *counts, struct build_options options,
                             struct error *error);

#endif
