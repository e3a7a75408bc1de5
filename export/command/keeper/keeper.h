/* The keeper's work: hold each store until its host ends, and write the profile if the host did not. */
#ifndef EXPORT_COMMAND_KEEPER_KEEPER_H
#define EXPORT_COMMAND_KEEPER_KEEPER_H

#include "export/base/array.h"
#include "export/base/error.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/queue.h>

/* A connection from another user that has sent nothing yet. */
struct stranger {
    int connection;
    uint64_t since_ns;
};

struct keeper {
    int listener;

    /* Optional. Told how each store ended: its folder ("" for none), or else an error. Calls never overlap.
     */
    void (*finished)(const char *folder, const struct error *error);

    int wake; /* The rest is the keeper's own. */
    LIST_HEAD(, watch) watches;
    ARRAY(struct stranger) strangers;
    pthread_mutex_t lock;
    sem_t writers;
};

bool keeper_open(struct keeper *keeper, struct error *error);

/* Takes over a store's descriptor. */
void keeper_watch(struct keeper *keeper, int fd);

/* Takes in new stores, and waits for that, for a store to finish, or for `other` to be readable (-1: none).
 */
void keeper_wait(struct keeper *keeper, int other);

/* Sends a signal to each host that is still running. */
void keeper_signal_hosts(struct keeper *keeper, int signal);

/* Whether there is nothing left to do. Once it says so, hosts are turned away, and start their own keeper. */
bool keeper_close_if_idle(struct keeper *keeper);

#endif
