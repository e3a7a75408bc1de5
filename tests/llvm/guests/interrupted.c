/* A timer's handler runs the very function that it interrupts, on threads that no pthread_create made. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <threads.h>

static _Atomic long interruptions, calls;
static thread_local volatile long own_calls;

__attribute__((noinline)) static void counted(void)
{
    __asm__ volatile("");
}

__attribute__((noinline)) static void relay(void)
{
    counted();
    __asm__ volatile("");
}

static void on_timer(int number)
{
    (void)number;
    relay();
    interruptions++;
}

static int work(void *unused)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_UNBLOCK, &all, NULL);
    for (; interruptions < 1000; own_calls++)
        relay();
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    calls += own_calls;
    return unused != NULL;
}

int main(void)
{
    sigset_t all;
    thrd_t threads[2];

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    signal(SIGALRM, on_timer);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    for (int i = 0; i < 2; i++)
        thrd_create(&threads[i], work, NULL);
    for (int i = 0; i < 2; i++)
        thrd_join(threads[i], NULL);
    signal(SIGALRM, SIG_IGN); /* Or exit() would seem to be called from its handler. */
    printf("%ld\n", calls + interruptions);
    return 0;
}
