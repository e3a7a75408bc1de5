/* Tests how a profile is built, and the totals that follow from it. */
#include "export/command/analysis/overflow.h"
#include "export/profile/totals.h"
#include "tests/support/profiles.h"
#include "tests/support/test.h"

#include <iprof/emit.h>
#include <stdio.h>

static uint32_t method_named(struct profile *profile, enum method_kind kind, const char *name)
{
    return profile_add_method(profile,
                              &(struct profile_method){.kind = kind, .name = profile_intern(profile, name)});
}

static void test_texts_are_unique_and_stay_put(void **state)
{
    struct profile profile = {0};
    char name[32];

    assert_string_equal(profile_text(&profile, 0), "");
    assert_int_equal(profile_intern(&profile, ""), 0);

    const char *first = profile_text(&profile, profile_intern(&profile, "first"));

    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < 20000; i++) {
            snprintf(name, sizeof name, "name %u", i);
            assert_int_equal(profile_intern(&profile, name), i + 2);
        }
    }
    assert_ptr_equal(profile_text(&profile, profile_intern_bytes(&profile, "first\0cut", 9)), first);
    profile_free(&profile);
    (void)state;
}

static void test_identity_of_methods_and_threads(void **state)
{
    struct profile profile = {0};
    text_id f = profile_intern(&profile, "f"), b = profile_intern(&profile, "b.c"),
            a = profile_intern(&profile, "a.c");

    assert_int_equal(
        profile_add_method(&profile, &(struct profile_method){.name = f, .source = b, .file_address = 9}), 0);
    assert_int_equal(profile_add_method(&profile, &(struct profile_method){.name = f, .source = a}), 0);
    assert_int_equal(profile_add_method(&profile, &(struct profile_method){.name = f, .tier = a}), 1);
    assert_int_equal(method_named(&profile, METHOD_HELPER, "f"), 2);
    assert_true(profile.methods.at[0].source == a && profile.methods.at[0].file_address == 9);

    assert_int_equal(profile_add_thread(&profile, b, 0), 0);
    assert_int_equal(profile_add_thread(&profile, b, 5), 1);
    assert_int_equal(profile_add_thread(&profile, a, 5), 1);
    assert_int_equal(profile_add_thread(&profile, b, 0), 0);
    assert_int_equal(profile.threads.at[1].name, a);
    profile_free(&profile);
    (void)state;
}

static void test_threads_get_unique_names(void **state)
{
    static const char *const given[] = {"vm", "vm#2", "vm", "gc", "vm"}, *const expected[] = {"vm#4", "vm#2",
                                                                                              "vm#3", "gc",
                                                                                              "vm"};
    struct profile profile = {0};

    for (uint32_t i = 0; i < COUNT_OF(given); i++)
        profile_add_thread(&profile, profile_intern(&profile, given[i]), 10 - i);
    profile_name_threads(&profile);
    for (uint32_t i = 0; i < COUNT_OF(given); i++)
        assert_int_equal(profile_add_thread(&profile, profile_intern(&profile, expected[i]), 0), i);
    profile_free(&profile);
    (void)state;
}

static void test_callgrind_functions_differ_by_source(void **state)
{
    struct profile profile = {0};
    text_id f = profile_intern(&profile, "f"), a = profile_intern(&profile, "a.c");

    assert_true(array_push(&profile.events, profile_intern(&profile, "Ir")));
    assert_int_equal(profile_add_method(&profile, &(struct profile_method){.name = f, .source = a}), 0);
    assert_int_equal(profile_add_method(&profile, &(struct profile_method){.name = f}), 1);
    assert_int_equal(profile_add_method(&profile, &(struct profile_method){.name = f, .source = a}), 0);
    profile_free(&profile);
    (void)state;
}

enum change {
    NOTHING,
    EXECUTED,
    EXIT_BYTES,
    CODE_BYTES,
    CODE_OFFSET, /* The rest make another shape. */
    BYTECODE_SIZE,
    FRAGMENT,
    INSTRUCTIONS,
    OFFSET,
    LINE,
    SOURCE,
    OPCODE,
    CALLEE,
    CALL_AT,
    EDGE,
    ISA,
    CODE_SIZE,
    SHAPE_SOURCE,
    LOCATION,
    INLINED,
    CHANGES
};

