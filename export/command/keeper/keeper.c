#include "export/command/keeper/keeper.h"

#include "export/base/socket.h"
#include "export/command/keeper/processes.h"
#include "export/output/publish.h"
#include "export/store/timeline.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    STACK_BYTES = 256 << 10,
    IDLE_PER_BUSY = 20, /* A large program's timeline gets longer intervals, rather than a whole core. */
};

/* Each store has a thread, since flock() waits for one file at a time. */
struct watch {
    struct keeper *keeper;
    struct store store;
    sem_t ended;
    LIST_ENTRY(watch) link;
};

static void *record_timeline(void *argument)
{
    struct watch *watch = argument;
    struct store *store = &watch->store;
    struct error error;

    for (uint64_t rested_ms = 0;;) {
        uint64_t due_ms = timeline_next_ms(store);
        uint64_t due_ns = store->header->started_ns + (due_ms > rested_ms ? due_ms : rested_ms) * 1000000;
        struct timespec due = {(time_t)(due_ns / 1000000000), (long)(due_ns % 1000000000)};

        if (sem_clockwait(&watch->ended, CLOCK_MONOTONIC, &due) == 0)
            return NULL;

        uint64_t began_ms = timeline_now_ms(store);

        if (errno == ETIMEDOUT)
            timeline_tick(store, &error); /* If it fails, the next interval is longer. */
        rested_ms = began_ms + (timeline_now_ms(store) - began_ms) * IDLE_PER_BUSY;
    }
}

static void await_host(struct watch *watch)
{
    pthread_t recorder;
    bool recording = watch->store.header->settings.interval_ms && sem_init(&watch->ended, 0, 0) == 0 &&
                     pthread_create(&recorder, NULL, record_timeline, watch) == 0;

    while (flock(watch->store.fd, LOCK_SH) != 0 && errno == EINTR)
        continue;
    if (recording) {
        sem_post(&watch->ended);
        pthread_join(recorder, NULL);
    }
}

/* The caller holds the lock. */
static void accept_stores(struct keeper *keeper);

static void *keep(void *argument)
{
    struct watch *watch = argument;
    struct keeper *keeper = watch->keeper;
    char folder[PATH_MAX];
    struct error error;
    uint32_t flags;

    await_host(watch);

    bool ok = publish_run(&watch->store, folder, &flags, &error);

    pthread_mutex_lock(&keeper->lock);
    accept_stores(keeper); /* So that whoever waits for this host also sees its children. */
    watch->store.header->keeper_due = false;
    if (keeper->finished)
        keeper->finished(ok ? folder : NULL, ok ? NULL : &error);
    store_close(&watch->store);
    LIST_REMOVE(watch, link);
    free(watch);
    malloc_trim(0);
    eventfd_write(keeper->wake, 1);
    pthread_mutex_unlock(&keeper->lock);
    return NULL;
}

static bool start_thread(struct watch *watch, struct error *error)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);

    int problem = pthread_create(&thread, &attributes, keep, watch);

    pthread_attr_destroy(&attributes);
    if (problem) {
        watch->store.header->keeper_due = false;
        store_close(&watch->store);
    }
    return !problem || fail_errno(error, problem, "cannot watch another process");
}

static void start_watch(struct keeper *keeper, int fd)
{
    struct watch *watch = calloc(1, sizeof *watch);
    struct error error;
    int own = store_reopen(fd);

    /* Under the same number, so that a scan of our descriptors cannot miss the store. */
    if (own >= 0) {
        dup3(own, fd, O_CLOEXEC);
        close(own);
    }
    error_no_memory(&error);
    if (watch)
        watch->keeper = keeper;
    else
        close(fd);
    if (watch && store_open(&watch->store, fd, &error) && start_thread(watch, &error)) {
        LIST_INSERT_HEAD(&keeper->watches, watch, link);
    } else {
        free(watch);
        if (keeper->finished)
            keeper->finished(NULL, &error);
    }
}

static void accept_stores(struct keeper *keeper)
{
    for (int connection; (connection = accept4(keeper->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 10},
                   sizeof(struct timeval));

        int fd = keeper_receive(connection);

        if (fd >= 0)
            start_watch(keeper, fd);
        close(connection);
    }
}

bool keeper_open(struct keeper *keeper, struct error *error)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    mallopt(M_ARENA_MAX, 1);
    pthread_mutex_init(&keeper->lock, NULL);
    keeper->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return keeper->wake >= 0 || fail_errno(error, errno, "cannot start the keeper");
}

void keeper_watch(struct keeper *keeper, int fd)
{
    pthread_mutex_lock(&keeper->lock);
    start_watch(keeper, fd);
    pthread_mutex_unlock(&keeper->lock);
}

void keeper_wait(struct keeper *keeper, int other)
{
    struct pollfd events[] = {{keeper->listener, POLLIN, 0}, {keeper->wake, POLLIN, 0}, {other, POLLIN, 0}};
    eventfd_t count;

    poll(events, COUNT_OF(events), -1);
    eventfd_read(keeper->wake, &count);
    pthread_mutex_lock(&keeper->lock);
    accept_stores(keeper);
    pthread_mutex_unlock(&keeper->lock);
}

void keeper_signal_hosts(struct keeper *keeper, int signal)
{
    struct watch *watch;

    pthread_mutex_lock(&keeper->lock);
    LIST_FOREACH (watch, &keeper->watches, link) {
        pid_t pid = watch->store.header->pid;

        if (process_is_running(&watch->store, pid))
            kill(pid, signal);
    }
    pthread_mutex_unlock(&keeper->lock);
}

bool keeper_close_if_idle(struct keeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    accept_stores(keeper);
    if (LIST_EMPTY(&keeper->watches) && keeper->listener >= 0) {
        shutdown(keeper->listener, SHUT_RD); /* Then take whoever came just before. */
        accept_stores(keeper);
        close(keeper->listener);
        keeper->listener = -1;
    }

    bool idle = LIST_EMPTY(&keeper->watches);

    pthread_mutex_unlock(&keeper->lock);
    return idle;
}
