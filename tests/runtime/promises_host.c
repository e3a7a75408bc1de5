/*
 * Treats the library as a production VM might, in the way that its argument names. Method "work" has one
 * block. The status is 0 if the library kept its promise. If it hangs, an alarm ends the process.
 */
#include <errno.h>
#include <iprof/calls_inline.h>
#include <iprof/context.h>
#include <iprof/control.h>
#include <iprof/inline.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    HANG_SECONDS = 100,
    ALLOCATED = 90,
    BROKEN = 91
};

static iprof_method_id method, doomed;
static iprof_block_id block;
static iprof_context *fiber;
static sem_t arrived;

static void require(bool condition)
{
    if (!condition)
        _exit(BROKEN);
}

static pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    require(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

static void *finish(pthread_t thread)
{
    void *result;

    pthread_join(thread, &result);
    return result;
}

static void describe(void)
{
    method = iprof_method_register("work");
    block = iprof_block_register(method, 1);
    doomed = iprof_method_register("doomed");
    fiber = iprof_context_new("fiber");
}

/* Everything that may not wait or allocate. It counts two runs. */
static void *call_hooks(void *unused)
{
    errno = EDOM;
    iprof_method_enter(method, 2000);
    iprof_block_enter(block);
    iprof_call_indirect(block, doomed);
    iprof_context_switch(fiber);
    iprof_method_enter_inline(method, 1000);
    iprof_block_enter_inline(block);
    iprof_context_switch(NULL);
    iprof_method_leave(2000);
    iprof_method_retire(doomed);
    require(iprof_counter_read(block) == (iprof_enabled() ? 2 : 0) && errno == EDOM);
    return unused;
}

/* ---- An allocator that is locked ---- */

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void __libc_free(void *memory);

static __thread bool allocator_locked;

static void enter_allocator(void)
{
    if (allocator_locked)
        _exit(ALLOCATED);
}

EXPORTED void *malloc(size_t size)
{
    return enter_allocator(), __libc_malloc(size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return enter_allocator(), __libc_calloc(count, size);
}

EXPORTED void *realloc(void *memory, size_t size)
{
    return enter_allocator(), __libc_realloc(memory, size);
}

EXPORTED void free(void *memory)
{
    enter_allocator(), __libc_free(memory);
}

static void call_hooks_in_handler(int signal)
{
    (void)signal;
    call_hooks(NULL);
}

static void *interrupt_allocator(void *unused)
{
    allocator_locked = true;
    raise(SIGUSR1);
    allocator_locked = false;
    return unused;
}

static void first_hook_in_handler(void)
{
    describe();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = call_hooks_in_handler}, NULL);
    finish(start(interrupt_allocator, NULL));
}

/* The child registers and counts one run. */
static void fork_and_wait(void)
{
    int status;

    if (fork() == 0) {
        allocator_locked = false;
        iprof_block_enter(iprof_block_register(iprof_method_register("work"), 1));
        exit(0);
    }
    require(wait(&status) > 0 && status == 0);
}

static void fork_with_allocator_locked(void)
{
    iprof_region *region;

    describe();
    iprof_zero();
    iprof_region_begin(&region);
    iprof_block_enter(block);
    allocator_locked = true;
    fork_and_wait();
    allocator_locked = false;
}

/* ---- A thread that is stopped inside the library ---- */

static void stay_stopped(int signal)
{
    (void)signal;
    sem_post(&arrived);
    for (;;)
        pause();
}

/* Reading the opcodes faults while the thread has the registry's lock. */
static void *register_and_stop(void *unreadable)
{
    iprof_block_set_opcodes(block, unreadable, 1);
    return NULL;
}

