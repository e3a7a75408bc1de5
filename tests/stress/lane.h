/*
 * A lane is a few compilations that one thread at a time recompiles and runs at random, using every feature
 * of the library. It keeps its own plain count of all that it does.
 */
#ifndef TESTS_STRESS_LANE_H
#define TESTS_STRESS_LANE_H

#include <iprof/context.h>
#include <iprof/control.h>
#include <iprof/plan.h>

enum {
    NAMES = 5, /* Methods are called "a" to "e", and side traces "f". */
    SIDE_TRACE = NAMES,
    LANE_METHODS = 4,
    MOST_BLOCKS = 12
};

struct expected {
    uint64_t instructions[NAMES + 1], helper_calls, method_calls, exits, events;
};

struct code {
    iprof_method_id id, side_trace;
    uint32_t name, block_count;
    iprof_plan_block blocks[MOST_BLOCKS]; /* Each goes on to the next, or skips one. */
    iprof_plan_edge edges[2 * MOST_BLOCKS];
    iprof_exit_id exits[MOST_BLOCKS];
    iprof_site_id site;
    iprof_block_id side_entry; /* The first block's exit is linked to it, unless it is 0. */
    uint64_t instructions, site_calls;
};

struct lane {
    uint64_t seed;
    struct code code[LANE_METHODS];
    struct expected counted;
    iprof_context *context;
    iprof_region *region; /* Of `context`, or NULL. */
    uint64_t region_instructions;
};

/* Does one thing. It aborts if the library gives a wrong answer. */
void lane_step(struct lane *lane);

void expected_add(struct expected *sum, const struct expected *more, int sign);

/* Aborts, naming the line, unless the two are equal. Threads cannot use cmocka's assertions. */
#define require_equal(actual, expected) \
    require_equal_at((uint64_t)(actual), (uint64_t)(expected), __FILE__, __LINE__)
void require_equal_at(uint64_t actual, uint64_t expected, const char *file, int line);

#endif
