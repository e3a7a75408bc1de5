#include "export/base/socket.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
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

static bool is_same_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;

    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

int keeper_listen(char name[KEEPER_NAME_BYTES])
{
    uint64_t random = 0;

    getrandom(&random, sizeof random, GRND_NONBLOCK);
    snprintf(name, KEEPER_NAME_BYTES, "iprof-keeper-%d-%016" PRIx64, getpid(), random);
    return open_socket(name, true);
}

int keeper_receive(int connection)
{
    struct message message;
    int fd = -1;

    prepare(&message);
    if (is_same_user(connection) && recvmsg(connection, &message.header, MSG_CMSG_CLOEXEC) == 1 &&
        CMSG_FIRSTHDR(&message.header) && CMSG_FIRSTHDR(&message.header)->cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&message.header)), sizeof fd);
    return fd;
}

int store_reopen(int fd)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", fd);
    return open(path, O_RDWR | O_CLOEXEC);
}

uint64_t pid_namespace(void)
{
    struct stat status;

    return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

bool keeper_send(const char *name, int store_fd)
{
    int connection = open_socket(name, false);
    struct message message;

    if (connection < 0)
        return false;
    prepare(&message);
    *(struct cmsghdr *)message.control = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof store_fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA((struct cmsghdr *)message.control), &store_fd, sizeof store_fd);

    bool sent = is_same_user(connection) && sendmsg(connection, &message.header, MSG_NOSIGNAL) == 1;

    close(connection);
    return sent;
}
