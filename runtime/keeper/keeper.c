#include "runtime/keeper/keeper.h"

#include "export/base/socket.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_BYTES = 32 << 10,
    FIRST_SPARE_FD = 8
};

/* clone() by its other name, which sanitizers do not mistake for a fork. */
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

static void *sentinel;
static char library_folder[2 * PATH_MAX];

struct launch {
    char command[PATH_MAX];
    char *environment[2];
    int listener, store;
    volatile bool failed;
    _Alignas(16) char stacks[2][STACK_BYTES];
};

static bool try_command(struct launch *launch, const char *folder, size_t length, const char *rest)
{
    struct stat file;

    return length < PATH_MAX &&
           snprintf(launch->command, PATH_MAX, "%.*s%s", (int)length, folder, rest) < PATH_MAX &&
           stat(launch->command, &file) == 0 && S_ISREG(file.st_mode) && access(launch->command, X_OK) == 0;
}

void keeper_note_library(void)
{
    char here[PATH_MAX] = "";
    const char *slash;
    Dl_info library;

    if (!getauxval(AT_SECURE) && dladdr(&sentinel, &library) && (slash = strrchr(library.dli_fname, '/')) &&
        (*library.dli_fname == '/' || getcwd(here, sizeof here)))
        snprintf(library_folder, sizeof library_folder, "%s/%.*s", here, (int)(slash - library.dli_fname),
                 library.dli_fname);
}

static bool find_command(struct launch *launch)
{
    static const char *const beside[] = {"/../bin/iprof", "/../../bin/iprof", "/iprof"};
    const char *path = secure_getenv("PATH");

    for (size_t i = 0; *library_folder && i < COUNT_OF(beside); i++)
        if (try_command(launch, library_folder, strlen(library_folder), beside[i]))
            return true;
    for (; path && *path; path += strcspn(path, ":"), path += *path == ':')
        if (*path == '/' && try_command(launch, path, strcspn(path, ":"), "/iprof"))
            return true;
    return try_command(launch, "", 0, INSTALLED_COMMAND);
}

/* These two share the host's memory, so they make bare system calls and nothing else. */
#define IN_HOSTS_MEMORY __attribute__((no_sanitize("address", "thread", "undefined")))

IN_HOSTS_MEMORY static int become_keeper(void *argument)
{
    static char *const arguments[] = {"iprof", "keeper", NULL};
    struct launch *launch = argument;
    long listener = syscall(SYS_fcntl, launch->listener, F_DUPFD, FIRST_SPARE_FD);
    long store = syscall(SYS_fcntl, launch->store, F_DUPFD, FIRST_SPARE_FD);

    syscall(SYS_dup3, listener, KEEPER_LISTENER_FD, 0);
    syscall(SYS_dup3, store, KEEPER_FIRST_STORE_FD, 0);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        syscall(SYS_close, fd);
        syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    }
    syscall(SYS_close_range, KEEPER_FIRST_STORE_FD + 1, ~0U, 0);
    if (listener >= 0 && store >= 0)
        syscall(SYS_execve, launch->command, arguments, launch->environment);
    launch->failed = true;
    return 1;
}

/* It leaves at once, so that the keeper is nobody's child. */
IN_HOSTS_MEMORY static int go_between(void *argument)
{
    struct launch *launch = argument;

    syscall(SYS_setsid);
    syscall(SYS_prctl, PR_SET_NAME, "iprof", 0, 0, 0);

    int keeper = __clone(become_keeper, launch->stacks[1] + STACK_BYTES, CLONE_VM | CLONE_VFORK, launch);

    if (keeper < 0)
        launch->failed = true;
    else if (launch->failed)
        syscall(SYS_wait4, keeper, NULL, __WALL, NULL);
    return 0;
}

/* With no exit signal and no copy of the host's memory, unlike fork(). Signals stay blocked in the keeper. */
static bool spawn(struct launch *launch)
{
    uint64_t all = UINT64_MAX, mask;

    for (char **variable = environ; variable && *variable && !getauxval(AT_SECURE); variable++)
        if (strncmp(*variable, "LD_LIBRARY_PATH=", strlen("LD_LIBRARY_PATH=")) == 0)
            launch->environment[0] = *variable;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);

    int child = __clone(go_between, launch->stacks[0] + STACK_BYTES, CLONE_VM | CLONE_VFORK, launch);

    if (child > 0)
        syscall(SYS_wait4, child, NULL, __WALL, NULL);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return child > 0 && !launch->failed;
}

/* An orphan would come back to such a process as its child, and so would those of its forked children. */
static bool adopts_orphans(void)
{
    static bool adopts;
    int subreaper = 0;

    prctl(PR_GET_CHILD_SUBREAPER, &subreaper);
    return adopts |= subreaper || getpid() == 1;
}

static bool start_keeper(int store_fd)
{
    struct launch *launch = adopts_orphans() ? NULL : calloc(1, sizeof *launch);
    bool started =
        launch && find_command(launch) && (launch->listener = keeper_listen(host.settings.keeper)) >= 0;

    if (started) {
        launch->store = store_fd;
        started = spawn(launch);
        close(launch->listener);
    }
    free(launch);
    host.settings.no_keeper = !started;
    return started;
}

int keeper_enlist(const struct store *store)
{
    int lock = host.settings.no_keeper ? -1 : store_reopen(store->fd);

    if (lock < 0)
        return -1;
    store->header->keeper_due = flock(lock, LOCK_EX | LOCK_NB) == 0;
    if (store->header->keeper_due &&
        ((*host.settings.keeper && keeper_send(host.settings.keeper, store->fd)) || start_keeper(store->fd)))
        return lock;
    store->header->keeper_due = false;
    close(lock);
    return -1;
}

void keeper_hold(int lock)
{
    sentinel = lock < 0 ? NULL : store_map(NULL, STORE_GRAIN, PROT_NONE, lock, 0);
    if (sentinel) { /* Otherwise the descriptor has to hold it. */
        madvise(sentinel, STORE_GRAIN, MADV_DONTFORK);
        close(lock);
    }
}

void keeper_dismiss(void)
{
    if (sentinel)
        munmap(sentinel, STORE_GRAIN);
    sentinel = NULL;
}
