/* What is done with periods: turning one into a profile, and moving its settled counts to its archive. */
#ifndef EXPORT_STORE_PERIOD_H
#define EXPORT_STORE_PERIOD_H

#include "export/store/store.h"

/* Fills an empty profile, or leaves it empty. `counters` is as for build_profile(). */
bool period_profile(struct profile *profile, struct store *store, const struct store_snapshot *snapshot,
                    const struct period *period, struct thread_counts *counters, struct error *error);

/* The same for the whole run so far. */
bool store_profile(struct profile *profile, struct store *store, struct thread_counts *counters,
                   struct error *error);

/*
 * Compaction forgets retired methods and the detail of threads past THREAD_DETAIL_LIMIT. The first call
 * gives what the counters will then read as. The second gives the period that, with those, has the same
 * counts as `period` has now.
 */
bool compact_counters(struct raw_counts *after, const struct catalog *catalog, const struct raw_counts *now);
bool compact_period(struct period *compacted, const struct period *period, const struct catalog *catalog,
                    const struct store_snapshot *snapshot, const struct raw_counts *after,
                    struct error *error);

#endif
