/* Tests that merging keeps every count, ignores order and grouping, and refuses what cannot be summed. */
#include "export/profile/merge/merge.h"
#include "export/profile/native/native.h"
#include "tests/support/profiles.h"
#include "tests/support/test.h"

enum {
    RUNS = 6
};

static void merge(struct profile *sum, const struct profile *part)
{
    struct error error;

    if (!profile_merge(sum, part, &error))
        fail_msg("%s", error.text);
}

static void store_and_load(struct profile *profile)
{
    struct sink file = profile_bytes(profile);
    struct error error;

    profile_free(profile);
    assert_true(native_read(profile, file.bytes, file.size, &error));
    sink_finish(&file);
}

static void build_run(struct profile *profile, uint64_t seed, bool callgrind)
{
    (callgrind ? random_callgrind_profile : random_profile)(profile, seed, 5 + (uint32_t)seed % 60);
    profile->flags = random_below(&seed, 64) | (random_below(&seed, 4) ? PROFILE_STACKS : 0);
    if (callgrind)
        profile->flags &= ~(uint32_t)(PROFILE_TIMED | PROFILE_STACKS);
    profile->program =
        random_below(&seed, 3) ? profile_intern(profile, random_below(&seed, 5) ? "vm" : "jit") : 0;
    profile->label = random_below(&seed, 5) ? profile_intern(profile, "warm") : 0;
    profile_note(profile, random_below(&seed, 2) ? "One thing." : "Another.");
}

/* Sums random pairs, some by way of a file, until runs[0] alone is left. */
static void merge_as_tree(struct profile *runs, uint64_t *seed)
{
    for (uint32_t count = RUNS; count > 1; count--) {
        uint32_t picked = random_below(seed, count);
        struct profile part = runs[picked];

        runs[picked] = runs[count - 1];
        if (random_below(seed, 2))
            store_and_load(&part);
        merge(&runs[random_below(seed, count - 1)], &part);
        profile_free(&part);
    }
}

static void test_any_order_or_grouping_gives_the_same_file(void **state)
{
    for (uint64_t round = 0, seed = 1; round < 120; round++) {
        struct profile runs[RUNS] = {0}, sum = {0};

        for (uint64_t i = 0; i < RUNS; i++) {
            build_run(&runs[i], round * RUNS + i, round % 3 == 0);
            merge(&sum, &runs[i]);
        }
        merge(&sum, &(struct profile){0});
        merge_as_tree(runs, &seed);
        assert_true(profiles_equal(&sum, &runs[0]));
        assert_int_equal(sum.runs, RUNS);
        store_and_load(&sum);
        profile_free(&sum);
        profile_free(&runs[0]);
    }
    (void)state;
}

static void test_a_series_equals_merging_one_at_a_time(void **state)
{
    for (uint64_t round = 0, seed = 1; round < 10; round++) {
        struct profile singly = {0}, together = {0}, run = {0};
        struct series series = {.sum = &together};
        struct error error;

        for (int i = 0; i < 40; i++) {
            random_profile(&run, random_below(&seed, 1000), 1 + random_below(&seed, i % 4 ? 4 : 200));
            if (round % 2)
                store_and_load(&run);
            merge(&singly, &run);
            assert_true(series_add(&series, &run, &error));
            profile_free(&run);
        }
        assert_true(series_end(&series));
        assert_true(profiles_equal(&singly, &together));
        store_and_load(&together);
        profile_free(&singly);
        profile_free(&together);
    }
    (void)state;
}

static uint64_t weight(const struct profile *profile, text_id text, uint64_t seed)
{
    return hash_bytes(profile_text(profile, text), strlen(profile_text(profile, text)), seed);
}

static uint64_t block_weight(const struct profile *profile, uint32_t index)
{
    const struct profile_block *block = &profile->blocks.at[index];
    const struct profile_shape *shape = &profile->shapes.at[block->shape];

    return weight(profile, profile->methods.at[shape->method].name,
                  (index - shape->blocks.first) << 16 | block->line);
}

/* Each count times a weight that only its names decide. The sum's must be the sum of its parts'. */
static uint64_t weigh(const struct profile *profile)
{
    const struct profile_method *methods = profile->methods.at;
    uint64_t sum = 0;

    for (uint32_t i = 0; i < profile->blocks.count; i++)
        sum += profile->blocks.at[i].runs * block_weight(profile, i);
    array_each (exit, &profile->exits)
        sum += exit->taken * (block_weight(profile, exit->block) + 1);
    array_each (site, &profile->sites)
        sum += site->calls * weight(profile, methods[site->callee].name, block_weight(profile, site->block));
    array_each (edge, &profile->edges)
        sum += edge->taken * (block_weight(profile, edge->to) + 2);
    array_each (thread, &profile->threads) {
        sum += thread->instructions * weight(profile, thread->name, 0);
        array_each (per_thread, &thread->counts)
            sum += per_thread->count * weight(profile, thread->name,
                                              per_thread->kind == COUNT_BLOCK
                                                  ? block_weight(profile, per_thread->index)
                                                  : per_thread->kind);
    }
    array_each (call, &profile->calls)
        sum += call->calls *
               weight(profile, methods[call->caller].name, weight(profile, methods[call->callee].name, 0));
    array_each (time, &profile->times)
        sum += time->cpu_ns * (time->block == NONE ? 3 : block_weight(profile, time->block));
    array_each (frame, &profile->frames)
        for (uint32_t above = frame->parent; above != NONE; above = profile->frames.at[above].parent)
            sum += frame->instructions * weight(profile, methods[profile->frames.at[above].method].name, 1);
    array_each (tick, &profile->ticks)
        sum += tick->instructions * (tick->start_ms + 1);
    array_each (position, &profile->positions)
        for (uint32_t i = 0; i < profile->events.count; i++)
            sum += (uint64_t)profile->costs.at[position->costs + i] *
                   weight(profile, profile->events.at[i],
                          weight(profile, methods[position->method].name, position->line));
    array_each (jump, &profile->jumps)
        sum += jump->executed * weight(profile, methods[profile->positions.at[jump->to].method].name, 2);
    return sum;
}

