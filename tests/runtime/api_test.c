#include "tests/runtime/modes.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

enum {
    RUNS = 20000
};

static iprof_block_id block;

static iprof_block_id new_block(const char *method, uint32_t instructions)
{
    return iprof_block_register(iprof_method_register(method), instructions);
}

static uint64_t count_now(uint32_t id)
{
    iprof_snapshot *snapshot = snapshot_now();
    uint64_t count = iprof_snapshot_count(snapshot, id);

    iprof_snapshot_free(snapshot);
    return count;
}

static iprof_counts row_now(bool (*rows)(const iprof_snapshot *, size_t, iprof_row *), const char *name)
{
    iprof_snapshot *snapshot = snapshot_now();
    iprof_counts counts = counts_named(rows, snapshot, name);

    iprof_snapshot_free(snapshot);
    return counts;
}

static void *enter_often(void *unused)
{
    for (int i = 0; i < RUNS; i++)
        (i % 2 ? iprof_block_enter : iprof_block_enter_inline)(block);
    return unused;
}

static void counts_only_grow_while_threads_count_and_register(void **state)
{
    pthread_t threads[64];
    uint64_t last = 0;

    (void)state;
    block = new_block("busy", 3);
    for (int i = 0; i < 64; i++) {
        pthread_create(&threads[i], NULL, enter_often, NULL);
        for (int j = 0; j < 300; j++) /* Enough to make every shard grow. */
            assert_int_not_equal(new_block("cold", 1), 0);
        if (i % 8)
            continue;

        uint64_t now = count_now(block);

        assert_in_range(now, last, (i + 1) * RUNS);
        last = now;
    }
    for (int i = 0; i < 64; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(row_now(iprof_snapshot_method, "busy").instructions, 64 * RUNS * 3);
}

static void exits_take_back_instructions_and_calls(void **state)
{
    iprof_helper_id helper = iprof_helper_register("helper");
    iprof_block_id trapping = new_block("trapping", 10);
    iprof_exit_id early = iprof_exit_register(trapping, 3), late = iprof_exit_register(trapping, 6);
    iprof_site_id site = iprof_site_register(trapping, helper);

    (void)state;
    assert_int_equal(iprof_helper_register("helper"), helper);
    iprof_block_always_calls(trapping, 2, helper); /* The third instruction: every run reaches it. */
    iprof_block_always_calls(trapping, 3, helper);
    iprof_block_always_calls(trapping, 9, helper);
    iprof_counter_add(trapping, 100);
    iprof_counter_add(early, 7);
    iprof_exit_take(late);
    iprof_site_call(site);

    iprof_counts counts = row_now(iprof_snapshot_method, "trapping");

    assert_int_equal(counts.instructions, 92 * 10 + 7 * 3 + 6);
    assert_int_equal(counts.helper_calls, 100 + 93 + 92 + 1);
    assert_false(counts.estimate);
}

static void *take_exit(void *exit)
{
    iprof_exit_take(*(iprof_exit_id *)exit);
    return NULL;
}

static void an_exit_may_be_taken_on_another_thread(void **state)
{
    iprof_block_id moving = new_block("moving", 10);
    iprof_exit_id exit = iprof_exit_register(moving, 4);

    (void)state;
    iprof_block_enter(moving);
    in_a_thread(take_exit, &exit);
    assert_int_equal(row_now(iprof_snapshot_method, "moving").instructions, 4);
}

static void counts_pass_32_bits(void **state)
{
    iprof_block_id large = new_block("large", 1000);

    (void)state;
    iprof_counter_add(large, (uint64_t)1 << 40);
    assert_int_equal(row_now(iprof_snapshot_method, "large").instructions, (uint64_t)1000 << 40);
}

static void wrong_ids_count_nothing_and_mark_the_profile(void **state)
{
    iprof_method_id method = iprof_method_register("careful");
    iprof_block_id own = iprof_block_register(method, 2), other = new_block("other", 2);
    iprof_helper_id helper = iprof_helper_register("helper");
    const uint32_t wrong[] = {0, method, helper, other + 4000, 1 << 24, UINT32_MAX};
    iprof_snapshot *before = snapshot_now();

    (void)state;
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        iprof_block_enter(wrong[i]);
        iprof_block_enter_inline(wrong[i]);
        iprof_block_set_line(wrong[i], 1);
        assert_int_equal(iprof_site_register(wrong[i], helper), 0);
    }
    assert_int_equal(iprof_block_register(own, 1), 0);
    assert_int_equal(iprof_site_register(own, other), 0);
    assert_int_equal(iprof_exit_register(own, 3), 0);
    assert_int_equal(iprof_edge_register(own, other), 0);
    assert_int_equal(iprof_method_register(NULL), 0);
    iprof_method_retire(method);
    assert_int_equal(iprof_block_register(method, 1), 0);

    iprof_snapshot *after = snapshot_now();

    assert_int_equal(iprof_snapshot_total(after).block_runs, iprof_snapshot_total(before).block_runs);
    assert_false(iprof_snapshot_total(before).estimate);
    assert_true(iprof_snapshot_total(after).estimate);
    iprof_snapshot_free(before);
    iprof_snapshot_free(after);
}

static void *enter_in_context(void *context)
{
    iprof_context_switch(context);
    iprof_block_enter(block);
    iprof_context_switch(NULL);
    iprof_block_enter(block);
    return NULL;
}

