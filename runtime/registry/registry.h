/* The registry issues ids and writes what it is told to the store's log. These calls are for jit-hooks/. */
#ifndef RUNTIME_REGISTRY_REGISTRY_H
#define RUNTIME_REGISTRY_REGISTRY_H

#include "export/store/log.h"

#include <iprof/iprof.h>

enum counter_kind {
    COUNTER_UNUSED,
    COUNTER_BLOCK,
    COUNTER_SITE,
    COUNTER_EXIT,
    COUNTER_EDGE
};

struct counter_info {
    enum counter_kind kind; /* A plan's counters are edges. */
    iprof_method_id method;
    int64_t instructions; /* What one count adds: a block's size, or minus what an exit skips. */
};

/* COUNTER_UNUSED for anything but a live counter. Takes no lock, so it is safe in a signal handler. */
struct counter_info registry_counter(uint32_t id);

/* Whether every block must have its own counter: for IPROF=paused, and for IPROF_CALLS=1. */
bool registry_counts_every_block(void);

#define FLOW_NEW_COUNTER UINT32_MAX

/*
 * Records a method's plan. Each FLOW_NEW_COUNTER is replaced by a new counter, packed in the order given.
 * Blocks that the plan does not mention keep their own counters. A method takes one plan.
 */
iprof_status registry_add_plan(iprof_method_id method, struct log_flow *flows, uint32_t count);

/* One piece of a block's code, with no counting sequence in it. `isa` is not IPROF_ISA_HOST. */
void registry_add_code(iprof_block_id block, uint32_t isa, uint64_t address, const void *bytes, size_t size);

#endif
