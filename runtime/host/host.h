/* The state of this process's one profile, and its life cycle: start.c, fork.c and shutdown.c. */
#ifndef RUNTIME_HOST_HOST_H
#define RUNTIME_HOST_HOST_H

#include "export/store/store.h"

#include <iprof/iprof.h>

enum host_stage {
    HOST_UNDECIDED, /* Settings can still change. */
    HOST_OFF,
    HOST_RUNNING,
    HOST_ENDED, /* Counting is still safe, but nothing more will be reported. */
};

/* All but `stage` are set before the stage becomes HOST_RUNNING. */
struct host {
    _Atomic enum host_stage stage;
    _Atomic uint32_t issued; /* No counter has a higher id, and every shard is writable up to it. */
    _Atomic(struct store *) store;
    _Atomic(uint64_t *) spare; /* The counters of shard 0. */
    _Atomic bool atomic;       /* Threads count in the spare shard. */
    _Atomic bool calls, time;  /* IPROF_CALLS=1 and IPROF_TIME=1. */
    _Atomic bool gs;           /* iprof_use_gs() has succeeded. */
    uint32_t forks;            /* How many forks lie between the first process and this one. */
};

extern struct host host;

/*
 * Does the part of starting that may lock or allocate: the fork handlers and the thread key. It is called
 * once profiling is switched on, at load or by iprof_configure().
 */
void host_prepare(void);

/* The slow path of host_start(). */
void host_decide(void);

/* Freezes the settings, starts the profile if they say so, and says whether there is a store. It never waits.
 */
static inline bool host_start(void)
{
    if (host.stage == HOST_UNDECIDED)
        host_decide();
    return host.stage >= HOST_RUNNING;
}

/*
 * Threads that start the profile at the same moment do not wait for each other. Each makes whatever mapping
 * is missing and offers it here. The first offer is kept, and later ones are unmapped. False if there is
 * none.
 */
#define host_offer(pointer, mapping, size) host_offer_mapping((_Atomic(void *) *)(pointer), mapping, size)
bool host_offer_mapping(_Atomic(void *) *pointer, void *mapping, size_t size);

/* Installs the fork handlers, and maps the page by which host_is_foreign_child() knows. */
void fork_prepare(void);
bool fork_open(void);

/* Whether this process was made by a fork that skipped our handlers, and so shares its parent's store. */
bool host_is_foreign_child(void);

/* Remembers the root folder, so that shutdown can tell whether the host has called chroot(). */
void host_note_root(void);

#endif
