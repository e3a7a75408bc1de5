/*
 * Compaction keeps a long run's store from growing. It moves the counts of retired methods and ended threads
 * to the archive, and frees their ids and shards. No thread is set aside for it: those that register code or
 * end contexts each take a step of about a tenth of a millisecond. docs/architecture.md describes the rounds.
 */
#ifndef RUNTIME_COMPACTION_COMPACTION_H
#define RUNTIME_COMPACTION_COMPACTION_H

#include "runtime/registry/ids.h"
#include "runtime/threads/shards.h"

/* These two hand something over, and take no lock. The first is false if the method was not in that state. */
bool compaction_retire(iprof_method_id method, enum method_state from);
void compaction_end_context(struct iprof_context *context);

/*
 * Has two methods archived together, the parent first. False if the child is tied to another already, or
 * memory ran out. The caller holds LOCK_REGISTRY.
 */
bool compaction_tie(iprof_method_id parent, iprof_method_id child);

/* Says that a hook has added a keyed counter. Takes no lock. */
void compaction_note_keyed_entry(void);

/* Takes a step now and then. Each registration calls it before it starts, holding LOCK_REGISTRY. */
void compaction_tick(void);

/* Takes steps in proportion to the number of contexts that wait. `flags` are added to the guard's. */
void compaction_help(unsigned flags);

/* Takes one step if it can do so without waiting or calling malloc(). Signals must be blocked. */
void compaction_help_from_hook(void);

/* Keeps the records by which the regions' adjustments, which use that generation's ids, can follow them. */
void compaction_keep_moves_for_regions(uint32_t generation);

/* In a forked child: drops the round under way and the parent's archive. */
void compaction_after_fork(void);

#endif
