/* Finds the `iprof` command that belongs with this library, and starts it as the keeper. */
#include "runtime/keeper/keeper.h"

#include "export/base/socket.h"
#include "runtime/host/options.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHARED_LIBRARY "libiprof.so"

enum {
    STACK_BYTES = 32 << 10,
    FIRST_SPARE_FD = 8
};

/* clone() by its other name, which sanitizers do not mistake for a fork. */
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);
#ifndef __GLIBC__
#define __clone clone /* musl has only the one name. */
#endif

/* The folder and owner of libiprof.so. The folder is "" if the library was linked into some other file. */
static char library_folder[PATH_MAX];
static uid_t library_owner;

struct keeper_process {
    char command[PATH_MAX + 32];
    char *environment[2];
    int listener, store;
    volatile bool failed;
    _Alignas(16) char stacks[2][STACK_BYTES];
};

void keeper_prepare(const char *library_path)
{
    char *name = realpath(library_path, library_folder) ? strrchr(library_folder, '/') : NULL;
    struct stat status;

    if (name && strncmp(name + 1, SHARED_LIBRARY, strlen(SHARED_LIBRARY)) == 0 &&
        stat(library_folder, &status) == 0) {
        library_owner = status.st_uid;
        *name = 0;
    } else {
        *library_folder = 0;
    }
}

/* Whether only root, or whoever could replace the library anyway, can have put each part of the path there.
 */
static bool find_beside_library(struct keeper_process *process)
{
    static const char *const steps[] = {"/..", "/../bin", "/../bin/iprof"};

    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        struct stat status;

        snprintf(process->command, sizeof process->command, "%s%s", library_folder, steps[i]);
        if (stat(process->command, &status) != 0 || status.st_mode & S_IWOTH ||
            (status.st_uid != 0 && status.st_uid != library_owner))
            return false;
    }
    return true;
}

static bool library_is_installed(void)
{
    struct stat ours, installed;

    return stat(library_folder, &ours) == 0 && stat(INSTALLED_LIBDIR, &installed) == 0 &&
           ours.st_ino == installed.st_ino && ours.st_dev == installed.st_dev;
}

static bool find_command(struct keeper_process *process)
{
    const char *command = options_current()->command;

    if (!*command && (!*library_folder || library_is_installed()))
        command = INSTALLED_COMMAND;
    if (*command)
        snprintf(process->command, sizeof process->command, "%s", command);
    else if (!find_beside_library(process))
        return false;
    return access(process->command, X_OK) == 0;
}

/* The next two functions run in processes that share the host's memory, so they make only bare system calls.
 */
#define IN_HOSTS_MEMORY __attribute__((no_sanitize("address", "thread", "undefined")))

IN_HOSTS_MEMORY static int become_keeper(void *argument)
{
    static char *const arguments[] = {"iprof", "keeper", NULL};
    struct keeper_process *process = argument;
    long listener = syscall(SYS_fcntl, process->listener, F_DUPFD, FIRST_SPARE_FD);
    long store = syscall(SYS_fcntl, process->store, F_DUPFD, FIRST_SPARE_FD);

    syscall(SYS_dup3, listener, KEEPER_LISTENER_FD, 0);
    syscall(SYS_dup3, store, KEEPER_FIRST_STORE_FD, 0);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        syscall(SYS_close, fd);
        syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    }
    syscall(SYS_close_range, KEEPER_FIRST_STORE_FD + 1, ~0U, 0);
    if (listener >= 0 && store >= 0)
        syscall(SYS_execve, process->command, arguments, process->environment);
    process->failed = true;
    return 1;
}

/* This process ends as soon as it has started the keeper, so that the keeper is not the host's child. */
IN_HOSTS_MEMORY static int go_between(void *argument)
{
    struct keeper_process *process = argument;

    syscall(SYS_setsid);
    syscall(SYS_prctl, PR_SET_NAME, "iprof", 0, 0, 0);

    int keeper = __clone(become_keeper, process->stacks[1] + STACK_BYTES, CLONE_VM | CLONE_VFORK, process);

    if (keeper < 0)
        process->failed = true;
    else if (process->failed)
        syscall(SYS_wait4, keeper, NULL, __WALL, NULL);
    return 0;
}

/* Unlike fork(), this raises no SIGCHLD and copies none of the host's memory. Signals stay blocked in the
 * keeper. */
static bool spawn(struct keeper_process *process)
{
    uint64_t all = UINT64_MAX, mask;

    for (char **variable = environ; variable && *variable && !getauxval(AT_SECURE); variable++)
        if (strncmp(*variable, "LD_LIBRARY_PATH=", strlen("LD_LIBRARY_PATH=")) == 0)
            process->environment[0] = *variable;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);

    int child = __clone(go_between, process->stacks[0] + STACK_BYTES, CLONE_VM | CLONE_VFORK, process);

    if (child > 0)
        syscall(SYS_wait4, child, NULL, __WALL, NULL);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return child > 0 && !process->failed;
}

/* The keeper, once orphaned, would become a child of such a process, which might then wait for it. */
static bool adopts_orphans(void)
{
    int subreaper = 0;

    prctl(PR_GET_CHILD_SUBREAPER, &subreaper);
    return subreaper || getpid() == 1;
}

static const char *start(struct keeper_process *process, char name[KEEPER_NAME_BYTES])
{
    if (adopts_orphans())
        return "the keeper would be this process's child; launch with 'iprof run'";
    if (!find_command(process))
        return "this library's iprof command was not found; set IPROF_COMMAND, or launch with 'iprof run'";
    process->store = host.store->fd;
    process->listener = socket_listen(name, KEEPER_NAME_BYTES);

    bool started = process->listener >= 0 && spawn(process);

    if (process->listener >= 0)
        close(process->listener);
    return started ? NULL : "the keeper could not be started; launch with 'iprof run'";
}

const char *keeper_launch(char name[KEEPER_NAME_BYTES])
{
    struct keeper_process *process = map_private(NULL, sizeof *process, PROT_READ | PROT_WRITE);
    const char *problem = process ? start(process, name) : "memory ran out";

    if (process)
        munmap(process, sizeof *process);
    return problem;
}
