#include "runtime/host/host.h"

#include "export/base/text.h"
#include "runtime/host/lifecycle.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

struct host host = {.store.fd = -1};

static pthread_mutex_t reader_lock = PTHREAD_MUTEX_INITIALIZER, writer_lock = PTHREAD_MUTEX_INITIALIZER;

static __thread struct {
    volatile unsigned locks;
    int saved_errno;
} visit __attribute__((tls_model("initial-exec")));

bool host_lock(unsigned locks)
{
    if (visit.locks || lifecycle_is_foreign_child())
        return false;
    visit.locks = locks;
    visit.saved_errno = errno;
    if (locks & LOCK_READER)
        pthread_mutex_lock(&reader_lock);
    if (locks & LOCK_WRITER)
        pthread_mutex_lock(&writer_lock);
    return true;
}

void host_leave(void)
{
    if (visit.locks & LOCK_WRITER)
        pthread_mutex_unlock(&writer_lock);
    if (visit.locks & LOCK_READER)
        pthread_mutex_unlock(&reader_lock);
    errno = visit.saved_errno;
    visit.locks = 0;
}

bool host_is_on(void)
{
    if (host.stage == HOST_UNDECIDED && host_lock(LOCK_READER | LOCK_WRITER)) {
        if (host.stage == HOST_UNDECIDED)
            lifecycle_start(true);
        host_leave();
    }
    return host.stage >= HOST_RUNNING;
}

bool host_enter(unsigned locks)
{
    return host_is_on() && host_lock(locks);
}

static const int shielded[] = {SIGPIPE, SIGXFSZ};

void io_guard_begin(struct io_guard *guard)
{
    sigset_t set;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancellation);
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(shielded); i++)
        sigaddset(&set, shielded[i]);
    pthread_sigmask(SIG_BLOCK, &set, &guard->mask);
    sigpending(&guard->pending);
}

void io_guard_end(const struct io_guard *guard)
{
    for (size_t i = 0; i < COUNT_OF(shielded); i++) {
        sigset_t set;

        sigemptyset(&set);
        sigaddset(&set, shielded[i]);
        if (!sigismember(&guard->pending, shielded[i])) /* If it is pending now, we raised it. */
            sigtimedwait(&set, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &guard->mask, NULL);
    pthread_setcancelstate(guard->cancellation, NULL);
}

static void write_line(const char *start, const char *text, size_t size)
{
    struct iovec parts[] = {{(char *)start, strlen(start)}, {(char *)text, size}, {"\n", 1}};
    int saved_errno = errno;
    struct io_guard guard;

    io_guard_begin(&guard);
    while (writev(STDERR_FILENO, parts, COUNT_OF(parts)) < 0 && errno == EINTR)
        continue;
    io_guard_end(&guard);
    errno = saved_errno;
}

void host_say(const char *format, ...)
{
    struct sink printable = SINK_IN_MEMORY;
    char line[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_write_printable(&printable, line);
    if (printable.error)
        write_line("iprof: ", format, strcspn(format, "%"));
    else
        write_line("iprof: ", printable.bytes, printable.size);
    sink_finish(&printable);
}

void host_lose(enum loss loss)
{
    if (!(atomic_fetch_or(&host.store.header->losses, 1U << loss) & 1U << loss))
        write_line("iprof: the profile will be incomplete: ", loss_text(loss), strlen(loss_text(loss)));
}
