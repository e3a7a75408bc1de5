/* guest STORY: acts out one of the things that a program may do to a profiler. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

void spin(long times), fall(long times), middle(void), skipped(void), straddle(void), divide(int by);
void borrow(void), lend(void), unclear(void);
int peek(const void *address);

static char **arguments;
static void (*volatile spin_somehow)(long) = spin;

/* forward() and dispatch() each end in a computed jump, so the second gives way to its target. */
static void (*volatile next_hop)(void), (*volatile last_hop)(void);

static void dispatch(void)
{
    last_hop();
}

__attribute__((noinline)) static void forward(void (*target)(void))
{
    next_hop = dispatch;
    last_hop = target;
    next_hop();
}

static void first_target(void)
{
    next_hop = NULL;
}

static void second_target(void)
{
    last_hop = NULL;
}

static void known(void)
{
    forward(first_target);
    forward(second_target);
    middle();
    skipped();
    borrow();
    lend();
    for (int i = 0; i < 10; i++)
        spin(1000);
    for (int i = 0; i < 5; i++)
        spin_somehow(10);
    fall(100);
    for (int i = 0; i < 7; i++)
        getppid();
#if defined(__x86_64__)
    straddle();
#elif defined(__thumb__)
    straddle();
    unclear();
#endif
}

static void *worker(void *barrier)
{
    pthread_barrier_wait(barrier);
    for (int i = 0; i < 1000; i++)
        spin(1000);
    return NULL;
}

/* Twice, so that QEMU reuses the numbers of the vCPUs. */
static void threads(void)
{
    pthread_barrier_t barrier;
    pthread_t pair[2];

    pthread_barrier_init(&barrier, NULL, 2);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 2; i++)
            pthread_create(&pair[i], NULL, worker, &barrier);
        for (int i = 0; i < 2; i++)
            pthread_join(pair[i], NULL);
    }
}

/* QEMU prepares for threads on seeing shared memory, and so not when they start. */
static void shares(void)
{
    spin(1000);
    if (mmap(NULL, 4096, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        abort();
    spin(1000);
    threads();
}

static void forks(void)
{
    spin(1000);
    if (fork() == 0) {
        spin(50);
        _exit(0);
    }
    wait(NULL);
}

static void aborts(void)
{
    spin(1000);
    abort();
}

static void execs(void)
{
    spin(1000);
    execl("/nonexistent", "nonexistent", NULL);
    spin(1000);
    execl("/bin/sh", "sh", "-c", "exit 7", NULL);
}

static void crashes(void)
{
    peek(NULL);
}

static sigjmp_buf escape;

static void leave_by_jump(int signal)
{
    siglongjmp(escape, signal);
}

static void recovers(void)
{
    peek(&escape); /* Translated before there is a handler. */
    signal(SIGSEGV, leave_by_jump);
    for (volatile int i = 0; i < 10; i++)
        if (!sigsetjmp(escape, 1))
            peek(NULL);
}

static char *guarded;

static void unguard(int signal)
{
    (void)signal;
    mprotect(guarded, 4096, PROT_READ); // NOLINT(bugprone-signal-handler): safe on Linux.
}

/* The handler returns, so the load begins again. */
static void repairs(void)
{
    guarded = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, unguard);
    for (int i = 0; i < 10; i++) {
        peek(guarded);
        mprotect(guarded, 4096, PROT_NONE);
    }
}

static void divides(void)
{
#if defined(__x86_64__)
    divide(0);
#endif
}

static atomic_int ticks;

static void tick(int signal)
{
    (void)signal;
    ticks++;
}

/* Prints how often it called spin and how often it was interrupted. */
static void interrupted(void)
{
    long calls = 0;

    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (; ticks < 300; calls += 2) {
        spin(2);
        spin_somehow(2);
    }
    signal(SIGALRM, SIG_IGN);
    printf("%ld %d\n", calls, ticks);
}

/* Writes next to code that it has run, which QEMU learns of by a fault. */
static void compiles(void)
{
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size_t thumb = sizeof(void *) == 4 ? (size_t)spin & 1 : 0;

    for (int i = 0; i < 3; i++) {
        memcpy(page, (char *)spin - thumb, 16);
        __builtin___clear_cache(page, page + 16);
        ((void (*)(long))(page + thumb))(100);
    }
}

static void patches(void)
{
    static const char code[] = "\x90\x88\x47\x20\x90\x90\xc3"; /* nop; mov %al, 32(%rdi); nop; nop; ret */
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memcpy(page, code, sizeof code);
    for (int i = 0; i < 10; i++)
        ((void (*)(char *))page)(page);
}

/* Each library named takes the place of the one before. */
static void loads(void)
{
#ifndef STATIC
    for (long i = 0; arguments[i]; i++) {
        void *library = dlopen(arguments[i], RTLD_NOW);

        ((void (*)(long))dlsym(library, "spin"))(100 * (i + 1));
        dlclose(library);
    }
#endif
}

static void echoes(void)
{
    for (int i = -2; arguments[i]; i++)
        printf("<%s>", arguments[i]);
    exit(3);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*act)(void);
    } stories[] = {{"known", known},       {"shares", shares},
                   {"threads", threads},   {"forks", forks},
                   {"aborts", aborts},     {"execs", execs},
                   {"crashes", crashes},   {"recovers", recovers},
                   {"divides", divides},   {"interrupted", interrupted},
                   {"compiles", compiles}, {"loads", loads},
                   {"echoes", echoes},     {"repairs", repairs},
                   {"patches", patches}};

    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof stories / sizeof *stories; i++)
        if (strcmp(argv[1], stories[i].name) == 0)
            return stories[i].act(), 0;
    return 1;
}
