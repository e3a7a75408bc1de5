/* A region that outlives its context must not report the counts of the next one. */
#include "tests/runtime/modes.h"

static void a_region_ends_with_its_context(void **state)
{
    iprof_block_id block = iprof_block_register(iprof_method_register("work"), 1);
    iprof_context *first = iprof_context_new("first");
    iprof_snapshot *snapshot;
    iprof_region *region;

    (void)state;
    iprof_context_switch(first);
    assert_int_equal(iprof_region_begin(&region), IPROF_OK);
    iprof_block_enter(block);
    iprof_context_switch(NULL);
    iprof_context_free(first);

    iprof_context_switch(iprof_context_new("second"));
    iprof_block_enter(block);
    assert_int_equal(iprof_region_end(region, &snapshot), IPROF_TOO_LATE);
    assert_null(snapshot);
}

static int run_group(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_region_ends_with_its_context)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return in_both_modes(run_group);
}
