/* Things that a host does with signals and descriptors, which sampling must leave alone. Exits 0 if it did.
 */
#include "tests/time/generated.h"

#include <iprof/sampling.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static generated *code;
static iprof_block_id block;
static volatile sig_atomic_t received;

static void helper(void)
{
    spin(100000);
}

static void start(void)
{
    code = (generated *)memcpy(map_code(4096), calling_code, sizeof calling_code);
    block = iprof_block_register(iprof_method_register("method"), 1);
    iprof_code_place(block, (const void *)code, sizeof calling_code);
    iprof_helper_set_address(iprof_helper_register("helper"), (const void *)helper);
}

static void work(uint64_t ms)
{
    iprof_block_enter(block);
    for (uint64_t end = thread_ns() + ms * 1000000; is_before(end);)
        code(2, helper);
}

static void receive(int number)
{
    (void)number;
    received++;
}

static bool is_handled_by(int number, void (*handler)(int))
{
    struct sigaction action;

    return sigaction(number, NULL, &action) != 0 || action.sa_handler == handler;
}

static bool no_handlers(void)
{
    stack_t before, after;
    bool none = true;

    sigaltstack(NULL, &before);
    start();
    work(10);
    sigaltstack(NULL, &after);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        none &= is_handled_by(number, SIG_DFL);
    return none && is_handled_by(SIGURG, SIG_DFL) && is_handled_by(SIGPROF, SIG_DFL) &&
           before.ss_sp == after.ss_sp;
}

static volatile sig_atomic_t strays;

/* The host's own timer sends SI_KERNEL. One of ours would send SI_TIMER. */
static void receive_tick(int number, siginfo_t *info, void *context)
{
    (void)context;
    strays += info->si_code == SI_TIMER;
    receive(number);
}

static bool own_profiler(void)
{
    struct sigaction action = {.sa_sigaction = receive_tick, .sa_flags = SA_SIGINFO | SA_RESTART};

    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    start();
    received = 0;
    for (int i = 0; i < 100 && received < 3; i++) /* On a busy machine the kernel's ticks may miss us. */
        work(100);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return received >= 3 && !strays && is_handled_by(SIGPROF, action.sa_handler);
}

static bool uses_signal(void)
{
    signal(SIGURG, receive);
    start();
    work(60);
    raise(SIGURG);
    return received == 1;
}

static bool takes_signal_later(void)
{
    start();
    work(60);
    signal(SIGURG, receive);
    work(60);
    return received <= 1 && is_handled_by(SIGURG, receive);
}

static bool resets_handlers(void)
{
    start();
    work(60);
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, SIG_DFL);
    work(30);
    return true;
}

static bool blocks_everything(void)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    start();
    work(60);
    return true;
}

static bool sleeps(void)
{
    bool undisturbed = true;

    start();
    for (int i = 0; i < 60; i++) {
        errno = EDOM;
        work(1);
        undisturbed &= errno == EDOM && usleep(300) == 0;
    }
    return undisturbed;
}

/* A pipe of libunwind's would have taken the lowest numbers, and then be confused with these files. */
static bool reuses_descriptors(void)
{
    int lowest = dup(0), files[8];
    struct stat file;

    close(lowest);
    start();
    work(30);

    bool untouched = dup(0) == lowest;

    closefrom(3);
    for (int i = 0; i < 8; i++)
        files[i] = memfd_create("host", 0);
    work(30);
    for (int i = 0; i < 8; i++)
        untouched &= fstat(files[i], &file) == 0 && S_ISREG(file.st_mode) && !file.st_size;
    return untouched && waitpid(-1, NULL, WNOHANG | __WALL) < 0;
}

static void *work_briefly(void *unused)
{
    work(1);
    return unused;
}

static bool ends_threads(void)
{
    pthread_t thread;

    start();
    for (int i = 0; i < 200; i++) {
        pthread_create(&thread, NULL, work_briefly, NULL);
        pthread_join(thread, NULL);
    }

    FILE *timers = fopen("/proc/self/timers", "r");
    char line[100];
    int count = 0;

    while (timers && fgets(line, sizeof line, timers))
        count += strncmp(line, "ID:", 3) == 0;
    return timers && fclose(timers) == 0 && count == 1;
}

static bool forks(void)
{
    int status;

    start();
    work(10);
    if (fork() == 0) {
        work(60);
        return true;
    }
    _exit(wait(&status) < 0 || status);
}

static bool shuts_down(void)
{
    start();
    work(60);
    iprof_shutdown();
    signal(SIGURG, receive);
    work(30);
    return !received;
}

static bool execs(void)
{
    start();
    work(60);
    unsetenv("IPROF");
    execl("/proc/self/exe", "manners_host", "after_exec", NULL);
    return false;
}

static bool after_exec(void)
{
    signal(SIGURG, receive);
    start();
    work(30);
    return !received;
}

int main(int argc, char **argv)
{
#define SCENARIO(name) {#name, name}
    static const struct {
        const char *name;
        bool (*run)(void);
    } scenarios[] = {SCENARIO(no_handlers),     SCENARIO(own_profiler),
                     SCENARIO(uses_signal),     SCENARIO(takes_signal_later),
                     SCENARIO(resets_handlers), SCENARIO(blocks_everything),
                     SCENARIO(sleeps),          SCENARIO(reuses_descriptors),
                     SCENARIO(ends_threads),    SCENARIO(forks),
                     SCENARIO(shuts_down),      SCENARIO(execs),
                     SCENARIO(after_exec)};

    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            return !scenarios[i].run();
    return 2;
}