static void go_on_past_stopped_thread(void)
{
    describe();
    signal(SIGSEGV, stay_stopped);
    start(register_and_stop, mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    sem_wait(&arrived);
    finish(start(call_hooks, NULL));
    fork_and_wait();
}

/* ---- Cancellation ---- */

static void *call_everything_while_cancelled(void *finished)
{
    iprof_snapshot *snapshot;
    iprof_region *region;

    pthread_cancel(pthread_self());
    describe();
    iprof_zero();
    iprof_region_begin(&region);
    call_hooks(NULL);
    iprof_region_end(region, &snapshot);
    iprof_snapshot_free(snapshot);
    iprof_snapshot_take(&snapshot);
    iprof_snapshot_free(snapshot);
    iprof_pause();
    iprof_resume();
    iprof_dump("cancelled");
    iprof_context_free(fiber);
    iprof_shutdown();
    *(bool *)finished = true;
    pthread_testcancel();
    return NULL;
}

static void cancel_thread(void)
{
    bool finished = false;

    require(finish(start(call_everything_while_cancelled, &finished)) == PTHREAD_CANCELED && finished);
}

/* ---- A fork handler of the host's, whose lock is held around registrations ---- */

static pthread_mutex_t compiler = PTHREAD_MUTEX_INITIALIZER;

static void lock_compiler(void)
{
    sem_post(&arrived);
    pthread_mutex_lock(&compiler);
}

static void unlock_compiler(void)
{
    pthread_mutex_unlock(&compiler);
}

/* This runs before any library's constructor, so the library's handler precedes ours at a fork. */
static void add_fork_handlers_early(int argc, char **argv, char **environment)
{
    (void)environment;
    if (argc > 1 && strcmp(argv[1], "fork-handler") == 0)
        pthread_atfork(lock_compiler, unlock_compiler, unlock_compiler);
}

__attribute__((used,
               section(".preinit_array"))) static void (*const early)(int, char **,
                                                                      char **) = add_fork_handlers_early;

static void *fork_on_thread(void *unused)
{
    fork_and_wait();
    return unused;
}

static void register_during_fork(void)
{
    describe();
    pthread_mutex_lock(&compiler);

    pthread_t forker = start(fork_on_thread, NULL);

    sem_wait(&arrived);
    iprof_block_enter(iprof_block_register(iprof_method_register("work"), 1));
    unlock_compiler();
    finish(forker);
}

/* ---- Address space ---- */

static void *count_and_stay(void *unused)
{
    iprof_block_enter(block);
    stay_stopped(0);
    return unused;
}

/* As much as a kernel with 39-bit addresses gives. */
static void leave_512_gib(void)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    const size_t left = (size_t)512 << 30;
    void *spared = mmap(NULL, left, PROT_NONE, flags, -1, 0);

    for (size_t size = left << 7; size >= left >> 9; size /= 2)
        while (mmap(NULL, size, PROT_NONE, flags, -1, 0) != MAP_FAILED)
            continue;
    munmap(spared, left);
}

static void start_threads_in_small_address_space(void)
{
    leave_512_gib();
    describe();
    for (int i = 0; i < 5000; i++) {
        start(count_and_stay, NULL);
        sem_wait(&arrived);
    }
}

/* ---- Off ---- */

static size_t read_mappings(char *text, size_t size)
{
    FILE *maps = fopen("/proc/self/maps", "r");

    size = fread(text, 1, size, maps);
    fclose(maps);
    return size;
}

static void leave_no_trace(void)
{
    static char before[1 << 16], after[sizeof before];

    read_mappings(before, sizeof before);
    allocator_locked = true;
    describe();
    call_hooks(NULL);
    iprof_dump("off");
    iprof_shutdown();
    allocator_locked = false;
    read_mappings(after, sizeof after);
    require(strcmp(before, after) == 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"handler", first_hook_in_handler},
                {"locked-fork", fork_with_allocator_locked},
                {"stopped", go_on_past_stopped_thread},
                {"cancel", cancel_thread},
                {"fork-handler", register_during_fork},
                {"address-space", start_threads_in_small_address_space},
                {"off", leave_no_trace}};

    alarm(HANG_SECONDS);
    sem_init(&arrived, 0, 0);
    for (size_t i = 0; argc == 2 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            return ways[i].run(), 0;
    return BROKEN;
}
