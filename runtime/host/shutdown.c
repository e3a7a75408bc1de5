/* Writes the final profile, or has the keeper write it. */
#include "runtime/host/host.h"

#include "export/output/publish.h"
#include "runtime/host/guard.h"
#include "runtime/host/messages.h"
#include "runtime/keeper/keeper.h"
#include "runtime/registry/inherit.h"
#include "runtime/registry/log.h"
#include "runtime/threads/census.h"
#include "runtime/threads/threads.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Writing a profile takes several times the store's memory, which should not count against the host. */
    LARGE_STORE_BYTES = 16 << 20,
    BLOCK_BYTES = 512 /* The unit of st_blocks. */
};

static struct stat first_root;

void host_note_root(void)
{
    stat("/", &first_root);
}

static bool root_has_changed(void)
{
    struct stat root;

    return stat("/", &root) != 0 || root.st_ino != first_root.st_ino || root.st_dev != first_root.st_dev;
}

/* Without a descriptor, reading the shards would allocate all of their pages. */
static bool keeper_would_do_better(void)
{
    struct stat store;

    if (fstat(store_descriptor(host.store), &store) != 0)
        return true;
    return MAX((uint64_t)store.st_blocks * BLOCK_BYTES, log_current()->size) > LARGE_STORE_BYTES ||
           root_has_changed();
}

/* Relative to the working folder if it is within it, as users typed it. */
static const char *shorten(const char *path)
{
    static char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;

    return length > 1 && strncmp(path, here, length) == 0 && path[length] == '/' ? path + length + 1 : path;
}

static void say_where(const char *path)
{
    if (*path && !host.store->header->settings.quiet)
        host_say("%s profile is in %s; next: iprof report %s",
                 host.store->header->export_flags & PROFILE_INCOMPLETE ? "an incomplete" : "the",
                 shorten(path), shorten(path));
}

/* Once the keeper has written the profile, publish_run() only gives its path. */
static void write_profile(void)
{
    static char path[PATH_MAX]; /* Not on the stack, which may be a fiber's. */
    struct store *store = host.store;
    struct error error;
    bool still_writing = keeper_would_do_better() && !keeper_hand_over();
    bool written = !still_writing && publish_run(store, path, &error);

    if (!still_writing &&
        !written) { /* The keeper has the privileges and limits that the host started with. */
        still_writing = !keeper_hand_over();
        written = store->header->export_stage == EXPORT_DONE && publish_run(store, path, &error);
    }
    if (still_writing)
        host_say("the keeper is still writing the profile; 'iprof report' will wait for it");
    else if (written)
        say_where(path);
    else
        host_say("the profile was not written: %s", error.text);
    if (!still_writing)
        inherit_release();
}

/* From a signal handler that interrupted the library this does nothing, and the keeper writes the profile. */
void iprof_shutdown(void)
{
    enum host_stage undecided = HOST_UNDECIDED;

    if (atomic_compare_exchange_strong(&host.stage, &undecided, HOST_OFF) || host.stage != HOST_RUNNING)
        return;

    GUARD(guard, LOCK_SHUTDOWN | GUARD_WRITES);
    struct store_header *header = host.store->header;

    if (guard.status != IPROF_OK || header->pid != getpid()) /* A child of vfork() shares our memory. */
        return;
    sampler_stop();
    census_check_gs();
    if (header->planned && census_is_only_thread() && !census_may_be_in_handler(&guard.mask))
        header->at_rest = true;
    header->shut_down = true;
    write_profile();
    keeper_dismiss(true);
    host.stage = HOST_ENDED;
}

/* The lowest priority: in a static link, after the host's own destructors. */
__attribute__((destructor(101))) static void at_exit(void)
{
    iprof_shutdown();
}
