/* The registry issues ids, and writes what it is told about them to the log. These calls are for jit-hooks/.
 */
#ifndef RUNTIME_REGISTRY_REGISTRY_H
#define RUNTIME_REGISTRY_REGISTRY_H

#include "runtime/registry/ids.h"

/* Whether the id is a registered helper's. Takes no lock. */
bool registry_is_helper(uint32_t id);

#define FLOW_NEW_COUNTER UINT32_MAX

/*
 * Records a method's plan. Each FLOW_NEW_COUNTER is replaced by a new counter, packed in the order given.
 * Blocks that the plan does not mention keep their own counters. A method takes one plan.
 */
iprof_status registry_add_plan(iprof_method_id method, struct log_flow *flows, uint32_t count);

/* One piece of a block's code, with no counting sequence in it. `isa` is not IPROF_ISA_HOST. */
void registry_add_code(iprof_block_id block, uint32_t isa, uint64_t address, const void *bytes, size_t size);

#endif
