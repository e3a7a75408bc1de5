/*
 * The fork handlers. They take no lock, so the child may find another thread's registration half made. It
 * treats that as a kill: each change to the registry takes effect with its last store, and what came before
 * only leaks.
 */
#include "runtime/host/host.h"

#include "runtime/compaction/compaction.h"
#include "runtime/control/counters.h"
#include "runtime/control/regions.h"
#include "runtime/host/guard.h"
#include "runtime/host/memfd.h"
#include "runtime/host/messages.h"
#include "runtime/host/options.h"
#include "runtime/keeper/keeper.h"
#include "runtime/registry/inherit.h"
#include "runtime/threads/threads.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

/* A page that the kernel zeroes in every child. Our handler sets it again. */
static _Atomic(volatile bool *) handled;

/* Where the kernel cannot do that, as under gVisor: the process that our handler last ran in. Otherwise 0. */
static _Atomic pid_t handled_pid;

bool host_is_foreign_child(void)
{
    volatile bool *page = atomic_load_explicit(&handled, memory_order_acquire); /* From fork_open(). */

    return page && (!*page || (handled_pid && handled_pid != getpid()));
}

bool fork_open(void)
{
    bool *page = map_private(NULL, 1, PROT_READ | PROT_WRITE);

    if (page) {
        if (madvise(page, 1, MADV_WIPEONFORK) != 0)
            handled_pid = getpid();
        *page = true;
    }
    return host_offer(&handled, page, 1);
}

static void before_fork(void)
{
    GUARD(guard, 0);

    inherit_prepare(host.stage == HOST_RUNNING && !host_is_foreign_child());
}

/* What the parent lost, the child lacks too. */
static void inherit_header(struct store_header *header, const struct store_header *parent)
{
    header->issued = host.issued;
    header->planned = parent->planned;
    header->at_rest = parent->at_rest;
    header->losses = parent->losses;
    header->adjustments = parent->adjustments & ADJUSTMENTS_PAUSED;
    for (int i = 0; i < MOST_REJECTED_CALLS && parent->rejected[i][0]; i++)
        for (int at = 0; at < CALL_NAME_BYTES; at++)
            header->rejected[i][at] = parent->rejected[i][at];
}

static bool make_own_store(struct error *error)
{
    struct store *parent = host.store;

    if (guard_is_inside())
        return fail_input(error, "fork was called while iprof was running on the same thread");

    struct store *store = memfd_make_store(options_current(), parent, error);

    if (!store)
        return false;
    inherit_header(store->header, parent->header);
    if (!inherit_log(store, error)) {
        memfd_close_store(store);
        return false;
    }
    host.store = store;
    compaction_after_fork();
    regions_after_fork();
    counters_after_fork();
    if (!shards_after_fork(this_thread.own))
        host_lose(LOSS_MEMORY);
    keeper_after_fork();
    inherit_finish(parent);
    return true;
}

static void in_child(void)
{
    struct error error;
    GUARD(guard, GUARD_NO_SIGNALS);

    guard_after_fork();
    host.forks++;
    if (handled_pid)
        handled_pid = getpid();
    if (host.stage == HOST_UNDECIDED) { /* Another thread may have been starting the parent's profile. */
        host.store = NULL;
        host.spare = NULL;
        handled = NULL;
    }
    if (host.stage < HOST_RUNNING)
        return;
    *handled = true;
    if (host.stage == HOST_RUNNING && !make_own_store(&error)) {
        host_say("a forked child will not be profiled: %s", error.text);
        host.stage = HOST_ENDED;
    }
    if (host.stage == HOST_ENDED) { /* Hooks go on, and must not write to anything of the parent's. */
        map_private(host.store->header, STORE_GRAIN, PROT_READ | PROT_WRITE);
        shards_detach();
        keeper_dismiss(false);
    }
    threads_after_fork();
}

void fork_prepare(void)
{
    pthread_atfork(before_fork, NULL, in_child);
}
