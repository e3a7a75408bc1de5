/* Planned counts where activations are left open: across a pause or zero, or by a fiber that changes threads.
 */
#include "tests/runtime/modes.h"

#include <iprof/plan.h>

enum {
    ENTRY,
    CALL,
    THEN,
    ELSE,
    RETURN,
    BLOCKS,
    EDGES = 5,
    DEPTH = 1000
};

static iprof_plan_block blocks[BLOCKS];
static iprof_plan_edge edges[EDGES] = {{.from = ENTRY, .to = CALL},
                                       {.from = CALL, .to = THEN},
                                       {.from = CALL, .to = ELSE},
                                       {.from = THEN, .to = RETURN},
                                       {.from = ELSE, .to = RETURN}};
static uint64_t runs[BLOCKS];
static bool collecting;

static void plan(const char *name, uint32_t call_flags)
{
    iprof_method_id method = iprof_method_register(name);

    iprof_plan_set_at_rest(true);
    assert_int_equal(iprof_zero(), IPROF_OK);
    iprof_plan_set_at_rest(false);
    for (int i = 0; i < BLOCKS; i++) {
        blocks[i] = (iprof_plan_block){iprof_block_register(method, 10), .flags = i == CALL ? call_flags : 0};
        runs[i] = 0;
    }
    collecting = true;
    assert_int_equal(iprof_plan_make(method, &(iprof_plan){blocks, edges, BLOCKS, EDGES, ""}), IPROF_OK);
}

static void enter(uint32_t block)
{
    iprof_block_enter(blocks[block].counter);
    runs[block] += collecting;
}

static void take(const iprof_plan_edge *edge)
{
    iprof_edge_take(edge->counter);
    enter(edge->to);
}

static void *run_until_call(void *unused)
{
    enter(ENTRY);
    take(&edges[0]);
    return unused;
}

static void *run_after_call(void *otherwise)
{
    take(&edges[otherwise ? 2 : 1]);
    take(&edges[otherwise ? 4 : 3]);
    return NULL;
}

/* Calls `at_bottom` with DEPTH activations open. */
static void recurse(void (*at_bottom)(void))
{
    for (int i = 0; i < DEPTH; i++)
        run_until_call(NULL);
    at_bottom();
    for (int i = 0; i < DEPTH; i++)
        run_after_call(i % 3 ? runs : NULL);
}

static void assert_off_by_at_most(uint64_t error)
{
    iprof_plan_set_at_rest(true);

    iprof_snapshot *snapshot = snapshot_now();

    iprof_plan_set_at_rest(false);
    assert_int_equal(iprof_snapshot_total(snapshot).estimate, error > 0);
    for (int i = 0; i < BLOCKS; i++)
        assert_in_range(iprof_snapshot_count(snapshot, blocks[i].id), runs[i] > error ? runs[i] - error : 0,
                        runs[i] + error);
    iprof_snapshot_free(snapshot);
}

static void zero(void)
{
    iprof_zero();
    memset(runs, 0, sizeof runs);
}

static void zero_at_rest(void)
{
    iprof_plan_set_at_rest(true);
    zero();
}

static void stop_collecting(void)
{
    iprof_pause();
    collecting = false;
}

static void stop_collecting_at_rest(void)
{
    iprof_plan_set_at_rest(true);
    stop_collecting();
}

static void open_activations_make_estimates_within_the_bound(void **state)
{
    (void)state;
    plan("zeroed", 0);
    recurse(zero);
    assert_off_by_at_most(DEPTH);
    plan("paused", 0);
    recurse(stop_collecting);
    iprof_resume();
    assert_off_by_at_most(DEPTH);
}

static void activations_at_rest_are_exact(void **state)
{
    (void)state;
    plan("zeroed at rest", IPROF_MAY_LEAVE);
    recurse(zero_at_rest);
    assert_off_by_at_most(0);
    plan("paused at rest", IPROF_MAY_LEAVE);
    recurse(stop_collecting_at_rest);
    iprof_resume();
    assert_off_by_at_most(0);
}

static void a_fiber_may_change_threads(void **state)
{
    (void)state;
    plan("fiber", 0);
    for (int i = 0; i < 300; i++) {
        in_a_thread(run_until_call, NULL);
        in_a_thread(run_after_call, i % 3 ? runs : NULL);
    }
    assert_off_by_at_most(0);
}

static int run_group(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(open_activations_make_estimates_within_the_bound),
        cmocka_unit_test(activations_at_rest_are_exact),
        cmocka_unit_test(a_fiber_may_change_threads),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return in_both_modes(run_group);
}
