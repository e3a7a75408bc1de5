/* Keeps a long run's store from growing: folds retired methods and ended threads into the archives. */
#ifndef RUNTIME_REGISTRY_COMPACT_H
#define RUNTIME_REGISTRY_COMPACT_H

#include <stddef.h>
#include <stdint.h>

/* The caller holds LOCK_WRITER. */
void compact_note_garbage(size_t log_bytes, uint32_t counters);

/* Compacts if the garbage has earned it, so that the cost is in proportion. The caller holds no lock. */
void compact_if_due(void);

#endif
