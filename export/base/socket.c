#include "export/base/socket.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>

#include <sys/un.h>
#include <unistd.h>

struct message {
    struct msghdr header;
    struct iovec data;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void prepare(struct message *message)
{
    *message = (struct message){.header = {.msg_iov = &message->data,
                                           .msg_iovlen = 1,
                                           .msg_control = message->control,
                                           .msg_controllen = sizeof message->control},
                                .data = {&message->byte, 1}};
}

static int open_socket(const char *name, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
    if (fd < 0 || (listening ? bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0
                             : connect(fd, (struct sockaddr *)&address, size) == 0))
        return fd;
    close(fd);
    return -1;
}

uid_t socket_peer_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;

    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.uid : (uid_t)-1;
}

int socket_listen(char *name, size_t name_size)
{
    uint64_t random = 0;

    getrandom(&random, sizeof random, GRND_NONBLOCK);
    snprintf(name, name_size, "iprof-%d-%016" PRIx64, getpid(), random);
    return open_socket(name, true);
}

int socket_receive_descriptor(int connection)
{
    struct message message;
    int fd = -1;

    prepare(&message);

    struct cmsghdr *control =
        recvmsg(connection, &message.header, MSG_CMSG_CLOEXEC) == 1 ? CMSG_FIRSTHDR(&message.header) : NULL;

    if (control && control->cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(control), sizeof fd);
    return fd;
}

bool socket_send_descriptor(const char *name, uid_t other_user, int fd)
{
    int connection = open_socket(name, false);
    struct message message;

    if (connection < 0)
        return false;
    prepare(&message);
    *(struct cmsghdr *)message.control =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA((struct cmsghdr *)message.control), &fd, sizeof fd);

    uid_t listener = socket_peer_user(connection);
    bool sent = (listener == other_user || listener == geteuid()) &&
                sendmsg(connection, &message.header, MSG_NOSIGNAL) == 1;

    close(connection);
    return sent;
}
