#include "runtime/keeper/keeper.h"

#include "export/base/clock.h"
#include "export/base/socket.h"
#include "runtime/host/messages.h"
#include "runtime/host/options.h"
#include "runtime/registry/inherit.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIRST_PID_NAMESPACE 0xeffffffcU /* The kernel gives it this number. */
#define ANSWER_NS (3 * NS_PER_SECOND)   /* A keeper that takes longer to start writing is dead or stopped. */
#define WRITING_NS (120 * NS_PER_SECOND)

static struct {
    char name[KEEPER_NAME_BYTES]; /* Of its socket, or "" if this process has no keeper. */
    uid_t user;                   /* Ours when we first reached it. */
    void *lock_mapping;
    bool lock_is_shared; /* With the store's own descriptor, since no other could be opened. */
    _Atomic bool sought; /* keeper_start() has finished. */
} keeper;

/* Takes the lock through a description of its own, so that no other mapping of the store prolongs it. */
static bool lock_store(void)
{
    int own = store_reopen(host.store->fd), fd = own >= 0 ? own : host.store->fd;
    void *mapping = flock(fd, LOCK_EX | LOCK_NB) == 0 ? mmap(NULL, STORE_GRAIN, PROT_NONE, MAP_SHARED, fd, 0)
                                                      : MAP_FAILED;

    keeper.lock_is_shared = own < 0;
    keeper.lock_mapping = mapping == MAP_FAILED ? NULL : mapping;
    if (keeper.lock_mapping)
        madvise(mapping, STORE_GRAIN, MADV_DONTDUMP);
    if (own >= 0)
        close(own);
    host.store->header->keeper_state = keeper.lock_mapping ? KEEPER_WAITING : KEEPER_NONE;
    return keeper.lock_mapping;
}

void keeper_dismiss(bool for_all)
{
    if (keeper.lock_mapping)
        munmap(keeper.lock_mapping, STORE_GRAIN);
    keeper.lock_mapping = NULL;
    if (for_all && keeper.lock_is_shared)
        flock(store_descriptor(host.store), LOCK_UN);
}

static void do_without(const char *reason)
{
    *keeper.name = 0;
    host.store->header->keeper_state = KEEPER_NONE;
    keeper_dismiss(true);
    host_say("there will be no profile after a crash%s, since %s",
             options_current()->interval_ms ? ", and no timeline" : "", reason);
}

static void launch(void)
{
    const char *problem =
        keeper.lock_is_shared ? "/proc is out of reach; launch with 'iprof run'" : keeper_launch(keeper.name);

    keeper.user = geteuid();
    if (problem)
        do_without(problem);
}

static bool send_store(void)
{
    return *keeper.name && socket_send_descriptor(keeper.name, keeper.user, host.store->fd);
}

/* When a container's first process ends, the kernel kills the rest, and so the keeper along with them. */
static bool container_may_end_with_us(void)
{
    return getpgrp() <= 1 && host.store->header->pid_namespace != FIRST_PID_NAMESPACE;
}

static void seek_keeper(void)
{
    const struct settings *settings = options_current();

    if (settings->no_keeper) {
        if (settings->interval_ms)
            host_say("IPROF_INTERVAL needs a keeper: the timeline will be one interval");
        return;
    }
    if (!lock_store()) {
        do_without("the profile's memory cannot be locked");
        return;
    }
    keeper.user = geteuid();
    memcpy(keeper.name, settings->keeper, sizeof keeper.name);
    if (send_store())
        return;
    launch();
    if (*keeper.name && container_may_end_with_us())
        host_say("there may be no profile after a crash, since the keeper ends with the container's first "
                 "process; launch with 'iprof run'");
}

void keeper_start(void)
{
    seek_keeper();
    keeper.sought = true;
}

void keeper_after_fork(void)
{
    void *parents_lock = keeper.lock_mapping;

    keeper.lock_mapping = NULL;
    if (!keeper.sought) { /* Another thread of the parent was still at it. */
        inherit_copy_all();
        keeper_start();
    } else if (*keeper.name && lock_store()) {
        inherit_leave_to_keeper();
        if (!send_store()) { /* A new keeper has not got the ancestors' stores. */
            inherit_copy_all();
            launch();
        }
    } else if (*keeper.name) {
        do_without("the profile's memory cannot be locked");
    }
    if (parents_lock)
        munmap(parents_lock, STORE_GRAIN);
}

/* Returns whether the state changed in time. */
static bool wait_while(enum keeper_state state, uint64_t most_ns)
{
    uint64_t start = clock_ns(CLOCK_MONOTONIC);

    for (uint64_t waited = 0; host.store->header->keeper_state == state;
         waited = clock_ns(CLOCK_MONOTONIC) - start) {
        struct timespec pause = timespec_from_ns(MIN(waited / 16 + NS_PER_MS / 10, 10 * NS_PER_MS));

        if (waited > most_ns)
            return false;
        nanosleep(&pause, NULL);
    }
    return true;
}

bool keeper_hand_over(void)
{
    uint32_t waiting = KEEPER_WAITING;

    keeper_dismiss(true);
    if (!wait_while(KEEPER_WAITING, ANSWER_NS))
        atomic_compare_exchange_strong(&host.store->header->keeper_state, &waiting, KEEPER_NONE);
    return wait_while(KEEPER_WRITING, WRITING_NS);
}
