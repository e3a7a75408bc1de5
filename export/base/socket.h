/* Passes a descriptor to another process, through a socket with an abstract name. Descriptors are
 * close-on-exec. */
#ifndef EXPORT_BASE_SOCKET_H
#define EXPORT_BASE_SOCKET_H

#include <stdbool.h>
#include <sys/types.h>

/* A listening socket that does not block, or -1. It chooses a random name. */
int socket_listen(char *name, size_t name_size);

/* Never waits. False unless the listener's user is ours or `other_user`. */
bool socket_send_descriptor(const char *name, uid_t other_user, int fd);

/* Who is at the other end; or (uid_t)-1, which is no user, if that cannot be told. */
uid_t socket_peer_user(int connection);

/* The descriptor that was sent over an accepted connection, or -1. */
int socket_receive_descriptor(int connection);

#endif
