/*
 * An interpreter that calls, returns, jumps and throws as a scenario says. It keeps its own account, by
 * charging each instruction to every method that is active, and prints that for the profile to be held to.
 */
#include "tests/support/random.h"

#include <iprof/calls_inline.h>
#include <iprof/context.h>
#include <iprof/control.h>

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    METHODS = 9,
    FIBERS = 3,
    MILLION = 1000000,
    FRAME_BYTES = 48
};

struct fiber {
    iprof_context *context;
    uint8_t stack[MILLION + 16];
    uint32_t depth, active[METHODS];
};

static struct method {
    iprof_method_id id;
    iprof_block_id block;
    iprof_exit_id exit; /* After one instruction. */
} methods[METHODS];

static struct {
    uint64_t self[METHODS], inclusive[METHODS], calls[METHODS][METHODS];
} account;

static struct fiber fibers[FIBERS], *fiber = fibers;
static uint64_t seed;

static uint32_t size_of(uint32_t method)
{
    return 2 + 3 * method;
}

static void compile(uint32_t index)
{
    struct method *method = &methods[index];

    method->id = iprof_method_register((char[]){(char)('a' + index), 0});
    method->block = iprof_block_register(method->id, size_of(index));
    method->exit = iprof_exit_register(method->block, 1);
}

static uintptr_t frame(void)
{
    return 0x7ff000000000 - (uintptr_t)fiber->depth * FRAME_BYTES;
}

static uint32_t top(void)
{
    return fiber->stack[fiber->depth - 1];
}

static void run_block(uint32_t method, bool leave_early)
{
    uint32_t executed = leave_early ? 1 : size_of(method);

    iprof_block_enter(methods[method].block);
    if (leave_early)
        iprof_exit_take(methods[method].exit);
    account.self[method] += executed;
    for (uint32_t i = 0; i < METHODS; i++)
        account.inclusive[i] += fiber->active[i] || i == method ? executed : 0;
}

static void call(uint32_t method)
{
    if (fiber->depth) {
        account.calls[top()][method]++;
        if (method || !iprof_calls_enabled()) /* Calls to the first are left for the stacks to count. */
            iprof_call_indirect(methods[top()].block, methods[method].id);
    }
    fiber->stack[fiber->depth++] = (uint8_t)method;
    fiber->active[method]++;
    if (method % 2)
        iprof_method_enter_inline(methods[method].id, frame());
    else
        iprof_method_enter(methods[method].id, frame());
    run_block(method, false);
}

static void drop(uint32_t count)
{
    for (; count--; fiber->depth--)
        fiber->active[top()]--;
}

static void leave(void)
{
    if (top() % 3)
        iprof_method_leave_inline(frame());
    else
        iprof_method_leave(frame());
    drop(1);
    if (fiber->depth)
        run_block(top(), false);
}

/* Neither says that the activations which it ends are over. */
static void tail_call(uint32_t method)
{
    drop(1);
    call(method);
}

static void throw_across(uint32_t count)
{
    run_block(top(), true);
    drop(count);
    iprof_method_resume(frame());
    run_block(top(), false);
}

static void leave_all(void)
{
    while (fiber->depth)
        leave();
}

static void wander(uint32_t steps, uint32_t deepest)
{
    while (steps--) {
        uint32_t choice = random_below(&seed, 100), method = random_below(&seed, METHODS);

        if (!fiber->depth || (choice < 55 && fiber->depth < deepest))
            call(method);
        else if (choice < 90)
            leave();
        else if (choice < 98)
            tail_call(method);
        else
            throw_across(random_below(&seed, fiber->depth < 20 ? fiber->depth : 20));
    }
}

static long resident_kib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long kib = 0;

    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmRSS:", 6) == 0)
            kib = strtol(line + 6, NULL, 10);
    fclose(status);
    return kib;
}

/* Through a cycle of `period` methods, or at random if that is 0. */
static void descend(uint32_t period)
{
    call(METHODS - 1);
    memset(fiber->stack + 1, 1, MILLION);

    long before = resident_kib();

    for (uint32_t i = 0; i < MILLION; i++)
        call(period ? i % period : random_below(&seed, METHODS));
    printf("growth %ld\n", resident_kib() - before);
    throw_across(MILLION / 3);
    wander(3000, MILLION);
    leave_all();
}

