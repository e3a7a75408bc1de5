/* Holds the deep end of a call stack. Recursion that repeats a pattern takes no more room as it deepens. */
#ifndef RUNTIME_CALLS_SPILL_H
#define RUNTIME_CALLS_SPILL_H

#include "runtime/calls/stack.h"

/* Each moves SEGMENT_SIZE activations. False if memory ran out. */
bool spill_push(struct spill *spill, const struct iprof_activation *activations);
void spill_pop(struct spill *spill, struct iprof_activation *activations);

void spill_free(struct spill *spill);

#endif
