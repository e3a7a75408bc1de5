/* Issues method and counter ids, and takes them back. The caller holds LOCK_WRITER. */
#ifndef RUNTIME_REGISTRY_IDS_H
#define RUNTIME_REGISTRY_IDS_H

#include "runtime/host/host.h"
#include "runtime/registry/registry.h"

enum method_state {
    METHOD_FREE,
    METHOD_LIVE,
    METHOD_RETIRED,  /* Its counts are still in its counters. */
    METHOD_ARCHIVED, /* Only its name is left, because a live method calls it. */
};

struct method_record {
    enum method_state state : 8;
    bool planned;
    bool called, counted; /* During compaction: a live method calls it; some thread has run it. */
    uint32_t counter_count;
    uint32_t next_counter; /* In atomic mode, within a cache line that is this method's; or 0. */
    size_t log_bytes;
};

bool ids_open(struct error *error);

/* Each returns 0 on failure, with the profile marked incomplete. */
iprof_method_id ids_new_method(void);
uint32_t ids_new_counter(iprof_method_id method, enum counter_kind kind, uint32_t instructions);

/* Forgets a counter whose registration could not be logged. */
void ids_withdraw_counter(uint32_t id);

/* NULL if it is not a method's id. */
struct method_record *ids_method(iprof_method_id id);

/* How many more counters could be issued. */
uint32_t ids_counters_left(void);

/* After compaction: frees every counter of a method that is not live, and the method unless it is `called`.
 */
void ids_reclaim(void);

#endif
