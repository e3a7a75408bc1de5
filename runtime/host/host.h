/* The one store of this process, and the rules for running library code inside someone else's program. */
#ifndef RUNTIME_HOST_HOST_H
#define RUNTIME_HOST_HOST_H

#include "export/store/store.h"

#include <iprof/iprof.h>
#include <pthread.h>
#include <signal.h>

enum host_stage {
    HOST_UNDECIDED, /* Settings can still change. */
    HOST_OFF,
    HOST_RUNNING,
    HOST_ENDED, /* Counting is still safe, but nothing more will be reported. */
};

struct host {
    _Atomic enum host_stage stage;
    _Atomic uint32_t issued; /* No counter has a higher id, and every shard is writable up to it. */
    struct settings settings;
    struct store store; /* Under LOCK_READER, but for the header and geometry. */
    uint64_t *spare;    /* Shard 0. */
    bool atomic;        /* Threads count in the spare shard. */
    _Atomic bool gs;
};

extern struct host host;

/*
 * LOCK_WRITER guards the log, ids and contexts, and is held briefly. LOCK_READER guards reading the store
 * and its adjustments, and is taken first; so a snapshot does not hold up registration or a thread that
 * attaches.
 */
enum {
    LOCK_READER = 1,
    LOCK_WRITER = 2
};

/*
 * Starts the profile if that is due, saves errno and takes the locks. False, with nothing to undo, when
 * profiling is off or this thread is in the library already (through a signal or an interposed function).
 */
bool host_enter(unsigned locks);
void host_leave(void);

/* The same, for when the profile must not be started, or found to be off. */
bool host_lock(unsigned locks);

/* Starts the profile if that is due, and says whether there is a store. */
bool host_is_on(void);

/* Around anything that writes a file or is a cancellation point: no SIGPIPE, SIGXFSZ or cancellation. */
struct io_guard {
    sigset_t mask, pending;
    int cancellation;
};

void io_guard_begin(struct io_guard *guard);
void io_guard_end(const struct io_guard *guard);

/* One line on stderr. */
void host_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Marks the profile incomplete, and says why the first time. Safe in a signal handler. */
void host_lose(enum loss loss);

#endif
