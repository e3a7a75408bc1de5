/* Checks which counters iprof_plan_make() chooses, and which graphs it refuses. */
#include "tests/plan/graphs.h"
#include "tests/support/test.h"

#include <iprof/control.h>

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

/* A loop with a choice in it. */
enum {
    ENTRY,
    HEAD,
    LEFT,
    RIGHT,
    LATCH,
    DONE,
    BLOCKS
};

struct loop {
    iprof_method_id method;
    iprof_plan_block blocks[BLOCKS];
    iprof_plan_edge edges[7];
    iprof_plan plan;
};

static void loop_register(struct loop *loop, const char *name)
{
    *loop = (struct loop){
        .method = iprof_method_register(name),
        .edges = {{.from = ENTRY, .to = HEAD},
                  {.from = HEAD, .to = LEFT},
                  {.from = HEAD, .to = RIGHT},
                  {.from = LEFT, .to = LATCH},
                  {.from = RIGHT, .to = LATCH},
                  {.from = LATCH, .to = HEAD},
                  {.from = LATCH, .to = DONE}},
        .plan = {.blocks = loop->blocks, .edges = loop->edges, .block_count = BLOCKS, .edge_count = 7}};
    for (int b = 0; b < BLOCKS; b++)
        loop->blocks[b].id = iprof_block_register(loop->method, 1);
}

/* Returns how many counters that touched. */
static int follow(const struct loop *loop, int edge)
{
    iprof_block_id block = loop->blocks[loop->edges[edge].to].counter;

    iprof_edge_take(loop->edges[edge].counter);
    iprof_block_enter(block);
    return !!loop->edges[edge].counter + !!block;
}

/* Calls the method `calls` times, going round `trips` times in each. */
static int loop_run(const struct loop *loop, int calls, int trips)
{
    int adds = 0;

    for (int call = 0; call < calls; call++) {
        iprof_block_enter(loop->blocks[ENTRY].counter);
        adds += !!loop->blocks[ENTRY].counter + follow(loop, 0);
        for (int trip = 1; trip <= trips; trip++)
            adds += follow(loop, 1) + follow(loop, 3) + follow(loop, trip < trips ? 5 : 6);
    }
    return adds;
}

static iprof_snapshot *snapshot(void)
{
    iprof_snapshot *taken;

    assert_int_equal(iprof_snapshot_take(&taken), IPROF_OK);
    return taken;
}

static void a_loop_costs_one_add_per_trip(void **state)
{
    struct loop loop;

    (void)state;
    loop_register(&loop, "estimated");
    assert_int_equal(iprof_plan_make(loop.method, &loop.plan), IPROF_OK);
    assert_string_equal(loop.plan.problem, "");
    assert_int_equal(loop_run(&loop, 1, 100), 101);
}

static void an_earlier_profile_gives_better_weights(void **state)
{
    struct loop loop;
    iprof_history *history;
    glob_t found;

    (void)state;
    loop_register(&loop, "seldom loops");
    iprof_method_set_module(loop.method, "m");
    assert_int_equal(iprof_plan_make(loop.method, &loop.plan), IPROF_OK);
    assert_int_equal(loop_run(&loop, 50, 1), 100);
    assert_int_equal(iprof_dump("earlier"), IPROF_OK);
    assert_int_equal(glob("iprof-out/*/profile.iprof", 0, NULL, &found), 0);
    *strrchr(found.gl_pathv[0], '/') = '\0';
    assert_int_equal(iprof_history_open(found.gl_pathv[0], &history), IPROF_OK);
    globfree(&found);

    loop_register(&loop, "seldom loops");
    assert_false(iprof_history_weigh(history, NULL, "seldom loops", &loop.plan));
    loop.edges[2].to = DONE;
    assert_false(iprof_history_weigh(history, "m", "seldom loops", &loop.plan));
    assert_int_equal(loop.edges[0].weight, 0);
    loop.edges[2].to = RIGHT;
    assert_true(iprof_history_weigh(history, "m", "seldom loops", &loop.plan));
    iprof_history_free(history);
    assert_int_equal(loop.edges[1].weight, 50);
    assert_int_equal(iprof_plan_make(loop.method, &loop.plan), IPROF_OK);
    assert_int_equal(loop_run(&loop, 50, 1), 50);
}

static void only_a_profile_opens_as_history(void **state)
{
    static const char *const paths[] = {"missing", ".", "/dev/null", "/proc/self/exe"};
    iprof_history *history;

    (void)state;
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        errno = EDOM;
        assert_int_equal(iprof_history_open(paths[i], &history), IPROF_INVALID);
        assert_null(history);
        assert_int_equal(errno, EDOM);
    }
}

static void assert_refused(struct loop *loop, const char *problem)
{
    assert_int_equal(iprof_plan_make(loop->method, &loop->plan), IPROF_INVALID);
    assert_non_null(strstr(loop->plan.problem, problem));
    for (uint32_t b = 0; b < loop->plan.block_count; b++)
        assert_int_equal(loop->blocks[b].counter, loop->blocks[b].id);
    for (int e = 0; e < 7; e++)
        assert_int_equal(loop->edges[e].counter, 0);
    loop_register(loop, "refused");
}

