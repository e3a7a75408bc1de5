/*
 * In atomic mode, threads share a few sets of counters, so that those which run at the same time seldom add
 * to the same cache line. The first set is the spare shard. The others are made when a thread first needs
 * them.
 */
#ifndef RUNTIME_THREADS_SHARED_SETS_H
#define RUNTIME_THREADS_SHARED_SETS_H

#include <stdint.h>

/* Chooses how many there are: one for each CPU that the process may use, up to a limit. */
void shared_sets_prepare(void);

/* The set for a thread that is attaching. They are given out in turn. */
uint64_t *shared_sets_next(void);

#endif
