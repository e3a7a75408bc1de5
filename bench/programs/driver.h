/*
 * main() for each program:  NAME THREADS ROUNDS PASSES AT_ONCE
 *
 * In a pass, every thread does the same rounds of work. Prints the shortest pass in seconds, a checksum, and
 * the CPU seconds used before main(), which under a JIT are its compile time.
 * With AT_ONCE = 1 the threads take turns: the same code runs, but no two of them can race for a counter.
 */
#ifndef BENCH_PROGRAMS_DRIVER_H
#define BENCH_PROGRAMS_DRIVER_H

#include "bench/timing.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_THREADS 64
#define MOST_PASSES 64

/* Each program defines these. A round takes a millisecond or two, and returns a digest of its result. */
static void prepare(void);
static uint64_t run_round(void);

static int rounds, passes;
static pthread_barrier_t barrier;
static sem_t turns;

struct worker {
    pthread_t thread;
    uint64_t checksum;
    double started[MOST_PASSES], ended[MOST_PASSES];
};

static void *work(void *argument)
{
    struct worker *worker = (struct worker *)argument;

    for (int pass = 0; pass < passes; pass++) {
        pthread_barrier_wait(&barrier);
        worker->started[pass] = seconds_now();
        sem_wait(&turns);
        for (int round = 0; round < rounds; round++)
            worker->checksum = run_round();
        sem_post(&turns);
        worker->ended[pass] = seconds_now();
    }
    return NULL;
}

/* Without a branch that depends on the clock, so that every run executes the same blocks. */
static double shortest_pass(const struct worker *workers, int threads)
{
    double shortest = 1e9;

    for (int pass = 0; pass < passes; pass++) {
        double started = 1e18, ended = 0;

        for (int i = 0; i < threads; i++) {
            started = __builtin_fmin(started, workers[i].started[pass]);
            ended = __builtin_fmax(ended, workers[i].ended[pass]);
        }
        shortest = __builtin_fmin(shortest, ended - started);
    }
    return shortest;
}

/* Left to the scheduler, threads as short-lived as these often share a core. */
static int start_worker(struct worker *worker)
{
    static size_t next_cpu;
    cpu_set_t allowed, chosen;
    pthread_attr_t attributes;

    sched_getaffinity(0, sizeof allowed, &allowed);
    while (!CPU_ISSET(next_cpu % CPU_SETSIZE, &allowed))
        next_cpu++;
    CPU_ZERO(&chosen);
    CPU_SET(next_cpu % CPU_SETSIZE, &chosen);
    next_cpu++;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof chosen, &chosen);

    int error = pthread_create(&worker->thread, &attributes, work, worker);

    pthread_attr_destroy(&attributes);
    return error;
}

int main(int argc, char **argv)
{
    static struct worker workers[MOST_THREADS];
    double start_up = (double)clock() / CLOCKS_PER_SEC;
    int threads = argc == 5 ? atoi(argv[1]) : 0;

    if (threads < 1 || threads > MOST_THREADS || (passes = atoi(argv[3])) > MOST_PASSES) {
        fprintf(stderr, "usage: %s THREADS ROUNDS PASSES AT_ONCE\n", argv[0]);
        return 2;
    }
    rounds = atoi(argv[2]);
    sem_init(&turns, 0, (unsigned)atoi(argv[4]));
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    prepare();
    for (int i = 0; i < threads; i++)
        if (start_worker(&workers[i]))
            return 1;
    for (int i = 0; i < threads; i++)
        pthread_join(workers[i].thread, NULL);
    printf("%.7f %016llx %.4f\n", shortest_pass(workers, threads),
           (unsigned long long)workers[threads - 1].checksum, start_up);
    return 0;
}

#endif
