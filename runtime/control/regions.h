/* A region is an period of its own, kept in the host. The caller holds LOCK_READER. */
#ifndef RUNTIME_CONTROL_REGIONS_H
#define RUNTIME_CONTROL_REGIONS_H

#include "export/store/store.h"

/* Prepares a compacted period for each open region, and then either adopts or drops them all. */
bool regions_compact(const struct store_snapshot *snapshot, const struct raw_counts *after);
void regions_end_compaction(bool committed);

/* In a forked child, whose counters start again from zero. */
void regions_after_fork(void);

#endif