static void an_invalid_graph_is_refused_by_name(void **state)
{
    struct loop loop;

    (void)state;
    assert_int_equal(iprof_plan_make(0, NULL), IPROF_INVALID);
    loop_register(&loop, "refused");
    loop.edges[4].to = 9;
    assert_refused(&loop, "edge 4 goes to block 9 of 6");
    loop.edges[0].from = BLOCKS;
    assert_refused(&loop, "edge 0 comes from block 6 of 6");
    loop.edges[1].flags = 2;
    assert_refused(&loop, "edge 1 has unknown flags");
    loop.edges[2].odds = NAN;
    assert_refused(&loop, "edge 2 has odds");
    loop.blocks[1].flags = 16;
    assert_refused(&loop, "block 1 has unknown flags");
    loop.blocks[4].id = loop.blocks[1].id;
    assert_refused(&loop, "listed twice");
    loop.blocks[3].id = iprof_block_register(iprof_method_register("other"), 1);
    assert_refused(&loop, "not a block of this method");
    loop.plan.block_count = 0;
    assert_refused(&loop, "no blocks");
    loop.plan.edges = NULL;
    assert_refused(&loop, "edges is NULL");
    assert_int_equal(iprof_plan_make(loop.method, &loop.plan), IPROF_OK);
    assert_int_equal(iprof_plan_make(loop.method, &loop.plan), IPROF_INVALID);
    assert_non_null(strstr(loop.plan.problem, "has a plan already"));
}

static void assert_within(const struct graph *graph, const iprof_snapshot *counts, uint64_t slack)
{
    for (uint32_t b = 0; b < graph->plan.block_count; b++) {
        uint64_t truth = graph->runs[b];

        assert_in_range(iprof_snapshot_count(counts, graph->plan.blocks[b].id),
                        truth > slack ? truth - slack : 0, truth + slack);
    }
}

static void a_killed_thread_is_off_by_one_pass_at_most(void **state)
{
    static struct graph graphs[300];
    uint64_t seed = 7;

    (void)state;
    for (struct graph *graph = graphs; graph < graphs + 300; graph++) {
        *graph = graph_make("killed", 2 + random_below(&seed, 30), &seed);
        assert_int_equal(iprof_plan_make(graph->method, &graph->plan), IPROF_OK);
        for (int walk = 0; walk < 10; walk++)
            graph_walk(graph, &seed, 50, false);
        graph_walk(graph, &seed, 1 + random_below(&seed, 20), true);
    }

    iprof_snapshot *counts = snapshot();

    for (struct graph *graph = graphs; graph < graphs + 300; graph++) {
        assert_within(graph, counts, 1);
        graph_free(graph);
    }
    iprof_snapshot_free(counts);
}

static atomic_bool stop;
static _Atomic uint64_t trips_made;

static void *loop_for_ever(void *loop)
{
    iprof_block_enter(((struct loop *)loop)->blocks[ENTRY].counter);
    follow(loop, 0);
    for (; !stop; trips_made++) {
        int side = trips_made % 1000 == 0;

        follow(loop, 1 + side);
        follow(loop, 3 + side);
        follow(loop, 5);
    }
    return NULL;
}

static void snapshots_follow_an_endless_loop(void **state)
{
    struct loop loop;
    pthread_t thread;

    (void)state;
    loop_register(&loop, "endless");
    assert_int_equal(iprof_plan_make(loop.method, &loop.plan), IPROF_OK);
    assert_int_equal(pthread_create(&thread, NULL, loop_for_ever, &loop), 0);
    for (uint64_t before = 0, round = 0; round < 30; round++) {
        for (uint64_t seen = before; (before = trips_made) < seen + 1000;)
            sched_yield();

        iprof_snapshot *counts = snapshot();
        uint64_t after = trips_made + 2;

        assert_in_range(iprof_snapshot_count(counts, loop.blocks[LATCH].id), before - 1, after);
        for (int b = 0; b < BLOCKS; b++)
            assert_in_range(iprof_snapshot_count(counts, loop.blocks[b].id), 0, after);
        iprof_snapshot_free(counts);
    }
    stop = true;
    pthread_join(thread, NULL);
}

/* Blocks 0 to n/2 head loops, each inside the one before, that the blocks of the other half close. */
static void nest(struct graph *graph)
{
    iprof_plan *plan = &graph->plan;

    plan->edge_count = 0;
    for (uint32_t b = 0; b < plan->block_count; b++) {
        if (b + 1 < plan->block_count)
            plan->edges[plan->edge_count++] = (iprof_plan_edge){.from = b, .to = b + 1};
        if (b + 1 < plan->block_count && b > plan->block_count / 2)
            plan->edges[plan->edge_count++] = (iprof_plan_edge){.from = b, .to = plan->block_count - b};
        graph->first_edge[b + 1] = plan->edge_count;
    }
}

static void a_hundred_thousand_blocks_are_exact(void **state)
{
    uint64_t seed = 3;

    (void)state;
    for (int nested = 0; nested < 2; nested++) {
        struct graph graph = graph_make("huge", 100000, &seed);

        if (nested)
            nest(&graph);
        assert_int_equal(iprof_plan_make(graph.method, &graph.plan), IPROF_OK);
        for (int walk = 0; walk < 5000; walk++)
            graph_walk(&graph, &seed, 100, false);

        iprof_snapshot *counts = snapshot();

        assert_within(&graph, counts, 0);
        iprof_snapshot_free(counts);
        graph_free(&graph);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_costs_one_add_per_trip),
        cmocka_unit_test(an_earlier_profile_gives_better_weights),
        cmocka_unit_test(only_a_profile_opens_as_history),
        cmocka_unit_test(an_invalid_graph_is_refused_by_name),
        cmocka_unit_test(snapshots_follow_an_endless_loop),
        cmocka_unit_test(a_killed_thread_is_off_by_one_pass_at_most),
        cmocka_unit_test(a_hundred_thousand_blocks_are_exact),
    };

    iprof_configure("IPROF", "1");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
