/* A region is an account of its own, kept in the host. The caller holds LOCK_READER. */
#ifndef RUNTIME_REGIONS_H
#define RUNTIME_REGIONS_H

#include "export/store/store.h"

/* Prepares a compacted account for each open region, and then either adopts or drops them all. */
bool regions_compact(const struct look *look, const struct ledger *after);
void regions_end_compaction(bool committed);

/* In a forked child, whose counters start again from zero. */
void regions_after_fork(void);

#endif
