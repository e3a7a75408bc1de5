/* What an optimising JIT pays to describe its code, and to read a counter. Prints seconds for each. */
#include "bench/timing.h"

#include <iprof/control.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCKS_PER_METHOD = 10,
    BLOCK_SIZE = 8,
    THREADS = 8,
    READS = 1000000
};

enum detail {
    BARE,  /* A size. */
    PLAIN, /* What a baseline JIT says: also an offset, a line, opcodes and an exit. */
    FULL   /* Also inlined code, and the exit's reason, position and target. */
};

static iprof_block_id *blocks;
static uint32_t block_count;
static pthread_barrier_t barrier;

static iprof_block_id describe_block(iprof_method_id method, iprof_inline_id inlined, uint32_t number,
                                     enum detail detail)
{
    static iprof_opcode_id opcodes[BLOCK_SIZE];
    iprof_block_id block = iprof_block_register(method, BLOCK_SIZE);

    if (detail == BARE)
        return block;
    for (uint32_t i = 0; !opcodes[BLOCK_SIZE - 1] && i < BLOCK_SIZE; i++)
        opcodes[i] = iprof_opcode_register("add");
    iprof_block_set_offset(block, number * BLOCK_SIZE);
    iprof_block_set_line(block, number + 1);
    iprof_block_set_opcodes(block, opcodes, BLOCK_SIZE);

    iprof_exit_id exit = iprof_exit_register(block, BLOCK_SIZE / 2);

    if (detail == FULL) {
        iprof_block_set_position(block, BLOCK_SIZE / 2, inlined, 7);
        iprof_exit_set_reason(exit, "type guard");
        iprof_exit_set_position(exit, inlined, 7);
        iprof_exit_set_target(exit, IPROF_INTERPRETER);
    }
    return block;
}

static double register_blocks(enum detail detail)
{
    double started = seconds_now();

    for (uint32_t first = 0; first < block_count; first += BLOCKS_PER_METHOD) {
        iprof_method_id method = iprof_method_register("method");
        iprof_inline_id inlined =
            detail == FULL ? iprof_inline_register(method, "inlined", "library.js", 0, 3) : 0;

        for (uint32_t i = 0; i < BLOCKS_PER_METHOD; i++)
            blocks[first + i] = describe_block(method, inlined, i, detail);
    }
    return (seconds_now() - started) / block_count;
}

/* Stays alive while the counters are read. */
static void *run_every_block(void *unused)
{
    for (uint32_t i = 0; i < block_count; i++)
        iprof_block_enter(blocks[i]);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

/* Each read is of another counter, far from the last, so a large profile's are not in the cache. */
static double read_counters(void)
{
    pthread_t threads[THREADS];

    register_blocks(BARE);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, run_every_block, NULL) != 0)
            abort();
    pthread_barrier_wait(&barrier);

    double started = seconds_now();

    for (uint64_t i = 0; i < READS; i++)
        if (iprof_counter_read(blocks[i * 104729 % block_count]) != THREADS)
            abort();

    double seconds = (seconds_now() - started) / READS;

    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return seconds;
}

/* jit_bench bare|plain|full|read BLOCKS */
int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    block_count = (uint32_t)strtoul(argv[2], NULL, 10) / BLOCKS_PER_METHOD * BLOCKS_PER_METHOD;
    if (!block_count || !(blocks = calloc(block_count, sizeof *blocks)))
        return 2;

    enum detail detail = strcmp(argv[1], "full") == 0 ? FULL : strcmp(argv[1], "plain") == 0 ? PLAIN : BARE;

    iprof_stat_register("start"); /* The profile starts before the clock does. */
    printf("%.12f\n", strcmp(argv[1], "read") == 0 ? read_counters() : register_blocks(detail));
    return 0;
}
