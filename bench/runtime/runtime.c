/* One job for each thing that the runtime adds to a host. bench/runtime/run times them on and off. */
#include "bench/timing.h"

#include <iprof/context.h>
#include <iprof/control.h>
#include <iprof/inline.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BLOCKS = 10000,
    HOT_BLOCKS = 1000,
    SLICES = 400
};

static iprof_block_id blocks[BLOCKS];
static atomic_bool done;

static void *nothing(void *unused)
{
    iprof_block_enter(blocks[0]);
    return unused;
}

static void count_for_a_while(void)
{
    for (int round = 0; round < 2000; round++)
        for (int i = 0; i < HOT_BLOCKS; i++)
            iprof_block_enter_inline(blocks[i]);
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

static long times_blocked(void)
{
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* Prints how often a counting thread had to wait. */
static void count_under_snapshots(void)
{
    pthread_t reader;

    count_for_a_while();
    pthread_create(&reader, NULL, take_snapshots, NULL);

    long before = times_blocked();

    for (int i = 0; i < SLICES / 4; i++)
        count_for_a_while();
    printf("%ld\n", times_blocked() - before);
    done = true;
    pthread_join(reader, NULL);
}

static void one_thread(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, nothing, NULL);
    pthread_join(thread, NULL);
}

static void one_fork(void)
{
    if (fork() == 0)
        _exit(0);
    wait(NULL);
}

static void one_region(void)
{
    iprof_snapshot *snapshot;
    iprof_region *region;

    iprof_region_begin(&region);
    iprof_block_enter(blocks[0]);
    iprof_region_end(region, &snapshot);
    iprof_snapshot_free(snapshot);
}

static void one_context(void)
{
    iprof_context_switch(iprof_context_new("request"));
    iprof_block_enter(blocks[0]);
    iprof_context_free(iprof_context_switch(NULL));
}

static const struct {
    const char *name;
    void (*step)(void);
    int repeats;
} jobs[] = {{"count", count_for_a_while, SLICES},
            {"thread", one_thread, 5000},
            {"fork", one_fork, 300},
            {"region", one_region, 5000},
            {"context", one_context, 5000}};

/* Prints the seconds that one step of the job takes. */
int main(int argc, char **argv)
{
    iprof_method_id method = iprof_method_register("empty");

    if (argc < 2)
        return 0;
    for (int i = 0; i < BLOCKS; i++) {
        char name[32];

        snprintf(name, sizeof name, "method%d", i / 10);
        method = i % 10 ? method : iprof_method_register(name);
        blocks[i] = iprof_block_register(method, 5);
    }
    if (strcmp(argv[1], "snapshots") == 0)
        count_under_snapshots();
    for (size_t job = 0; job < sizeof jobs / sizeof *jobs; job++) {
        if (strcmp(argv[1], jobs[job].name) != 0)
            continue;

        double started = seconds_now();

        for (int i = 0; i < jobs[job].repeats; i++)
            jobs[job].step();
        printf("%.9f\n", (seconds_now() - started) / jobs[job].repeats);
    }
    return 0;
}