static void test_every_count_lands_under_its_own_names(void **state)
{
    for (uint64_t round = 0; round < 20; round++) {
        struct profile sum = {0}, run = {0};
        uint64_t expected = 0;

        for (uint64_t i = 0; i < 20; i++) {
            build_run(&run, 100 * round + i / 2, round % 2);
            expected += weigh(&run);
            merge(&sum, &run);
            profile_free(&run);
        }
        assert_int_equal(weigh(&sum), expected);
        profile_free(&sum);
    }
    (void)state;
}

static void test_description_of_a_sum(void **state)
{
    struct profile sum = {0}, part = {0};

    random_profile(&sum, 1, 5);
    random_profile(&part, 2, 5);
    sum.flags = PROFILE_STACKS | PROFILE_TIMED;
    part.flags = PROFILE_INCOMPLETE;
    part.program = profile_intern(&part, "other");
    merge(&sum, &part);
    assert_int_equal(sum.flags, PROFILE_TIMED | PROFILE_INCOMPLETE);
    assert_string_equal(profile_text(&sum, sum.program), "(several programs)");
    assert_non_null(strstr(profile_text(&sum, sum.notes.at[0]), "sampled time"));
    assert_true(sum.whole == 0 && sum.members.count == 2);
    profile_free(&sum);
    profile_free(&part);
    (void)state;
}

static void assert_refused(struct profile *sum, struct profile *part, const char *why)
{
    struct error error;

    assert_false(profile_merge(sum, part, &error));
    if (!strstr(error.text, why))
        fail_msg("'%s' does not say '%s'", error.text, why);
    profile_free(sum);
    profile_free(part);
}

static void test_units_stay_apart_and_launches_are_a_set(void **state)
{
    struct profile sum = {0}, part = {0};

    random_profile(&sum, 1, 5);
    random_profile(&part, 1, 5);

    uint32_t blocks = sum.blocks.count;

    merge(&sum, &part);
    assert_true(sum.launch == part.launch && profile_launch_count(&sum) == 1);
    part.unit = profile_intern(&part, "machine");
    part.launch = 77;
    array_each (method, &part.methods)
        method->unit = 0;
    merge(&sum, &part);
    merge(&sum, &part);
    assert_true(!sum.unit && !sum.launch);
    assert_int_equal(sum.blocks.count, 2 * blocks);
    assert_int_equal(profile_launch_count(&sum), 2);
    profile_free(&sum);
    profile_free(&part);
    (void)state;
}

static void test_different_events_are_refused(void **state)
{
    struct profile sum = {0}, part = {0};

    random_profile(&sum, 1, 5);
    random_callgrind_profile(&part, 1, 5);
    assert_refused(&sum, &part, "'bytecode' and 'Callgrind events'");

    random_callgrind_profile(&sum, 1, 5);
    random_callgrind_profile(&part, 1, 0);
    assert_true(array_push(&part.events, profile_intern(&part, "Bc")));
    assert_refused(&sum, &part, "the event 'Bc'");
    (void)state;
}

static void test_counts_saturate_and_costs_are_refused(void **state)
{
    struct profile sum = {0}, part = {0};

    random_profile(&sum, 1, 5);
    random_profile(&part, 1, 5);
    sum.blocks.at[0].runs = part.blocks.at[0].runs = 1UL << 63;
    part.calls.at[0].calls = UINT64_MAX;
    merge(&sum, &part);
    assert_int_equal(sum.blocks.at[0].runs, COUNT_SATURATED);
    assert_int_equal(sum.calls.at[0].calls, COUNT_SATURATED);
    assert_int_equal(sum.blocks.at[1].runs, 2 * part.blocks.at[1].runs);
    profile_free(&sum);
    profile_free(&part);

    random_callgrind_profile(&sum, 1, 5);
    random_callgrind_profile(&part, 1, 5);
    sum.costs.at[0] = part.costs.at[0] = -(cost)UINT64_MAX;
    assert_refused(&sum, &part, "overflows 64 bits");
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_order_or_grouping_gives_the_same_file),
        cmocka_unit_test(test_a_series_equals_merging_one_at_a_time),
        cmocka_unit_test(test_every_count_lands_under_its_own_names),
        cmocka_unit_test(test_description_of_a_sum),
        cmocka_unit_test(test_units_stay_apart_and_launches_are_a_set),
        cmocka_unit_test(test_different_events_are_refused),
        cmocka_unit_test(test_counts_saturate_and_costs_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
