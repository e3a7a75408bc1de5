#include "runtime/host/lifecycle.h"

#include "export/base/socket.h"
#include "export/output/publish.h"
#include "runtime/control/regions.h"
#include "runtime/host/memfd.h"
#include "runtime/host/options.h"
#include "runtime/keeper/keeper.h"
#include "runtime/registry/ids.h"
#include "runtime/registry/log.h"
#include "runtime/sampler/sampler.h"
#include "runtime/threads/threads.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* A page that the kernel zeroes in every child. Our fork handler sets it again. */
static _Atomic(volatile char *) fork_marker;

static pid_t first_pid;

/* The child's store is made before the fork, while the parent can neither compact its log nor die. */
static struct {
    bool ready;
    struct store store;
    int keeper_lock;
} child;

static __thread bool forking __attribute__((tls_model("initial-exec")));

bool lifecycle_is_foreign_child(void)
{
    volatile char *mark = atomic_load_explicit(&fork_marker, memory_order_acquire);

    return mark && !*mark;
}

static void sign_store(void)
{
    host.store.header->pid_namespace = pid_namespace();
    host.store.header->pid = getpid();
}

static bool make_child_store(struct error *error)
{
    struct store *store = &child.store;
    struct log_writer writer = {.area = &store->areas[AREA_LOG]};
    struct store_snapshot snapshot;

    if (!memfd_make_store(store, &host.store.geometry, error))
        return false;
    log_copy(&writer, NULL);
    if (writer.failed || !shards_copy_slots(store) ||
        !store_read_adjustments(&host.store, &snapshot, error)) {
        store_close(store);
        return fail_memory(error);
    }
    store->header->forked = true;
    store->header->settings.paused = snapshot.adjustments.paused;
    store->header->log_bytes[0] = store->header->inherited_log_bytes = writer.size;
    store->header->planned = host.store.header->planned;
    store->header->losses = host.store.header->losses;
    store_snapshot_free(&snapshot);
    child.keeper_lock = keeper_enlist(store);
    return true;
}

static void before_fork(void)
{
    struct io_guard guard;
    struct error error;

    forking = host_lock(LOCK_READER | LOCK_WRITER);
    if (!forking || host.stage != HOST_RUNNING)
        return;
    io_guard_begin(&guard);
    child.ready = make_child_store(&error);
    if (!child.ready)
        host_say("a forked child will not be profiled: %s", error.text);
    io_guard_end(&guard);
}

static void after_fork(void (*finish)(void))
{
    struct io_guard guard;

    if (!forking)
        return;
    io_guard_begin(&guard);
    finish();
    child.ready = false;
    io_guard_end(&guard);
    host_leave();
}

static void close_child_store(void)
{
    if (!child.ready)
        return;
    store_close(&child.store);
    if (child.keeper_lock >= 0)
        close(child.keeper_lock);
}

static void inherit(void)
{
    if (host.stage < HOST_RUNNING)
        return;
    *fork_marker = true;
    keeper_hold(child.ready ? child.keeper_lock : -1);
    if (child.ready) {
        store_close(&host.store);
        host.store = child.store;
        sign_store();
    } else { /* Hooks may still mark losses there, and must not mark the parent's. */
        (void)!mmap(host.store.header, STORE_GRAIN, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    }
    if (!shards_remap(this_thread.own, child.ready && log_open()))
        host.stage = HOST_ENDED;
    threads_after_fork();
    regions_after_fork();
}

static void in_parent(void)
{
    after_fork(close_child_store);
}

static void in_child(void)
{
    after_fork(inherit);
}

static bool map_fork_marker(struct error *error)
{
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (page == MAP_FAILED)
        return fail_memory(error);
    madvise(page, 1, MADV_WIPEONFORK);
    *page = true;
    fork_marker = page;
    return true;
}

void lifecycle_start(bool with_keeper)
{
    struct store_geometry geometry;
    struct io_guard guard;
    struct error error;

    options_load();
    if (!host.settings.enabled) {
        host.stage = HOST_OFF;
        return;
    }

    /* Call tracking needs each thread's own clock, so it counts apart even when it reports one row. */
    host.atomic = host.settings.atomic && !host.settings.calls;
    io_guard_begin(&guard);
    if (memfd_choose_geometry(&geometry, &error) && memfd_make_store(&host.store, &geometry, &error) &&
        (log_open() || fail_memory(&error)) && ids_open(&error) && threads_open(&error) &&
        map_fork_marker(&error) && shards_open(&error)) {
        sign_store();

        int lock = with_keeper ? keeper_enlist(&host.store) : -1;

        keeper_hold(lock);
        if (with_keeper && lock < 0 && host.settings.interval_ms)
            host_say(
                "IPROF_INTERVAL needs a keeper, and none could start: the timeline will be one interval");
        host.store.header->forked = first_pid && first_pid != getpid();
        host.stage = HOST_RUNNING;
    } else {
        host_say("profiling is off: %s", error.text);
        store_close(&host.store);
        host.spare = NULL;
        host.stage = HOST_OFF;
    }
    io_guard_end(&guard);
}

/* Relative to the working folder if it is within it, as users typed it. */
static const char *shorten(const char *path)
{
    static char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;

    return length > 1 && strncmp(path, here, length) == 0 && path[length] == '/' ? path + length + 1 : path;
}

static void write_profile(void)
{
    static char path[PATH_MAX]; /* Not on the stack, which may be a fiber's. */
    struct io_guard guard;
    struct error error;
    uint32_t flags;

    io_guard_begin(&guard);
    host.store.header->shut_down = true;
    if (!publish_run(&host.store, path, &flags, &error))
        host_say("%s: %s",
                 host.store.header->keeper_due ? "the profile is left to the keeper"
                                               : "the profile was not written",
                 error.text);
    else if (*path)
        host_say("%s profile is in %s; next: iprof report %s",
                 flags & PROFILE_INCOMPLETE ? "an incomplete" : "the", shorten(path), shorten(path));
    keeper_dismiss();
    io_guard_end(&guard);
}

/* From a signal that interrupted the library this does nothing, and the keeper writes the profile. */
void iprof_shutdown(void)
{
    if (!options_enabled() || !host_lock(LOCK_READER | LOCK_WRITER))
        return;
    if (host.stage == HOST_UNDECIDED)
        lifecycle_start(false);
    host_leave();
    sampler_stop();
    if (!host_lock(LOCK_READER))
        return;
    if (host.stage == HOST_RUNNING && host.store.header->pid == getpid()) {
        write_profile();
        host.stage = HOST_ENDED;
    }
    host_leave();
}

/* The lowest priority: in a static link, before the host's constructors and after its destructors. */
__attribute__((constructor(101))) static void at_load(void)
{
    int saved_errno = errno;

    first_pid = getpid();
    keeper_note_library();
    options_enabled();
    pthread_atfork(before_fork, in_parent, in_child);
    errno = saved_errno;
}

__attribute__((destructor(101))) static void at_exit(void)
{
    iprof_shutdown();
}
