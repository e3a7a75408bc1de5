/*
 * The entry guard. Every call that does more than add to a counter declares one, and the guard alone takes
 * locks. Until its scope ends, the thread cannot be cancelled; then errno and the signal mask are put back.
 *
 *     GUARD(guard, LOCK_REGISTRY);
 *     if (guard.status != IPROF_OK)
 *         return 0;
 *
 * No thread ever holds two of the locks in an order that another could reverse, and hooks take none.
 */
#ifndef RUNTIME_HOST_GUARD_H
#define RUNTIME_HOST_GUARD_H

#include "runtime/host/host.h"

#include <signal.h>

enum guard_flag {
    LOCK_REGISTRY = 1,     /* Guards ids, the log and compaction. Held only for a bounded time. */
    LOCK_READER = 2,       /* Guards the regions, and the host's changes to the adjustments. */
    LOCK_SHUTDOWN = 4,     /* Makes a second exit() wait for the profile that the first is writing. */
    GUARD_NO_WAIT = 8,     /* Gives up if another thread has the lock. */
    GUARD_NO_SIGNALS = 16, /* Blocks signals, so that no handler on this thread sees a change half made. */
    GUARD_WRITES = 32,     /* Keeps the SIGPIPE or SIGXFSZ that a write may raise from the host. */
};

struct guard {
    /*
     * Always IPROF_OK unless a lock was asked for, which also starts the profile. Then it is IPROF_OFF or
     * IPROF_TOO_LATE if the profile is not running, and IPROF_UNSUPPORTED if the lock cannot be had: because
     * this thread has it already, or this is a foreign child.
     */
    iprof_status status;
    bool entered;
    unsigned flags;
    int saved_errno, cancellation;
    sigset_t mask; /* The host's, if a flag blocks signals. */
    sigset_t pending;
};

/* A refused LOCK_REGISTRY is reported as a call of the enclosing function that could not be recorded. */
#define GUARD(name, flags) GUARD_FOR(name, flags, __func__)
#define GUARD_FOR(name, flags, call)                         \
    __attribute__((cleanup(guard_leave))) struct guard name; \
    guard_enter(&(name), flags, call)

void guard_enter(struct guard *guard, unsigned flags, const char *call);
void guard_leave(struct guard *guard);

/* Whether this thread holds a lock, which a signal handler or an interposed function can find to be so. */
bool guard_is_inside(void);

/* In a forked child: frees the locks of threads that did not come along. */
void guard_after_fork(void);

#endif
