/* Seeded pausing, zeroing, recompiling and thread churn, against plain counts. */
#include "tests/runtime/modes.h"

#include "export/profile/native/native.h"
#include "export/profile/totals.h"

#include <iprof/calls.h>
#include <stdio.h>

enum {
    METHODS = 6,
    BLOCKS = 40,
    STEPS = 30000,
    PADDING_BYTES = 8000
};

struct expected {
    uint64_t instructions[METHODS], helper_calls;
};

static struct {
    iprof_method_id id;
    iprof_block_id blocks[BLOCKS];
    iprof_exit_id exit;
    uint32_t block_count;
} methods[METHODS];

static struct expected whole, phase, region_expected;
static bool paused, in_region_context;
static uint64_t seed = 7;
static uint32_t highest_id;
static iprof_helper_id helper;

static void add_block(int index)
{
    uint32_t size = methods[index].block_count + 2;
    iprof_block_id block = iprof_block_register(methods[index].id, size);

    assert_int_not_equal(block, 0);
    iprof_block_always_calls(block, 1, helper);
    iprof_block_always_calls(block, 0, methods[(index + 1) % METHODS].id); /* It may be retired first. */
    methods[index].blocks[methods[index].block_count++] = block;
    highest_id = block > highest_id ? block : highest_id;
}

static void compile(int index)
{
    static char padding[PADDING_BYTES]; /* So that compaction comes round often. */
    char name[] = {(char)('a' + index), 0};

    memset(padding, 'x', sizeof padding - 1);
    iprof_method_retire(methods[index].id);
    methods[index].id = iprof_method_register(name);
    iprof_method_set_tags(methods[index].id, padding);
    methods[index].block_count = 0;
    add_block(index);
    methods[index].exit = iprof_exit_register(methods[index].blocks[0], 1);
}

static void *run_something(void *unused)
{
    uint32_t index = random_below(&seed, METHODS), block = random_below(&seed, methods[index].block_count);
    bool exits = block == 0 && random_below(&seed, 2), indirect = random_below(&seed, 2);
    struct expected *accounts[] = {paused ? NULL : &whole, paused ? NULL : &phase,
                                   in_region_context ? &region_expected : NULL};

    iprof_block_enter(methods[index].blocks[block]);
    if (exits)
        iprof_exit_take(methods[index].exit);
    if (indirect)
        iprof_call_indirect(methods[index].blocks[block], helper);
    for (size_t i = 0; i < 3; i++) {
        if (accounts[i]) {
            accounts[i]->instructions[index] += exits ? 1 : block + 2;
            accounts[i]->helper_calls += (uint64_t)!exits + indirect;
        }
    }
    return unused;
}

static void check_snapshot(iprof_snapshot *snapshot, const struct expected *expected)
{
    iprof_counts threads = {0};
    iprof_row row;

    for (int i = 0; i < METHODS; i++)
        assert_int_equal(
            counts_named(iprof_snapshot_method, snapshot, (char[]){(char)('a' + i), 0}).instructions,
            expected->instructions[i]);
    for (size_t i = 0; iprof_snapshot_thread(snapshot, i, &row); i++) {
        threads.instructions += row.counts.instructions;
        threads.helper_calls += row.counts.helper_calls;
    }
    assert_int_equal(threads.instructions, iprof_snapshot_total(snapshot).instructions);
    assert_int_equal(threads.helper_calls, expected->helper_calls);
    assert_int_equal(iprof_snapshot_total(snapshot).helper_calls, expected->helper_calls);
    assert_false(iprof_snapshot_total(snapshot).estimate);
    iprof_snapshot_free(snapshot);
}

static void check_latest(const struct expected *expected)
{
    static char bytes[4 << 20];
    FILE *file = fopen("iprof-out/latest/profile.iprof", "rb");
    struct profile profile = {0};
    struct totals totals;
    struct error error;

    assert_non_null(file);
    if (!native_read(&profile, bytes, fread(bytes, 1, sizeof bytes, file), &error) ||
        !totals_compute(&totals, &profile, &error))
        abort();
    fclose(file);
    array_each (method, &profile.methods)
        if (method->kind == METHOD_GENERATED)
            assert_int_equal(totals.methods[method - profile.methods.at].instructions,
                             expected->instructions[*profile_text(&profile, method->name) - 'a']);
    assert_int_equal(totals.all.helper_calls, expected->helper_calls);
    totals_free(&totals);
    profile_free(&profile);
}

static void pause_resume_or_zero(void)
{
    uint32_t choice = random_below(&seed, 20);

    if (choice < 10) {
        paused = choice < 4;
        assert_int_equal(paused ? iprof_pause() : iprof_resume(), IPROF_OK);
    } else if (choice < 12) {
        assert_int_equal(iprof_dump("phase"), IPROF_OK);
        check_latest(&phase);
        phase = (struct expected){0};
    } else if (choice == 12 && random_below(&seed, 4) == 0) {
        assert_int_equal(iprof_zero(), IPROF_OK);
        whole = phase = (struct expected){0};
    }
    check_snapshot(snapshot_now(), &whole);
}

static void run_in(iprof_context *context)
{
    iprof_context_switch(context);
    run_something(NULL);
    iprof_context_switch(NULL);
}

static void counts_survive_anything(void **state)
{
    iprof_context *measured = iprof_context_new("measured"), *request;
    iprof_snapshot *snapshot;
    iprof_region *region;

    (void)state;
    helper = iprof_helper_register("helper");
    for (int i = 0; i < METHODS; i++)
        compile(i);
    iprof_context_switch(measured);
    assert_int_equal(iprof_region_begin(&region), IPROF_OK);
    iprof_context_switch(NULL);
    for (int step = 0; step < STEPS; step++) {
        uint32_t choice = random_below(&seed, 200);
        int index = (int)random_below(&seed, METHODS);

        in_region_context = choice >= 180;
        if (choice < 1) {
            pause_resume_or_zero();
        } else if (choice < 30) {
            compile(index);
        } else if (choice < 60 && methods[index].block_count < BLOCKS) {
            add_block(index);
        } else if (choice < 66) {
            in_a_thread(run_something, NULL);
        } else if (choice < 72) {
            run_in(request = iprof_context_new("request"));
            iprof_context_free(request);
        } else {
            run_in(in_region_context ? measured : NULL);
        }
    }
    assert_int_equal(iprof_region_end(region, &snapshot), IPROF_OK);
    check_snapshot(snapshot, &region_expected);
    assert_in_range(highest_id, 1, 4000); /* Without reuse, over 13,000. */
    iprof_shutdown();
    check_latest(&whole);
}

static int run_group(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(counts_survive_anything)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return in_both_modes(run_group);
}
