/* A large, long-lived VM: scale_bench JOB COUNT. Each job prints its figures on one line. */
#include "bench/timing.h"

#include <iprof/calls.h>
#include <iprof/control.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BLOCKS_PER_METHOD = 10,
    LIVE_METHODS = 100000,
    THREADS = 64,
    FORKS = 201,
    STORE_FD = 250
};

static iprof_block_id first_block, last_block;
static pthread_barrier_t all_counted;
static atomic_bool done;

/* ---- Measuring ---- */

static double cpu_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void keep_highest(double *highest, double value)
{
    *highest = value > *highest ? value : *highest;
}

#define TIMED(worst, statement)                           \
    do {                                                  \
        double started = (worst) ? cpu_seconds() : 0;     \
        statement;                                        \
        if (worst)                                        \
            keep_highest(worst, cpu_seconds() - started); \
    } while (0)

static double status_mb(const char *field)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[200];
    double kib = 0;

    while (fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0)
            kib = strtod(line + strlen(field), NULL);
    fclose(status);
    return kib * 1024 / 1e6;
}

/* The process's private memory, and the whole store, mapped or not. */
static double memory_mb(void)
{
    struct stat store = {0};

    fstat(STORE_FD, &store);
    return status_mb("RssAnon:") + (double)store.st_blocks * 512 / 1e6;
}

/* ---- The VM ---- */

/* Compiles a method, and runs it once. Each call is timed if `worst` is given. */
static iprof_method_id compile(long number, double *worst)
{
    iprof_method_id method;
    char name[64];

    snprintf(name, sizeof name, "org.example.Generated%ld.apply", number);
    TIMED(worst, method = iprof_method_register(name));
    for (int i = 0; i < BLOCKS_PER_METHOD; i++) {
        TIMED(worst, last_block = iprof_block_register(method, 3));
        iprof_block_enter(last_block);
        first_block = first_block ? first_block : last_block;
    }
    return method;
}

static void compile_live(long methods, double *worst)
{
    for (long i = 0; i < methods; i++)
        compile(-1 - i, worst);
}

static void *run_everything_and_stay(void *unused)
{
    for (iprof_block_id block = first_block; block <= last_block; block++)
        iprof_block_enter(block);
    pthread_barrier_wait(&all_counted);
    pause();
    return unused;
}

static void *run_first_hook(void *worst)
{
    TIMED((double *)worst, iprof_block_enter(first_block));
    return NULL;
}

static void *take_snapshots(void *unused)
{
    while (!done) {
        iprof_snapshot *snapshot;

        iprof_snapshot_take(&snapshot);
        iprof_snapshot_free(snapshot);
    }
    return unused;
}

/* ---- Jobs ---- */

/* The worst register, retire and first hook, in seconds of CPU. */
static void pauses(long with_snapshots)
{
    double worst[3] = {0};
    pthread_t thread, reader;

    iprof_thread_attach();
    compile_live(LIVE_METHODS, &worst[0]);
    pthread_barrier_init(&all_counted, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&thread, NULL, run_everything_and_stay, NULL);
    pthread_barrier_wait(&all_counted);
    if (with_snapshots)
        pthread_create(&reader, NULL, take_snapshots, NULL);
    for (long i = 0; i < 3L * LIVE_METHODS; i++) {
        iprof_method_id method = compile(i % 100, &worst[0]);

        TIMED(&worst[1], iprof_method_retire(method));
        if (i % 1000 == 0 && pthread_create(&thread, NULL, run_first_hook, &worst[2]) == 0)
            pthread_join(thread, NULL);
    }
    done = true;
    if (with_snapshots)
        pthread_join(reader, NULL);
    printf("%.6f %.6f %.6f\n", worst[0], worst[1], worst[2]);
}

/* Seconds, and the most megabytes. The methods' names repeat after `names`. */
static void compile_and_retire(long count, long names)
{
    iprof_method_id previous = 0;
    double started = seconds_now(), peak = 0;

    for (long i = 0; i < count; i++) {
        iprof_method_id method = compile(i % names, NULL);

        if (iprof_calls_enabled()) {
            iprof_method_enter(method, 2);
            iprof_call_indirect(last_block, previous);
            iprof_method_enter(previous, 1);
            iprof_method_leave(2);
        }
        iprof_method_retire(previous);
        previous = method;
        if (i % 1000 == 0)
            keep_highest(&peak, memory_mb());
    }
    printf("%.6f %.1f\n", seconds_now() - started, peak);
}

static void recompile(long count)
{
    compile_and_retire(count, 100);
}

static void distinct(long count)
{
    compile_and_retire(count, count);
}

static int compare_doubles(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* The median seconds that fork() takes in the parent, and until a child that exits at once has gone. */
static void forks(long methods)
{
    double times[2][FORKS];

    compile_live(methods, NULL);
    for (int i = 0; i < FORKS; i++) {
        double started = seconds_now(), cpu = cpu_seconds();

        if (fork() == 0)
            _exit(0);
        times[0][i] = cpu_seconds() - cpu;
        wait(NULL);
        times[1][i] = seconds_now() - started;
        usleep(2000); /* For the keeper to finish with that child. */
    }
    for (int i = 0; i < 2; i++)
        qsort(times[i], FORKS, sizeof(double), compare_doubles);
    printf("%.6f %.6f\n", times[0][FORKS / 2], times[1][FORKS / 2]);
}

static void kill_children_together(long count)
{
    int ends[2];
    char byte;

    compile_live(LIVE_METHODS / 10, NULL);
    if (pipe(ends) != 0)
        exit(1);
    for (long i = 0; i < count; i++)
        if (fork() == 0) {
            iprof_block_enter(first_block);
            close(ends[1]);
            if (read(ends[0], &byte, 1) == 0)
                raise(SIGKILL);
        }
    close(ends[1]);
    while (wait(NULL) > 0)
        continue;
}

/* The seconds that writing the profile takes, and the host's most megabytes before and after. */
static void write_at_exit(long methods)
{
    compile_live(methods, NULL);

    double before = status_mb("VmHWM:"), started = seconds_now();

    iprof_shutdown();
    printf("%.6f %.1f %.1f\n", seconds_now() - started, before, status_mb("VmHWM:"));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long);
    } jobs[] = {{"pauses", pauses}, {"recompile", recompile},         {"distinct", distinct},
                {"forks", forks},   {"kill", kill_children_together}, {"exit", write_at_exit}};

    for (size_t i = 0; argc == 3 && i < sizeof jobs / sizeof *jobs; i++)
        if (strcmp(argv[1], jobs[i].name) == 0)
            jobs[i].run(strtol(argv[2], NULL, 10));
    fflush(stdout);
    _exit(0); /* So that only a keeper would write the profile. */
}