static void *resume_fiber(void *next)
{
    fiber = next;
    iprof_context_switch(fiber->context);
    wander(300, 30);
    iprof_context_switch(NULL);
    return NULL;
}

static void migrate(void)
{
    pthread_t thread;

    for (int i = 0; i < FIBERS; i++)
        fibers[i].context = iprof_context_new("fiber");
    for (int turn = 0; turn < 60; turn++) {
        struct fiber *next = &fibers[random_below(&seed, FIBERS)];

        pthread_create(&thread, NULL, resume_fiber, next);
        pthread_join(thread, NULL);
        if (turn % 10 == 9) { /* Abandoned in mid-call; the next gets its shard. */
            iprof_context_free(next->context);
            *next = (struct fiber){.context = iprof_context_new("fiber")};
        }
    }
}

/* Enough is retired for the log to be compacted several times, with ids reused. */
static void recompile(void)
{
    static char padding[100000];

    memset(padding, 'x', sizeof padding - 1);
    for (int round = 0; round < 150; round++) {
        wander(100, 4);
        for (uint32_t i = 0; i < METHODS; i++) {
            if (!fiber->active[i] && random_below(&seed, 4) == 0) {
                iprof_method_set_tags(methods[i].id, padding);
                iprof_method_retire(methods[i].id);
                compile(i);
            }
        }
    }
}

static void start_afresh(void)
{
    memset(&account, 0, sizeof account);
    wander(2000, 40);
}

static void continue_in_child(void)
{
    int status;

    wander(2000, 40);
    if (fork() != 0)
        _exit(wait(&status) < 0 || status);
    printf("child %d\n", getpid());
    start_afresh();
}

static struct method handler_method;
static volatile sig_atomic_t interruptions;

static void interrupt(int number)
{
    (void)number;
    iprof_method_enter(handler_method.id, 1);
    iprof_block_enter(handler_method.block);
    iprof_call_indirect(handler_method.block, methods[1 + interruptions++ % (METHODS - 1)].id);
    iprof_method_leave(1);
}

static void wander_interrupted(void)
{
    handler_method.id = iprof_method_register("handler");
    handler_method.block = iprof_block_register(handler_method.id, 0);
    iprof_thread_attach();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    while (interruptions < 1500)
        wander(1000, 4);
    signal(SIGALRM, SIG_IGN);
    printf("interruptions %d\n", (int)interruptions);
}

static void play(const char *scenario)
{
    if (strcmp(scenario, "deep") == 0) {
        descend((uint32_t)seed);
    } else if (strcmp(scenario, "fibers") == 0) {
        migrate();
    } else if (strcmp(scenario, "recompile") == 0) {
        recompile();
    } else if (strcmp(scenario, "fork") == 0) {
        continue_in_child();
    } else if (strcmp(scenario, "signals") == 0) {
        wander_interrupted();
    } else if (strcmp(scenario, "zero") == 0) {
        wander(2000, 40);
        iprof_zero();
        start_afresh();
    } else if (strcmp(scenario, "outside") == 0) {
        run_block(3, false);
        wander(500, 6);
        leave_all();
        run_block(5, true);
    } else {
        wander(20000, 1500);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    seed = strtoull(argv[2], NULL, 10);
    for (uint32_t i = 0; i < METHODS; i++)
        compile(i);
    play(argv[1]);
    for (int i = 0; i < METHODS; i++) {
        printf("method %c %" PRIu64 " %" PRIu64 "\n", 'a' + i, account.self[i], account.inclusive[i]);
        for (int j = 0; j < METHODS; j++)
            if (account.calls[i][j])
                printf("call %c %c %" PRIu64 "\n", 'a' + i, 'a' + j, account.calls[i][j]);
    }
    fflush(stdout);
    if (strcmp(argv[1], "killed") == 0)
        raise(SIGKILL);
    return 0;
}
