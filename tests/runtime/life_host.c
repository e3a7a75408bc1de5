/* Plays the steps named on its command line, in order. Method "work" has one block of one instruction. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <iprof/control.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static iprof_block_id block;
static char **next;

static long number(void)
{
    return strtol(*next++, NULL, 10);
}

static void *work(void *runs)
{
    for (long i = 0; i < (long)runs; i++)
        iprof_block_enter(block);
    return NULL;
}

static void *register_forever(void *unused)
{
    for (;;) {
        iprof_method_id method = iprof_method_register("churn");
        iprof_snapshot *snapshot;

        iprof_block_enter(iprof_block_register(method, 0));
        iprof_method_retire(method);
        iprof_snapshot_take(&snapshot);
        iprof_snapshot_free(snapshot);
        usleep(100);
    }
    return unused;
}

static void *recompile_forever(void *unused)
{
    for (;;) {
        iprof_method_id method = iprof_method_register("again");

        for (int i = 0; i < 10; i++)
            iprof_block_enter(iprof_block_register(method, 1));
        iprof_method_retire(method);
    }
    return unused;
}

static bool start_detached(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    return pthread_create(&thread, NULL, run, argument) == 0 && pthread_detach(thread) == 0;
}

static int entries_in(const char *path)
{
    DIR *folder = opendir(path);
    int count = -2;

    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

/* What a host could notice. */
static void describe(void)
{
    int handlers = 0, fd = open("/dev/null", O_RDONLY);
    sigset_t mask;

    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action;

        handlers += sigismember(&mask, signal) > 0 ||
                    (sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_DFL);
    }
    printf("threads %d handlers %d fd %d children %d\n", entries_in("/proc/self/task"), handlers, fd,
           waitpid(-1, NULL, WNOHANG | __WALL) >= 0 || errno != ECHILD);
    close(fd);
}

/* The child plays the given number of steps and exits; the parent waits, and skips them. */
static void fork_for(long words, pid_t (*how)(void))
{
    pid_t child = how();

    if (child == 0) {
        next[words] = NULL;
    } else {
        next += words;
        waitpid(child, NULL, 0);
    }
}

static pid_t fork_without_handlers(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, NULL);
}

/* Of the system calls outside systemd's @system-service, those that a profiler might be tempted by. */
static bool enter_sandbox(void)
{
    static const unsigned fatal[] = {SYS_mincore,     SYS_ptrace,     SYS_perf_event_open, SYS_bpf,
                                     SYS_pidfd_getfd, SYS_pkey_alloc, SYS_pkey_mprotect,   SYS_seccomp,
                                     SYS_mount,       SYS_chroot};
    struct sock_filter code[2 + 2 * sizeof fatal / sizeof *fatal] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    unsigned short size = 1;

    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        code[size++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, fatal[i], 0, 1);
        code[size++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    }
    code[size++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){size, code}) == 0;
}

static bool play_process_step(const char *step)
{
    if (strcmp(step, "fork") == 0)
        fork_for(number(), fork);
    else if (strcmp(step, "bare-fork") == 0)
        fork_for(number(), fork_without_handlers);
    else if (strcmp(step, "daemon") == 0)
        return daemon(true, true) == 0;
    else if (strcmp(step, "close-all") == 0)
        closefrom(STDERR_FILENO + 1);
    else if (strcmp(step, "subreaper") == 0)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    else if (strcmp(step, "chdir") == 0)
        return chdir(*next++) == 0;
    else if (strcmp(step, "chroot") == 0)
        return chroot(*next++) == 0 && chdir("/") == 0;
    else if (strcmp(step, "setuid") == 0)
        return setuid((uid_t)number()) == 0;
    else if (strcmp(step, "sandbox") == 0)
        return enter_sandbox();
    else if (strcmp(step, "raise") == 0)
        signal((int)strtol(*next, NULL, 10), SIG_DFL), raise((int)number());
    else if (strcmp(step, "_exit") == 0)
        _exit((int)number());
    else if (strcmp(step, "exit") == 0)
        exit((int)number());
    else if (strcmp(step, "exec") == 0)
        execvp(*next, next), next++;
    else
        return false;
    return true;
}

static bool play(const char *step)
{
    pthread_t thread;

    if (strcmp(step, "register") == 0)
        block = iprof_block_register(iprof_method_register("work"), 1);
    else if (strcmp(step, "count") == 0)
        work((void *)number());
    else if (strcmp(step, "thread") == 0)
        return pthread_create(&thread, NULL, work, (void *)number()) == 0 && pthread_join(thread, NULL) == 0;
    else if (strcmp(step, "churn") == 0)
        return start_detached(register_forever, NULL);
    else if (strcmp(step, "recompile") == 0)
        return start_detached(recompile_forever, NULL);
    else if (strcmp(step, "spin") == 0)
        return start_detached(work, (void *)INT64_MAX);
    else if (strcmp(step, "cold") == 0) /* Registers so many methods, which never run. */
        for (long left = number(); left > 0; left--)
            iprof_block_register(iprof_method_register("cold"), 1);
    else if (strcmp(step, "configure") == 0)
        puts(iprof_status_text(iprof_configure(next[0], next[1]))), next += 2;
    else if (strcmp(step, "dump") == 0)
        iprof_dump(*next++);
    else if (strcmp(step, "shutdown") == 0)
        iprof_shutdown();
    else if (strcmp(step, "describe") == 0)
        describe();
    else if (strcmp(step, "ids") == 0)
        printf("%d %u\n", iprof_enabled(), block);
    else if (strcmp(step, "sleep") == 0)
        usleep((useconds_t)number() * 1000);
    else if (strcmp(step, "await") == 0) /* Says its PID, and waits for a line. */
        printf("%d\n", getpid()), getchar();
    else
        return play_process_step(step);
    return true;
}

int main(int argc, char **argv)
{
    (void)argc;
    setvbuf(stdout, NULL, _IONBF, 0);
    for (next = argv + 1; *next;)
        if (!play(*next++))
            return 99;
    return 0;
}
