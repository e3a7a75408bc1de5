/* A snapshot's totals, where they cannot simply be sums. */
#include "tests/runtime/modes.h"

static void run_method(const char *name, const char *unit, uint32_t instructions, uint64_t runs)
{
    iprof_method_id method = iprof_method_register(name);

    iprof_method_set_unit(method, unit);
    iprof_counter_add(iprof_block_register(method, instructions), runs);
}

static void assert_totals(uint64_t instructions)
{
    iprof_snapshot *snapshot = snapshot_now();
    iprof_row thread;

    assert_true(iprof_snapshot_thread(snapshot, 0, &thread));
    assert_int_equal(thread.counts.instructions, instructions);
    assert_int_equal(iprof_snapshot_total(snapshot).instructions, instructions);
    assert_int_equal(counts_named(iprof_snapshot_method, snapshot, "small").instructions, 10);
    iprof_snapshot_free(snapshot);
}

static void units_are_not_added(void **state)
{
    (void)state;
    iprof_set_unit("bytecode");
    run_method("small", "bytecode", 10, 1);
    run_method("compiled", "machine", 100, 2);
    assert_totals(10);
}

static void a_total_stays_at_the_maximum(void **state)
{
    (void)state;
    run_method("huge", "bytecode", 1000, UINT64_MAX / 3);
    assert_totals(UINT64_MAX);
}

static int run_group(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(units_are_not_added),
                                       cmocka_unit_test(a_total_stays_at_the_maximum)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return in_both_modes(run_group);
}
