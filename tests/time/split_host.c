/*
 * split_host jit|interpreter THREADS ROUNDS MILLISECONDS
 *
 * Spends each round in two blocks and two helpers, and prints what each took by the threads' own clocks.
 */
#include "tests/time/generated.h"

#include <iprof/sampling.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum part {
    FIRST_BLOCK,
    SECOND_BLOCK,
    RARE_HELPER,
    FREQUENT_HELPER,
    PARTS
};

enum {
    COPIED_BYTES = 1 << 20,
    MOST_THREADS = 16
};

static void copy(void), add(void);

static struct {
    const char *name;
    uint64_t percent, count;
    void (*helper)(void);
    iprof_block_id block;
    generated *code;
    _Atomic uint64_t spent_ns;
} parts[PARTS] = {
    {"first", 40, .count = 300000},
    {"second", 10, .count = 300000},
    {"rare", 30, 1, .helper = copy},
    {"frequent", 20, 100, .helper = add},
};

static bool interpreting;
static uint64_t rounds, round_ns;
static __thread char *buffer;
static __thread uint64_t deadline_ns;

/* All of its time is in libc. */
static void copy(void)
{
    while (is_before(deadline_ns))
        for (int i = 0; i < 4; i++)
            memmove(buffer + 64 * i, buffer + COPIED_BYTES, COPIED_BYTES);
}

static void add(void)
{
    spin(3000);
}

__attribute__((noinline)) static void interpret(enum part part)
{
    iprof_block_enter(parts[part].block);
    if (!parts[part].helper)
        spin(parts[part].count);
    for (uint64_t i = 0; parts[part].helper && i < parts[part].count; i++)
        parts[part].helper();
}

static void *work(void *unused)
{
    buffer = calloc(2, COPIED_BYTES);
    iprof_thread_attach();
    for (uint64_t step = 0; step < rounds * PARTS; step++) {
        enum part part = (enum part)(step % PARTS);
        uint64_t started = thread_ns();

        deadline_ns = started + round_ns * parts[part].percent / 100;
        do {
            if (interpreting)
                interpret(part);
            else
                parts[part].code(parts[part].count, parts[part].helper);
        } while (is_before(deadline_ns));
        parts[part].spent_ns += thread_ns() - started;
    }
    free(buffer);
    return unused;
}

static void compile(void)
{
    iprof_method_id method = iprof_method_register("split");
    uint8_t *code = map_code(4096);

    for (int i = 0; i < PARTS; i++, code += 64) {
        size_t size = parts[i].helper ? sizeof calling_code : sizeof spinning_code;

        parts[i].block = iprof_block_register(method, 1);
        parts[i].code = (generated *)memcpy(code, parts[i].helper ? calling_code : spinning_code, size);
        if (!interpreting)
            iprof_code_place(parts[i].block, code, size);
        if (parts[i].helper)
            iprof_helper_set_address(iprof_helper_register(parts[i].name), (const void *)parts[i].helper);
    }
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    unsigned long count = argc == 5 ? strtoul(argv[2], NULL, 10) : 0;

    if (!count || count > MOST_THREADS)
        return 2;
    interpreting = strcmp(argv[1], "interpreter") == 0;
    rounds = strtoull(argv[3], NULL, 10);
    round_ns = strtoull(argv[4], NULL, 10) * 1000000;
    compile();
    for (unsigned long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (unsigned long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < PARTS; i++)
        printf("%s %" PRIu64 "\n", parts[i].name, (uint64_t)parts[i].spent_ns);
    printf("process %" PRIu64 "\n", clock_ns(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
