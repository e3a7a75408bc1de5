/* The oracle's counter. Each process prints its own part. */
#include <pthread.h>
#include <stdio.h>

static _Atomic unsigned long ticks;

void tick(unsigned long instructions)
{
    ticks += instructions;
}

static void forget(void)
{
    ticks = 0;
}

__attribute__((constructor(101))) static void begin(void)
{
    pthread_atfork(NULL, NULL, forget);
}

__attribute__((destructor(101))) static void end(void)
{
    fprintf(stderr, "ticks %lu\n", ticks);
}