static void a_context_has_its_own_row_on_any_thread(void **state)
{
    iprof_context *context = iprof_context_new("vcpu0");

    (void)state;
    block = new_block("guest", 5);
    enter_in_context(context);
    in_a_thread(enter_in_context, context);
    iprof_context_base(context)[block]++;
    iprof_context_free(context);
    assert_int_equal(row_now(iprof_snapshot_thread, "vcpu0").instructions, 15);
    assert_int_equal(count_now(block), 5);
    assert_int_equal(row_now(iprof_snapshot_thread, "(all)").block_runs != 0, atomic_mode);
}

static void atomic_methods_share_no_line(void **state)
{
    iprof_method_id first = iprof_method_register("first"), second = iprof_method_register("second");

    (void)state;
    for (int i = 0; i < 20; i++) {
        iprof_block_id a = iprof_block_register(first, 1), b = iprof_block_register(second, 1);

        assert_true(atomic_mode ? a / 8 != b / 8 : a / 8 + 1 >= b / 8);
    }
}

static pthread_key_t key;

static void count_in_every_round(void *rounds)
{
    iprof_block_enter(block);
    if (--*(int *)rounds)
        pthread_setspecific(key, rounds);
}

static void *count_only_when_ending(void *rounds)
{
    pthread_setspecific(key, rounds);
    return NULL;
}

static void destructors_count(void **state)
{
    const char *sanitizers = getenv("SANITIZE");
    const int all_rounds = sanitizers && *sanitizers ? 2 : PTHREAD_DESTRUCTOR_ITERATIONS;

    (void)state; /* Sanitizers tear their own threads down in the last round. */
    block = new_block("destructor", 1);
    pthread_key_create(&key, count_in_every_round);
    for (int i = 0; i < 20; i++)
        in_a_thread(count_only_when_ending, &(int){all_rounds});
    assert_int_equal(count_now(block), 20 * all_rounds);
}

static atomic_int signals;

static void count_in_handler(int signal)
{
    (void)signal;
    iprof_block_enter(block); // NOLINT(bugprone-signal-handler): that is what this tests.
    signals++;
}

static void a_signal_handler_may_count_the_same_block(void **state)
{
    uint64_t runs = 0;

    (void)state;
    block = new_block("interrupted", 1);
    iprof_thread_attach();
    signal(SIGALRM, count_in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    for (; signals < 1000; runs++)
        iprof_block_enter_inline(block);
    signal(SIGALRM, SIG_IGN);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    assert_int_equal(count_now(block), runs + (uint64_t)signals);
}

static void *use_everything(void *kept)
{
    errno = EDOM;
    iprof_block_enter(new_block("errno", 1));
    iprof_context_free(iprof_context_new("errno"));
    iprof_pause();
    iprof_resume();
    iprof_dump("errno");
    iprof_snapshot_free(snapshot_now());
    *(bool *)kept = errno == EDOM;
    return NULL;
}

static void errno_is_kept(void **state)
{
    bool kept = false;

    (void)state;
    in_a_thread(use_everything, &kept);
    assert_true(kept);
    assert_int_equal(iprof_configure("IPROF", "0"), IPROF_TOO_LATE);
}

static void a_region_sees_only_its_own_context(void **state)
{
    iprof_snapshot *snapshot;
    iprof_region *region;

    (void)state;
    block = new_block("request", 2);
    if (atomic_mode) {
        assert_int_equal(iprof_region_begin(&region), IPROF_UNSUPPORTED);
        iprof_context_switch(iprof_context_new("request"));
    }
    iprof_block_enter(block);
    assert_int_equal(iprof_region_begin(&region), IPROF_OK);
    iprof_counter_add(block, 21);
    in_a_thread(enter_often, NULL);
    assert_int_equal(iprof_region_end(region, &snapshot), IPROF_OK);
    assert_int_equal(iprof_snapshot_total(snapshot).instructions, 42);
    iprof_snapshot_free(snapshot);
    iprof_context_free(iprof_context_switch(NULL));
}

static void everything_is_safe_after_shutdown(void **state)
{
    iprof_snapshot *snapshot;

    (void)state;
    iprof_shutdown();
    iprof_shutdown();
    in_a_thread(enter_often, NULL);
    assert_int_equal(new_block("late", 1), 0);
    assert_int_equal(iprof_snapshot_take(&snapshot), IPROF_TOO_LATE);
    assert_int_equal(access("iprof-out/latest/profile.iprof", R_OK), 0);
}

static int run_group(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exits_take_back_instructions_and_calls),
        cmocka_unit_test(an_exit_may_be_taken_on_another_thread),
        cmocka_unit_test(counts_pass_32_bits),

        cmocka_unit_test(a_context_has_its_own_row_on_any_thread),
        cmocka_unit_test(atomic_methods_share_no_line),
        cmocka_unit_test(destructors_count),
        cmocka_unit_test(a_signal_handler_may_count_the_same_block),
        cmocka_unit_test(errno_is_kept),
        cmocka_unit_test(a_region_sees_only_its_own_context),
        cmocka_unit_test(counts_only_grow_while_threads_count_and_register),
        cmocka_unit_test(wrong_ids_count_nothing_and_mark_the_profile),
        cmocka_unit_test(everything_is_safe_after_shutdown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return in_both_modes(run_group);
}