/* Two blocks of 5 and 7 instructions that ran 10 and 100 times; the second was left early 30 times. */
static uint32_t add_compilation(struct profile *profile, enum change change)
{
    struct profile_shape shape = profile_shape_begin(profile, method_named(profile, METHOD_GENERATED, "f"));
    uint32_t entry = shape.blocks.first,
             callee = method_named(profile, METHOD_HELPER, change == CALLEE ? "gc" : "new");
    struct profile_block second = {.instructions = 7 + (change == INSTRUCTIONS),
                                   .offset = change == OFFSET,
                                   .line = change == LINE,
                                   .source = change == SOURCE ? profile_intern(profile, "x.h") : 0,
                                   .opcodes = {profile->opcodes.count, 1},
                                   .runs = 100};
    struct profile_code code = {entry,
                                change == ISA ? IPROF_ISA_X86 : IPROF_ISA_X86_64,
                                -(change == CODE_OFFSET),
                                {profile->code_bytes.count, 1 + (change == CODE_SIZE)}};
    uint32_t inlined = profile_add_inline(
        profile, &(struct profile_inline){NONE, profile_intern(profile, "g"), 0, change == INLINED});
    struct error error;

    shape.source = profile_intern(profile, change == SHAPE_SOURCE ? "b.js" : "a.js");
    shape.bytecode_size = change == BYTECODE_SIZE;
    shape.flags = change == FRAGMENT ? SHAPE_FRAGMENT : 0;
    assert_true(array_push(&profile->blocks, (struct profile_block){.instructions = 5, .runs = 10}));
    assert_true(array_push(&profile->blocks, second));
    assert_true(
        array_push(&profile->opcodes, profile_declare_opcode(profile, change == OPCODE ? "sub" : "add")));
    assert_true(array_push(&profile->locations,
                           (struct profile_location){entry, 1 + (change == LOCATION), inlined, 3}));
    assert_true(array_push(&profile->sites, (struct profile_site){entry, callee, change == CALL_AT, 10}));
    assert_true(array_push(&profile->edges, (struct profile_edge){entry + (change == EDGE), entry + 1, 10}));
    assert_true(
        array_append(&profile->code_bytes, change == CODE_BYTES ? "\x50" : "\x90\x90", code.bytes.count));
    assert_true(array_push(&profile->codes, code));

    uint32_t held = profile_shape_end(profile, &shape, &error);
    uint32_t exit = profile_find_exit(
        profile, &(struct profile_exit){profile->shapes.at[held].blocks.first + 1, 2 + (change == EXECUTED),
                                        change == EXIT_BYTES, .inlined = NONE, .target = NONE});

    profile->exits.at[exit].taken += 30;
    return held;
}

static void test_what_tells_shapes_apart(void **state)
{
    for (enum change change = NOTHING; change < CHANGES; change++) {
        struct profile profile = {0}, reversed = {0};
        uint32_t differs = change > CODE_OFFSET;

        assert_int_equal(add_compilation(&profile, NOTHING), 0);
        assert_int_equal(add_compilation(&profile, change), differs);
        assert_int_equal(profile.blocks.count, 2 + 2 * differs);
        assert_int_equal(profile.exits.count, 1 + (differs || change == EXECUTED || change == EXIT_BYTES));
        assert_int_equal(profile.opcodes.count, 1 + differs);
        assert_int_equal(profile.blocks.at[1].runs, differs ? 100 : 200);
        assert_int_equal(profile.shapes.at[0].flags, change == CODE_BYTES ? SHAPE_CODE_VARIES : 0);
        add_compilation(&reversed, change);
        add_compilation(&reversed, NOTHING);
        assert_true(profiles_equal(&profile, &reversed));
        profile_free(&profile);
        profile_free(&reversed);
    }
    (void)state;
}

static void test_totals(void **state)
{
    struct profile profile = {0};
    struct totals totals;
    struct error error;

    add_compilation(&profile, NOTHING);
    add_compilation(&profile, FRAGMENT);

    uint32_t call =
        profile_find_call(&profile, &(struct profile_call){.thread = NONE, .caller = 0, .callee = 1});

    profile.calls.at[call].calls = 4;
    assert_true(totals_compute(&totals, &profile, &error));
    assert_int_equal(totals.block_instructions[1], 70 * 7 + 30 * 2);
    assert_int_equal(totals.all.instructions, 2 * (10 * 5 + 70 * 7 + 30 * 2));
    assert_int_equal(totals.all.block_runs, 220);
    assert_int_equal(totals.methods[0].entries, 10);
    assert_int_equal(totals.methods[0].fragment_entries, 10);
    assert_int_equal(totals.methods[0].compilations, 2);
    assert_int_equal(totals.methods[0].helper_calls, 24);
    assert_int_equal(totals.methods[0].hottest_block % 2, 1);
    assert_int_equal(totals.methods[1].hottest_block, NONE);
    totals_free(&totals);

    profile.edges.at[0].taken = UINT64_MAX;
    assert_string_equal(overflow_find(&profile), "edges");
    profile.blocks.at[0].runs = UINT64_MAX / 4;
    assert_true(totals_compute(&totals, &profile, &error));
    assert_true(totals.methods[0].saturated && totals.all.saturated && !totals.methods[1].saturated);
    assert_int_equal(totals.all.instructions, COUNT_SATURATED);
    assert_int_equal(totals.block_instructions[1], 70 * 7 + 30 * 2);
    totals_free(&totals);
    profile_free(&profile);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_texts_are_unique_and_stay_put),
        cmocka_unit_test(test_identity_of_methods_and_threads),
        cmocka_unit_test(test_callgrind_functions_differ_by_source),
        cmocka_unit_test(test_what_tells_shapes_apart),
        cmocka_unit_test(test_totals),
        cmocka_unit_test(test_threads_get_unique_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
