/* Calls that do not return, or return twice, from several frames down; and edges that cannot be split. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum way {
    RETURN,
    JUMP,
    END_THREAD,
    FORK,
    EXIT
};

static jmp_buf landing;
static volatile int sink, child = 1;

__attribute__((noinline)) static void descend(int depth, enum way way)
{
    if (depth)
        descend(depth - 1, way);
    else if (way == JUMP)
        longjmp(landing, 1);
    else if (way == END_THREAD)
        pthread_exit(NULL);
    else if (way == FORK)
        child = fork();
    else if (way == EXIT)
        exit(7);
    sink += getppid();
}

static void *worker(void *unused)
{
    descend(2, END_THREAD);
    puts("never");
    return unused;
}

__attribute__((noinline)) static int interpret(const char *code)
{
    static void *const handlers[] = {&&add, &&twice, &&stop};
    int value = 0;

    goto *handlers[*code++ - '0'];
add:
    value += sink & 1;
    goto *handlers[*code++ - '0'];
twice:
    sink = value *= 2;
    goto *handlers[*code++ - '0'];
stop:
    return value;
}

static int compare(const void *a, const void *b)
{
    if (*(const int *)a == 3)
        longjmp(landing, 1);
    return *(const int *)a - *(const int *)b;
}

static void farewell(void)
{
    if (child)
        puts("farewell");
}

int main(void)
{
    static int numbers[] = {5, 4, 3, 2, 1};
    pthread_t thread;

    atexit(farewell);
    for (volatile int i = 0; i < 10; i++)
        if (!setjmp(landing))
            descend(3, i % 2 ? JUMP : RETURN);
    if (!setjmp(landing))
        qsort(numbers, 5, sizeof *numbers, compare);
    for (int i = 0; i < 3; i++) {
        pthread_create(&thread, NULL, worker, NULL);
        pthread_join(thread, NULL);
    }
    sink = interpret("001011002");
    descend(1, FORK);
    wait(NULL);
    descend(4, EXIT);
    puts("never");
}
