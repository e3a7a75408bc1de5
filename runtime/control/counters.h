/* Reads live counters without a snapshot, for <iprof/control.h>. */
#ifndef RUNTIME_CONTROL_COUNTERS_H
#define RUNTIME_CONTROL_COUNTERS_H

#include "runtime/threads/shards.h"

/* These are for compaction, under LOCK_REGISTRY. */

/* Zeroes an ended context's counter, and keeps its value in the sum. False if memory ran out. */
bool counters_collect(struct iprof_context *context, uint32_t id, uint64_t *counter);

/* Forgets the sum of an id that is being freed. */
void counters_forget(uint32_t id);

void counters_after_fork(void);

#endif
