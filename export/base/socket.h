/*
 * How a host reaches its keeper: it connects to an abstract socket, and sends one byte with a store's
 * descriptor. It holds an exclusive flock() on that store for as long as it runs.
 */
#ifndef EXPORT_BASE_SOCKET_H
#define EXPORT_BASE_SOCKET_H

#include "export/base/settings.h"

#include <sys/types.h>

/* `iprof keeper` starts with its socket and its first store open. */
enum {
    KEEPER_LISTENER_FD = 3,
    KEEPER_FIRST_STORE_FD
};

/* Each returns a close-on-exec descriptor, or -1. */
int keeper_listen(char name[KEEPER_NAME_BYTES]); /* It chooses the name. */
int keeper_receive(int connection);              /* Only from the same user. */

/* A new open file description of the same file, which therefore has locks of its own. */
int store_reopen(int fd);

/* Two processes that get the same number mean the same thing by a PID. */
uint64_t pid_namespace(void);

/* Never waits. False unless a keeper of the same user has the name. */
bool keeper_send(const char *name, int store_fd);

#endif
