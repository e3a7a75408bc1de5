#include "export/command/keeper/keeper.h"

#include "export/base/clock.h"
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
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    STACK_BYTES = 256 << 10,
    IDLE_PER_BUSY = 20, /* A large program's timeline gets longer intervals, rather than a whole core. */
    WRITERS =
        2, /* Profiles that are written at once, which bounds our memory when many hosts end together. */
    PATIENCE_SECONDS = 10, /* With a connection that has sent nothing. */
    MOST_STRANGERS = 1024,
    STRANGER_POLL_MS = 10
};

/* Each store has a thread, since flock() waits for one file at a time. */
struct watch {
    struct keeper *keeper;
    struct store store;
    sem_t ended;
    bool finished;
    unsigned users; /* Its thread, and each descendant whose log begins in this store. */
    struct watch *ancestors[MOST_SEGMENTS];
    LIST_ENTRY(watch) link;
};

static void *record_timeline(void *argument)
{
    struct watch *watch = argument;
    struct store *store = &watch->store;
    struct error error;

    for (uint64_t rested_ms = 0;;) {
        uint64_t due_ms = timeline_next_ms(store);
        struct timespec due =
            timespec_from_ns(store->header->started_ns + MAX(due_ms, rested_ms) * NS_PER_MS);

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

/* ---- The rest needs the keeper's lock, unless it takes it. ---- */

static void accept_stores(struct keeper *keeper);

static void drop_user(struct watch *watch)
{
    if (--watch->users)
        return;
    store_close(&watch->store);
    LIST_REMOVE(watch, link);
    free(watch);
}

/* Ends the leases that the host left to us, so that its ancestors can discard their old logs. */
static void let_ancestors_go(struct watch *watch)
{
    for (int i = 0; i < MOST_SEGMENTS && watch->ancestors[i]; i++) {
        struct log_segment segment = watch->store.header->segments[i];

        atomic_compare_exchange_strong(
            &watch->ancestors[i]->store.header->leases[segment.lease % MOST_LEASES], &segment.lease_value, 0);
        drop_user(watch->ancestors[i]);
    }
}

/* A host that tired of waiting for us has taken the job back. */
static bool write_profile(struct watch *watch, char folder[PATH_MAX], struct error *error)
{
    uint32_t waiting = KEEPER_WAITING;

    if (!atomic_compare_exchange_strong(&watch->store.header->keeper_state, &waiting, KEEPER_WRITING))
        return true;
    while (sem_wait(&watch->keeper->writers) != 0)
        continue;

    bool ok = publish_run(&watch->store, folder, error);

    malloc_trim(0);
    sem_post(&watch->keeper->writers);
    return ok;
}

static void *keep(void *argument)
{
    struct watch *watch = argument;
    struct keeper *keeper = watch->keeper;
    char folder[PATH_MAX] = "";
    struct error error;

    await_host(watch);

    bool ok = write_profile(watch, folder, &error);

    pthread_mutex_lock(&keeper->lock);
    accept_stores(keeper); /* The host's children need its store, and whoever waits for it should see them. */
    watch->store.header->keeper_state = KEEPER_NONE;
    watch->finished = true;
    if (keeper->finished)
        keeper->finished(ok ? folder : NULL, ok ? NULL : &error);
    let_ancestors_go(watch);
    drop_user(watch);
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
    return !problem || fail_errno(error, problem, "cannot watch another process");
}

/* A store of the same family; with that `run`, unless it is 0. */
static struct watch *find_relative(struct keeper *keeper, const struct store *store, uint64_t run)
{
    struct watch *watch;

    LIST_FOREACH (watch, &keeper->watches, link)
        if (watch->store.header->family == store->header->family && (!run || watch->store.header->run == run))
            break;
    return watch;
}

static void find_ancestors(struct watch *watch)
{
    const struct store_header *header = watch->store.header;

    for (uint32_t i = 0; i < MIN(header->segment_count, MOST_SEGMENTS); i++) {
        struct watch *ancestor = find_relative(watch->keeper, &watch->store, header->segments[i].run);

        if (!ancestor)
            return;
        ancestor->users++;
        watch->ancestors[i] = ancestor;
        watch->store.ancestors[i] = &ancestor->store;
    }
}

/* A forked child that has changed its user is known by its family, and has no say in where its profile goes.
 */
static bool admit(struct watch *watch, uid_t sender)
{
    const struct watch *relative = find_relative(watch->keeper, &watch->store, 0);

    if (relative)
        memcpy(watch->store.out, relative->store.out, sizeof watch->store.out);
    return relative || sender == geteuid();
}

/* The descriptor that was sent may be the one that holds the host's lock, so it is replaced by one of our
 * own. */
static bool open_store(struct store *store, int fd, struct error *error)
{
    int own = store_reopen(fd);

    if (own >= 0) {
        dup3(own, fd,
             O_CLOEXEC); /* Under the same number, so that a scan of our descriptors cannot miss it. */
        close(own);
    }
    return store_open(store, fd, error);
}

static bool begin_watching(struct watch *watch, struct error *error)
{
    struct store_header *header = watch->store.header;

    snprintf(header->keeper_path, sizeof header->keeper_path, "/proc/%d/fd/%d", getpid(), watch->store.fd);
    find_ancestors(watch);
    LIST_INSERT_HEAD(&watch->keeper->watches, watch, link);
    if (start_thread(watch, error))
        return true;
    header->keeper_state = KEEPER_NONE;
    let_ancestors_go(watch);
    drop_user(watch);
    return false;
}

static void start_watch(struct keeper *keeper, int fd, uid_t sender)
{
    struct watch *watch = calloc(1, sizeof *watch);
    struct error error;
    bool ok = watch ? open_store(&watch->store, fd, &error) : (close(fd), fail_memory(&error));

    if (ok) {
        watch->keeper = keeper;
        watch->users = 1;
    }
    if (ok && admit(watch, sender)) {
        ok = begin_watching(watch, &error);
    } else {
        if (ok)
            store_close(&watch->store);
        free(watch);
    }
    if (!ok && keeper->finished && sender == geteuid())
        keeper->finished(NULL, &error);
}

/* Takes the store that a connection has sent, and closes it. False if another user's has sent nothing yet. */
static bool receive(struct keeper *keeper, int connection)
{
    uid_t sender = socket_peer_user(connection);
    int wait_ms = sender == geteuid() ? PATIENCE_SECONDS * 1000 : 0;

    if (poll(&(struct pollfd){connection, POLLIN, 0}, 1, wait_ms) <= 0 && !wait_ms)
        return false;

    int fd = socket_receive_descriptor(connection);

    if (fd >= 0)
        start_watch(keeper, fd, sender);
    close(connection);
    return true;
}

/* Anyone can connect, so we never wait for another user: such connections are put aside and tried again. */
static void accept_stores(struct keeper *keeper)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    uint32_t kept = 0;

    array_each (stranger, &keeper->strangers) {
        if (receive(keeper, stranger->connection))
            continue;
        if (now_ns - stranger->since_ns < PATIENCE_SECONDS * NS_PER_SECOND)
            keeper->strangers.at[kept++] = *stranger;
        else
            close(stranger->connection);
    }
    keeper->strangers.count = kept;
    for (int connection;
         (connection = accept4(keeper->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
        if (!receive(keeper, connection) &&
            (keeper->strangers.count == MOST_STRANGERS ||
             !array_push(&keeper->strangers, (struct stranger){connection, now_ns})))
            close(connection);
}

bool keeper_open(struct keeper *keeper, struct error *error)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    mallopt(M_ARENA_MAX, 1);
    pthread_mutex_init(&keeper->lock, NULL);
    sem_init(&keeper->writers, 0, WRITERS);
    keeper->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return keeper->wake >= 0 || fail_errno(error, errno, "cannot start the keeper");
}

void keeper_watch(struct keeper *keeper, int fd)
{
    pthread_mutex_lock(&keeper->lock);
    start_watch(keeper, fd, geteuid());
    pthread_mutex_unlock(&keeper->lock);
}

void keeper_wait(struct keeper *keeper, int other)
{
    struct pollfd events[] = {{keeper->listener, POLLIN, 0}, {keeper->wake, POLLIN, 0}, {other, POLLIN, 0}};
    eventfd_t count;

    pthread_mutex_lock(&keeper->lock);

    int most_ms = keeper->strangers.count ? STRANGER_POLL_MS : -1;

    pthread_mutex_unlock(&keeper->lock);
    poll(events, COUNT_OF(events), most_ms);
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

        if (!watch->finished && process_is_running(&watch->store, pid))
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
