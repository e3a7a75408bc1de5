/* Holds the deep end of a call stack. Recursion that repeats a pattern takes no more room as it deepens. */
#ifndef RUNTIME_CALLS_SPILL_H
#define RUNTIME_CALLS_SPILL_H

#include "runtime/calls/stack.h"

/* Each moves SEGMENT_SIZE activations. False if memory ran out. */
bool spill_push(struct buffer *spill, const struct iprof_activation *activations);
void spill_pop(struct buffer *spill, struct iprof_activation *activations);

/* Calls `visit` for each node that is in use, until it returns false. */
bool spill_each_node(const struct buffer *spill, bool (*visit)(struct iprof_stack_node *, void *),
                     void *context);

#endif
