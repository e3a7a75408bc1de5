/* A block with as many exits as a long trace has. Work that grew with their square would take hours. */
#include "tests/runtime/modes.h"
#include "tests/support/random.h"

#include <iprof/code.h>
#include <iprof/control.h>
#include <iprof/inline.h>

enum {
    EXITS = 300000
};

static void calls_follow_from_very_many_exits(void **state)
{
    static const uint8_t code[EXITS];
    iprof_helper_id helper = iprof_helper_register("helper");
    iprof_block_id trace = iprof_block_register(iprof_method_register("trace"), EXITS);
    uint64_t seed = 1, instructions = 0;

    (void)state;
    iprof_block_add_code(trace, IPROF_ISA_X86_64, 0x1000, code, sizeof code);
    for (uint32_t i = 0; i < EXITS; i++) {
        uint32_t executed = random_below(&seed, EXITS), taken = random_below(&seed, 3);
        iprof_exit_id exit = iprof_exit_register(trace, executed);

        iprof_exit_set_address(exit, 0x1000 + executed);
        iprof_block_always_calls(trace, i, helper);
        iprof_counter_add(trace, taken + 1);
        iprof_counter_add(exit, taken);
        instructions += (uint64_t)taken * executed + EXITS;
    }

    iprof_snapshot *snapshot;

    assert_int_equal(iprof_snapshot_take(&snapshot), IPROF_OK);

    iprof_counts counts = iprof_snapshot_total(snapshot);

    iprof_snapshot_free(snapshot);
    assert_int_equal(counts.instructions, instructions);
    assert_int_equal(counts.helper_calls, instructions); /* Every instruction calls. */
    iprof_shutdown();
}

static int run_group(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(calls_follow_from_very_many_exits)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return in_both_modes(run_group);
}
