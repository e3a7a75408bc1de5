/*
 * sampling-bench DEPTH prints the share of a helper's time that interruptions took, that many frames down.
 *
 * Whole runs differ by more than sampling costs. So this reads the clock in a tight loop, and adds up the
 * gaps.
 */
#include "tests/time/generated.h"

#include <iprof/sampling.h>

#include <stdio.h>
#include <string.h>

enum {
    RUN_NS = 400000000,
    SHORTEST_GAP_NS = 500,
    LONGEST_GAP_NS = 1000000 /* A longer one is another process's turn. */
};

static unsigned long depth;

static void watch(void)
{
    uint64_t running = 0, interrupted = 0;

    for (uint64_t last = clock_ns(CLOCK_MONOTONIC), now; running < RUN_NS; last = now) {
        now = clock_ns(CLOCK_MONOTONIC);
        if (now - last < SHORTEST_GAP_NS)
            running += now - last;
        else if (now - last < LONGEST_GAP_NS)
            interrupted += now - last;
    }
    printf("%.5f\n", 1 + (double)interrupted / (double)running);
}

__attribute__((noinline)) static void helper(void) // NOLINT(misc-no-recursion)
{
    if (depth--)
        helper();
    else
        watch();
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    generated *code = (generated *)memcpy(map_code(4096), calling_code, sizeof calling_code);

    depth = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    iprof_code_place(iprof_method_register("method"), (const void *)code, sizeof calling_code);
    iprof_helper_set_address(iprof_helper_register("helper"), (const void *)helper);
    code(1, helper);
    return 0;
}
