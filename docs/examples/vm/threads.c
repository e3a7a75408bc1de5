/* Each of the program's threads is a POSIX thread. A trap ends the thread that it happens in. */
#include "vm.h"

#include <iprof/calls.h>

#include <inttypes.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_THREADS 1000
#define STACK_BYTES (64 << 20) /* Room for MAX_DEPTH frames of MAX_SLOTS. */

struct thread {
    const struct function *function;
    value argument, result;
    pthread_t handle;
    struct thread *sibling;
};

static _Thread_local struct thread *children;
static _Thread_local jmp_buf on_trap;
static atomic_int thread_count;
static atomic_bool trapped;

/* Naming the thread also attaches it, which emitted code needs. */
static void introduce(const struct thread *thread)
{
    char name[100];

    snprintf(name, sizeof name, thread->function->parameters ? "%s(%" PRIu64 ")" : "%s",
             thread->function->name, thread->argument);
    iprof_thread_set_name(name);
}

static void *run(void *data)
{
    struct thread *thread = data;

    introduce(thread);
    if (setjmp(on_trap))
        iprof_method_leave(MAX_DEPTH); /* The outermost activation is over, and so are all below it. */
    else
        thread->result = run_function(thread->function, &thread->argument, MAX_DEPTH);
    thread_wait(NULL);
    return NULL;
}

value thread_spawn(const value *function_and_argument)
{
    struct thread *thread = checked(malloc(sizeof *thread));
    pthread_attr_t attributes;

    *thread = (struct thread){&program.functions[function_and_argument[0]], function_and_argument[1],
                              .sibling = children};
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (thread_count++ >= MAX_THREADS || pthread_create(&thread->handle, &attributes, run, thread) != 0)
        fail(0, "too many threads at once");
    pthread_attr_destroy(&attributes);
    children = thread;
    return 0;
}

value thread_wait(const value *unused)
{
    value sum = 0;

    (void)unused;
    for (struct thread *child; (child = children); free(child)) {
        pthread_join(child->handle, NULL);
        thread_count--;
        sum += child->result;
        children = child->sibling;
    }
    return sum;
}

void thread_trap(const struct instruction *trap)
{
    fprintf(stderr, "%s:%u: %s\n", program.path, trap->line, trap_reason((enum op)trap->constant));
    trapped = true;
    longjmp(on_trap, 1);
}

bool any_thread_trapped(void)
{
    return trapped;
}
