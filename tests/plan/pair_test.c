/* Planning the smallest graph: its weights after several compilations, and a repeated block. */
#include "tests/support/test.h"

#include <iprof/control.h>
#include <iprof/plan.h>

#include <glob.h>
#include <string.h>

/* Two blocks, and an edge from the first to the second. */
struct pair {
    iprof_method_id method;
    iprof_plan_block blocks[2];
    iprof_plan_edge edge;
    iprof_plan plan;
};

static void pair_register(struct pair *pair, uint32_t block_size)
{
    *pair = (struct pair){
        .method = iprof_method_register("pair"),
        .edge = {.from = 0, .to = 1},
        .plan = {.blocks = pair->blocks, .edges = &pair->edge, .block_count = 2, .edge_count = 1}};
    for (int i = 0; i < 2; i++)
        pair->blocks[i].id = iprof_block_register(pair->method, block_size);
}

static void compile_and_run(uint32_t block_size, int calls)
{
    struct pair pair;

    pair_register(&pair, block_size);
    assert_int_equal(iprof_plan_make(pair.method, &pair.plan), IPROF_OK);
    while (calls--) {
        iprof_block_enter(pair.blocks[0].counter);
        iprof_edge_take(pair.edge.counter);
        iprof_block_enter(pair.blocks[1].counter);
    }
}

static void the_most_entered_compilation_gives_the_weights(void **state)
{
    struct pair pair;
    iprof_history *history;
    glob_t found;

    (void)state;
    compile_and_run(1, 5);
    compile_and_run(2, 70);
    compile_and_run(3, 9);
    assert_int_equal(iprof_dump("earlier"), IPROF_OK);
    assert_int_equal(glob("iprof-out/*/profile.iprof", 0, NULL, &found), 0);
    assert_int_equal(iprof_history_open(found.gl_pathv[0], &history), IPROF_OK);
    globfree(&found);

    pair_register(&pair, 1);
    assert_true(iprof_history_weigh(history, NULL, "pair", &pair.plan));
    iprof_history_free(history);
    assert_int_equal(pair.edge.weight, 70);
}

static void a_block_listed_twice_in_a_row_is_refused(void **state)
{
    struct pair pair;

    (void)state;
    pair_register(&pair, 1);
    pair.blocks[1].id = pair.blocks[0].id;
    assert_int_equal(iprof_plan_make(pair.method, &pair.plan), IPROF_INVALID);
    assert_non_null(strstr(pair.plan.problem, "listed twice"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_most_entered_compilation_gives_the_weights),
                                       cmocka_unit_test(a_block_listed_twice_in_a_row_is_refused)};

    iprof_configure("IPROF", "1");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
