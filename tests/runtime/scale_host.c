/* Pushes the limits. Each mode prints how many MiB the process and its store grew by. */
#include <iprof/calls.h>
#include <iprof/control.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TOUCHED = 100,
    STORE_FD = 250
};

static iprof_block_id first_block;
static uint32_t block_count;
static pthread_barrier_t counted, released;

/* The store's pages, whether mapped or not, and the process's private ones. */
static long memory_kib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    struct stat store = {0};
    char line[200];
    long kib = 0;

    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "RssAnon:", 8) == 0)
            kib = strtol(line + 8, NULL, 10);
    if (status)
        fclose(status);
    if (iprof_enabled() && fstat(STORE_FD, &store) != 0)
        exit(99);
    return kib + store.st_blocks / 2;
}

static void register_blocks(uint32_t count)
{
    iprof_method_id method = 0;

    for (block_count = 0; block_count < count; block_count++) {
        if (block_count % 100 == 0)
            method = iprof_method_register("work");

        iprof_block_id block = iprof_block_register(method, 1);

        first_block = first_block ? first_block : block;
    }
}

static void *touch(void *index)
{
    uint32_t start = (uint32_t)((uintptr_t)index * TOUCHED * 7 % block_count);

    for (uint32_t i = 0; i < TOUCHED; i++)
        iprof_block_enter(first_block + start + i);
    return NULL;
}

static void *touch_and_wait(void *index)
{
    touch(index);
    pthread_barrier_wait(&counted);
    pthread_barrier_wait(&released);
    return NULL;
}

static pthread_t start(void *(*run)(void *), long index)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 10);
    if (pthread_create(&thread, &attributes, run, (void *)index) != 0)
        exit(98);
    return thread;
}

static long live_threads(long count)
{
    iprof_snapshot *snapshot;

    pthread_barrier_init(&counted, NULL, (unsigned)count + 1);
    pthread_barrier_init(&released, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++)
        start(touch_and_wait, i);
    pthread_barrier_wait(&counted);
    iprof_snapshot_take(&snapshot);
    iprof_snapshot_free(snapshot);
    return memory_kib();
}

static long peak_over(long count, void (*step)(long))
{
    long peak = 0;

    for (long i = 0; i < count; i++) {
        step(i);

        long now = i % 256 ? 0 : memory_kib();

        peak = now > peak ? now : peak;
    }
    return peak;
}

static void short_thread(long index)
{
    pthread_join(start(touch, index % 100), NULL);
}

static void recompile(long index)
{
    iprof_method_id method = iprof_method_register("again");

    (void)index;
    for (int i = 0; i < TOUCHED; i++)
        iprof_block_enter(iprof_block_register(method, 1));
    iprof_method_retire(method);
}

/* A caller and its callee are both compiled anew each time. */
static void recompile_with_calls(long index)
{
    iprof_method_id caller = iprof_method_register("caller"), callee = iprof_method_register("callee");
    iprof_block_id site = iprof_block_register(caller, 1);

    (void)index;
    iprof_method_enter(caller, 2);
    iprof_block_enter(site);
    iprof_call_indirect(site, callee);
    iprof_method_enter(callee, 1);
    iprof_block_enter(iprof_block_register(callee, 1));
    iprof_method_leave(2);
    iprof_method_retire(caller);
    iprof_method_retire(callee);
}

/* scale_host MODE BLOCKS COUNT */
int main(int argc, char **argv)
{
    if (argc != 4)
        return 97;
    register_blocks((uint32_t)strtoul(argv[2], NULL, 10));

    long count = strtol(argv[3], NULL, 10), before = memory_kib(), after = before;

    if (strcmp(argv[1], "live") == 0)
        after = live_threads(count);
    else if (strcmp(argv[1], "short") == 0)
        after = peak_over(count, short_thread);
    else if (strcmp(argv[1], "recompile") == 0)
        after = peak_over(count, recompile);
    else if (strcmp(argv[1], "calls") == 0)
        after = peak_over(count, recompile_with_calls);
    else if (strcmp(argv[1], "locked") == 0) /* It fails without the privilege, and then locks nothing. */
        after = (touch(NULL), mlockall(MCL_CURRENT | MCL_FUTURE), peak_over(count, short_thread));
    else if (strcmp(argv[1], "last") == 0)
        printf("%u\n", iprof_block_register(iprof_method_register("last"), 1)), fflush(stdout), _exit(0);
    printf("%ld\n", (after - before) / 1024);
    return 0;
}
