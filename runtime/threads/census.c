#include "runtime/threads/census.h"

#include "export/base/clock.h"
#include "runtime/host/guard.h"
#include "runtime/host/messages.h"
#include "runtime/threads/shards.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define SLACK_NS NS_PER_MS /* Allowed for each thread's exit, and once for the clocks' own drift. */

enum {
    FIELDS_BEFORE_FLAGS = 6, /* In /proc/PID/stat, after the name. */
    FLAG_EXITING = 4
};

static struct {
    _Atomic bool gs_code, thread_check;
    _Atomic uint64_t
        excused_ns; /* Used by attached threads that have ended, or before there was such code. */
} census;

/* ---- Other threads ---- */

/* A thread that has been joined may be listed for a moment longer. */
static bool is_exiting(int tasks, const char *name)
{
    char text[512];

    snprintf(text, sizeof text, "%s/stat", name);

    int fd = openat(tasks, text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    bool gone = size < 0 && (errno == ENOENT || errno == ESRCH);

    if (fd >= 0)
        close(fd);
    text[MAX(size, 0)] = 0;

    const char *field = strrchr(text, ')');

    for (int i = 0; field && i <= FIELDS_BEFORE_FLAGS; i++)
        field = strchr(field + 1, ' ');
    return gone || (field && strtoul(field, NULL, 10) & FLAG_EXITING);
}

bool census_is_only_thread(void)
{
    DIR *tasks = opendir("/proc/self/task");
    unsigned running = 0;

    for (struct dirent *entry; tasks && running <= 1 && (errno = 0, entry = readdir(tasks));)
        running += *entry->d_name != '.' && !is_exiting(dirfd(tasks), entry->d_name);

    bool alone = running == 1 && !errno;

    if (tasks)
        closedir(tasks);
    return alone;
}

/* ---- Signal handlers ---- */

/* The kernel blocks a signal while its handler runs, unless the flags say otherwise. */
static bool may_be_handling(int number, const sigset_t *blocked)
{
    struct sigaction action;

    if (sigaction(number, NULL, &action) != 0)
        return true;
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        return action.sa_handler == SIG_DFL;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        return false;
    return action.sa_flags & SA_NODEFER || sigismember(blocked, number);
}

bool census_may_be_in_handler(const sigset_t *blocked)
{
    static const int interruptions[] = {SIGHUP,    SIGINT,  SIGQUIT, SIGTERM, SIGALRM,
                                        SIGVTALRM, SIGPROF, SIGXCPU, SIGUSR1, SIGUSR2};

    for (size_t i = 0; i < COUNT_OF(interruptions); i++)
        if (may_be_handling(interruptions[i], blocked))
            return true;
    return false;
}

/* ---- %gs ---- */

/* The kernel's id for a thread's CPU clock. */
static clockid_t clock_of(pid_t thread)
{
    return (clockid_t)(~(uint32_t)thread << 3 | 6);
}

/* Each clock is read before the ones that are subtracted from it, so any error is towards zero. */
static int64_t unaccounted_ns(void)
{
    uint64_t ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

    for (uint32_t slot = 0; slot < shards_count(); slot++) {
        const struct iprof_context *context = shards_context(slot);

        if (context && context->state == CONTEXT_IN_USE && context->thread)
            ns -= clock_ns(clock_of(context->thread));
    }
    return (int64_t)(ns - census.excused_ns);
}

void census_note_gs_code(void)
{
    if (census.gs_code || atomic_exchange(&census.gs_code, true))
        return;

    GUARD(guard, 0);

    census.excused_ns += (uint64_t)unaccounted_ns() + SLACK_NS;
}

void census_note_thread_check(void)
{
    if (!census.thread_check)
        census.thread_check = true;
}

void census_check_gs(void)
{
    if (!census.gs_code || census.thread_check || host.atomic)
        return;
    if (unaccounted_ns() > 0 || !clock_ns(CLOCK_PROCESS_CPUTIME_ID)) /* Without that clock we cannot tell. */
        host_lose(LOSS_INHERITED_GS);
}

void census_note_exit(void)
{
    if (census.gs_code)
        census.excused_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) + SLACK_NS;
}

void census_after_fork(void)
{
    census.excused_ns = SLACK_NS;
}
