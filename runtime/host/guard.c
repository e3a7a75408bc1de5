#include "runtime/host/guard.h"

#include "runtime/host/messages.h"

#include <errno.h>
#include <pthread.h>

#define ANY_LOCK (LOCK_REGISTRY | LOCK_READER | LOCK_SHUTDOWN)

static struct {
    _Alignas(64) pthread_mutex_t mutex;
} locks[] = {{PTHREAD_MUTEX_INITIALIZER}, {PTHREAD_MUTEX_INITIALIZER}, {PTHREAD_MUTEX_INITIALIZER}};

static __thread volatile unsigned held __attribute__((tls_model("initial-exec")));

static const int write_signals[] = {SIGPIPE, SIGXFSZ};

/*
 * In a host built with ThreadSanitizer, it would see our memcpy() calls but not the atomics that order them.
 * These are NULL in any other host.
 */
__attribute__((weak)) void AnnotateIgnoreReadsBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreReadsEnd(const char *file, int line);

#ifdef __SANITIZE_THREAD__
#define HIDE_FROM_SANITIZER false
#else
#define HIDE_FROM_SANITIZER (AnnotateIgnoreReadsBegin != NULL)
#endif

static pthread_mutex_t *mutex_of(unsigned flags)
{
    return &locks[__builtin_ctz(flags)].mutex;
}

static void block_signals(struct guard *guard)
{
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(write_signals); i++)
        sigaddset(&set, write_signals[i]);
    if (guard->flags & GUARD_NO_SIGNALS) {
        sigfillset(&set);
        sigdelset(&set, SIGSYS); /* A sandbox may emulate our system calls in its handler. */
    }
    pthread_sigmask(SIG_BLOCK, &set, &guard->mask);
    if (guard->flags & GUARD_WRITES)
        sigpending(&guard->pending);
}

static void restore_signals(const struct guard *guard)
{
    for (size_t i = 0; guard->flags & GUARD_WRITES && i < COUNT_OF(write_signals); i++) {
        sigset_t set;

        sigemptyset(&set);
        sigaddset(&set, write_signals[i]);
        if (!sigismember(&guard->pending, write_signals[i])) /* If it is pending now, we raised it. */
            sigtimedwait(&set, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &guard->mask, NULL);
}

static bool take_lock(unsigned flags)
{
    unsigned lock = flags & ANY_LOCK;

    /* Only the registry's lock may be taken inside another, by a signal handler or an interposed function. */
    if (held & (lock == LOCK_REGISTRY ? lock : ANY_LOCK) || host_is_foreign_child())
        return false;
    held |= lock;
    if ((flags & GUARD_NO_WAIT ? pthread_mutex_trylock : pthread_mutex_lock)(mutex_of(lock)) == 0)
        return true;
    held &= ~lock;
    return false;
}

void guard_enter(struct guard *guard, unsigned flags, const char *call)
{
    guard->entered = !(flags & ANY_LOCK) || host_start();
    guard->status = guard->entered ? IPROF_OK : IPROF_OFF;
    if (!guard->entered)
        return;
    guard->flags = flags;
    guard->saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancellation);
    if (flags & (GUARD_NO_SIGNALS | GUARD_WRITES))
        block_signals(guard);
    if (HIDE_FROM_SANITIZER)
        AnnotateIgnoreReadsBegin("", 0);
    if (!(flags & ANY_LOCK))
        return;
    if (!take_lock(flags)) {
        guard->flags &= ~(unsigned)ANY_LOCK;
        guard->status = IPROF_UNSUPPORTED;
        if (flags & LOCK_REGISTRY && !(flags & GUARD_NO_WAIT))
            host_reject(call);
    }
    if (host.stage != HOST_RUNNING)
        guard->status = IPROF_TOO_LATE;
}

void guard_leave(struct guard *guard)
{
    if (!guard->entered)
        return;
    if (guard->flags & ANY_LOCK) {
        pthread_mutex_unlock(mutex_of(guard->flags));
        held &= ~(guard->flags & ANY_LOCK);
    }
    if (HIDE_FROM_SANITIZER)
        AnnotateIgnoreReadsEnd("", 0);
    if (guard->flags & (GUARD_NO_SIGNALS | GUARD_WRITES))
        restore_signals(guard);
    pthread_setcancelstate(guard->cancellation, NULL);
    errno = guard->saved_errno;
}

bool guard_is_inside(void)
{
    return held;
}

void guard_after_fork(void)
{
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        if (!(held & 1U << i))
            locks[i].mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
