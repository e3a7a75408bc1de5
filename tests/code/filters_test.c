/* Parses and evaluates filters on a sample profile, and checks their values and error messages. */
#include "tests/support/test.h"

#include <stdio.h>

#include "export/base/sink.h"
#include "export/command/disassembly/filters.h"
#include "export/command/disassembly/mix.h"
#include "tests/code/sample.h"

static struct profile sample, codeless;
static struct filter_values values;
static struct error error;

/* The last counter's column, or NULL with `error` set. */
static const struct filter_column *evaluate(const struct profile *profile, const char *text)
{
    struct filters filters = {0};

    filter_values_free(&values);

    bool ok = filters_parse(&filters, "file", text, strlen(text), &error) &&
              filters_evaluate(&filters, &profile, &values, 1, &error);

    filters_free(&filters);
    return ok ? &values.columns.at[values.columns.count - 1] : NULL;
}

static const struct filter_column *column_of(const struct profile *profile, const char *filter)
{
    char text[512];

    snprintf(text, sizeof text, "x: %s", filter);

    const struct filter_column *column = evaluate(profile, text);

    if (!column)
        fail_msg("%s: %s", filter, error.text);
    return column;
}

static void expect(const struct profile *profile, const char *filter, uint64_t count, bool estimate)
{
    const struct filter_column *column = column_of(profile, filter);

    if (column->all != count || column->estimate != estimate)
        fail_msg("%s gave %s%llu", filter, column->estimate ? "~" : "", (unsigned long long)column->all);
}

static void exactly(const char *filter, uint64_t count)
{
    expect(&sample, filter, count, false);
}

static void refused(const struct profile *profile, const char *text, const char *part)
{
    if (evaluate(profile, text) || !strstr(error.text, part))
        fail_msg("%.80s: expected '%s', got '%s'", text, part, error.text);
}

static void counts_machine_instructions(void **state)
{
    (void)state;
    exactly("mnemonic=*", 335);
    exactly("mnemonic=add", 195);
    exactly("mnemonic=add,mov", 205);
    exactly("mnemonic!=add,mov", 130);
    exactly("mnemonic=j?", 100);
    exactly("mnemonic=sub", 0);
    exactly("class=load", 115);
    exactly("class=call and class=indirect", 10);
    exactly("operands=2", 205);
    exactly("operands<1", 10);
    exactly("operands<=1", 130);
    exactly("operands>1", 205);
    exactly("operands>=1", 325);
    exactly("mnemonic=ret or mnemonic=add and class=store", 105);
    exactly("(mnemonic=ret or mnemonic=add) and class=store", 95);
    exactly("not not class=return", 10);
}

static void tests_operands(void **state)
{
    (void)state;
    exactly("any(area=stack and role=read)", 20);
    exactly("area=stack", 40);
    exactly("operand1(kind=memory and role=read and role=written)", 95);
    exactly("operand 2 (kind=immediate)", 100);
    exactly("operand1(area=stack)", 0);
    exactly("all(kind=register,immediate)", 200);
    exactly("register=rax", 120);
    exactly("register=eax", 100);
    exactly("register=rdi", 0);
    exactly("base=rdi", 95);
    exactly("any(register=rax and role!=written)", 10);
}

static void counts_opcodes_and_calls_without_code(void **state)
{
    (void)state;
    expect(&codeless, "opcode=add", 195, false);
    expect(&codeless, "not opcode=add", 30, false);
    expect(&codeless, "helper=*", 13, false);
    expect(&codeless, "callee=*", 20, false);
    expect(&codeless, "not helper=allocate", 10, false);
    expect(&codeless, "callee=\"list.<init>(int[], int)\"", 7, false);
    expect(&codeless, "callee=List.<init>*[]*", 7, false);
    expect(&codeless, "tag=static or tag=synchronized", 10, false);
    expect(&codeless, "opcode=invoke and not tag=native", 7, false);
    expect(&codeless, "opcode=new and tag=gc", 10, false);
    refused(&codeless, "x: mnemonic=add", "the profile has none");
}

static void joins_code_with_opcodes_and_calls(void **state)
{
    (void)state;
    exactly("mnemonic=call and helper=allocate", 10);
    exactly("class=call and not tag=static", 13);
    exactly("mnemonic=add or tag=native", 198);
    exactly("opcode=add and class=store", 95);
    expect(&sample, "opcode=new and mnemonic=mov", 5, true);
}

static void splits_by_block_and_thread(void **state)
{
    const struct filter_column *column = column_of(&sample, "class=store or tag=static");

    (void)state;
    assert_memory_equal(column->blocks, ((uint64_t[]){10, 95, 0, 10}), 4 * sizeof(uint64_t));
    assert_memory_equal(column->threads, ((uint64_t[]){70, 45}), 2 * sizeof(uint64_t));
    assert_int_equal(column->methods[SAMPLE_MAIN], 115);
    assert_int_equal(column_of(&sample, "tag=static")->threads[1], 7);
}

static void reads_files_as_people_save_them(void **state)
{
    const struct filter_column *column =
        evaluate(&sample, "\xef\xbb\xbf# Sums\r\n\r\n  Adds :MNEMONIC = Add # and more\r\n"
                          "in_memory: ADDS\r\n\tAND\xc2\xa0( class = store\r\n or class=LOAD )");

    (void)state;
    assert_non_null(column);
    assert_int_equal(column->all, 95);
}

static void names_the_place_and_the_nearest_word(void **state)
{
    (void)state;
    refused(&sample, "a: class=load\r\nb:  mnemonic=mvo",
            "file:2:14: unknown mnemonic 'mvo'; did you mean 'mov'?");
    refused(&sample, "a: mnemonic=ldr", "unknown mnemonic");
    refused(&sample, "a: mnemnic=add", "file:1:4: unknown key 'mnemnic'; did you mean 'mnemonic'?");
    refused(&sample, "a: any(register=raxx)", "did you mean 'rax'?");
    refused(&sample, "a: class=laod", "did you mean 'load'?");
    refused(&sample, "a: opcode=invok", "did you mean 'invoke'?");
    refused(&sample, "a: helper=alocate", "did you mean 'allocate'?");
    refused(&sample, "a: tag=synchronised", "did you mean 'synchronized'?");
    refused(&sample, "loads: class=load\nb: laods", "did you mean 'loads'?");
    refused(&sample, "a: a", "neither an earlier counter");
    refused(&sample, "a: class=load and\nb: class=store", "file:1:18: expected a test");
    refused(&sample, "a: class=\nb: class=store", "file:1:10: expected a value");
    refused(&sample, "a: (class=load", "')'");
    refused(&sample, "a: class=load class=store", "file:1:15: expected 'and' or 'or'");
    refused(&sample, "a: area=stack and role=read", "say which operand");
    refused(&sample, "a: any(mnemonic=add)", "whole instruction");
    refused(&sample, "a: operand0(kind=memory)", "from 1 to");
    refused(&sample, "a: callee=\"main", "never closed");
    refused(&sample, "a: class=load\nA: class=store", "already");
    refused(&sample, "mnemonic=add", "NAME: FILTER");
    refused(&sample, "# nothing", "defines no counter");
}

static void refuse_repeated(const char *start, const char *format, int times, const char *part)
{
    struct sink text = SINK_IN_MEMORY;

    sink_text(&text, start);
    for (int n = 0; n < times; n++)
        sink_printf(&text, format, n);
    sink_char(&text, '\0');
    refused(&sample, text.bytes, part);
    sink_finish(&text);
}

static void refuses_what_is_past_its_limits(void **state)
{
    (void)state;
    refuse_repeated("a: ", "(", 100000, "nested more than");
    refuse_repeated("a: ", "not ", 100000, "nested more than");
    refuse_repeated("a: class=load", ",load", 30000, "too many tests");
    refuse_repeated("", "c%d: class=load\n", 501, "500 counters at most");
    refuse_repeated("", "# %d\n", 200000, "too big");
}

static void build_one_block(struct profile *profile, const char *unit, iprof_isa isa, const char *hex,
                            const struct profile_exit *exit)
{
    struct profile_shape shape =
        profile_shape_begin(profile, sample_method(profile, METHOD_GENERATED, "f", ""));

    profile->unit = profile_intern(profile, unit);
    sample_block(profile, 10, OPCODES("a", "b", "c"), isa, hex);
    assert_int_not_equal(profile_shape_end(profile, &shape, &error), NONE);
    assert_true(!exit || array_push(&profile->exits, *exit));
}

static void expect_of_code(const char *unit, iprof_isa isa, const char *hex, const struct profile_exit *exit,
                           const char *filter, uint64_t count, bool estimate)
{
    struct profile profile = {0};

    build_one_block(&profile, unit, isa, hex, exit);
    expect(&profile, filter, count, estimate);
    profile_free(&profile);
}

static void an_exit_without_an_address_is_exact_only_in_machine_units(void **state)
{
    const struct profile_exit exit = {0, 1, NONE, 4, .inlined = NONE, .target = NONE};

    (void)state;
    expect_of_code("machine", IPROF_ISA_X86_64, "90 90 c3", &exit, "mnemonic=nop", 16, false);
    expect_of_code("machine", IPROF_ISA_X86_64, "90 90 c3", &exit, "mnemonic=nop and opcode=b", 6, false);
    expect_of_code("bytecode", IPROF_ISA_X86_64, "90 90 c3", &exit, "mnemonic=nop", 16, true);
}

static void the_frame_pointer_is_the_stack_unless_it_is_reused(void **state)
{
    (void)state;
    expect_of_code("", IPROF_ISA_X86_64, "4889e5 488b45f8", NULL, "class=stack", 10, false); /* rbp = rsp */
    expect_of_code("", IPROF_ISA_X86_64, "4889fd 488b45f8", NULL, "class=stack", 0, false);  /* rbp = rdi */
}

static void knows_other_machines(void **state)
{
    (void)state;
    expect_of_code("", IPROF_ISA_AARCH64, "fd030091 2000020b", NULL, "register=fp,x1", 20, false);
    expect_of_code("", IPROF_ISA_AARCH64, "ffffffff c0035fd6", NULL, "class=unknown or mnemonic=b.eq", 10,
                   false);
    expect_of_code("", IPROF_ISA_THUMB, "0130 6044", NULL, "mnemonic=add", 20, false);
    expect_of_code("", IPROF_ISA_THUMB, "0130 6044", NULL, "mnemonic=adds or register=r12", 20, false);
    expect_of_code("", IPROF_ISA_X86, "88c4", NULL, "all(register=eax)", 10, false);
    expect_of_code("", IPROF_ISA_X86_64, "06 06 c3", NULL, "mnemonic=unknown", 20, true);
}

static void the_mix_agrees_with_counters(void **state)
{
    struct mix mix;
    uint64_t stacked = 0;
    char filter[64];

    (void)state;
    assert_true(mix_compute(&mix, &sample, &error));
    assert_int_equal(mix.all.executed, 335);
    assert_int_equal(mix.methods[SAMPLE_MAIN].covered, 225);
    assert_string_equal(mix.mnemonics.at[mix.all.mnemonics.first].name, "add");
    span_each (n, mix.all.mnemonics) {
        snprintf(filter, sizeof filter, "mnemonic=%s", mix.mnemonics.at[n].name);
        exactly(filter, mix.mnemonics.at[n].executed);
    }
    for (int n = 0; n < CLASSES; n++) {
        snprintf(filter, sizeof filter, "class=%s", class_names[n]);
        exactly(filter, mix.all.classes[n]);
        stacked += n < MAIN_CLASSES ? mix.all.main[n] : 0;
    }
    assert_int_equal(stacked, 335);
    mix_free(&mix);
}

static void a_word_need_be_in_only_one_side_of_a_diff(void **state)
{
    struct profile other = {0};
    struct filters filters = {0};
    struct filter_values both[2];

    (void)state;
    build_one_block(&other, "bytecode", IPROF_ISA_X86_64, NULL, NULL);
    assert_true(filters_add(&filters, "x: class=call and helper=allocate", &error));
    assert_true(filters_evaluate(&filters, (const struct profile *[]){&other, &sample}, both, 2, &error));
    assert_int_equal(both[0].uncovered, 30);
    assert_int_equal(both[1].columns.at[0].all, 10);
    filter_values_free(&both[0]);
    filter_values_free(&both[1]);
    filters_free(&filters);
    profile_free(&other);
}

static void refuses_a_count_that_overflows(void **state)
{
    struct profile profile = {0};
    struct mix mix;

    (void)state;
    build_one_block(&profile, "", IPROF_ISA_X86_64, "9090909090", NULL);
    profile.blocks.at[0].runs = UINT64_MAX / 4;
    refused(&profile, "x: mnemonic=nop", "2^64");
    assert_false(mix_compute(&mix, &profile, &error));
    profile.blocks.at[0].runs = UINT64_MAX / 5;
    expect(&profile, "mnemonic=nop", UINT64_MAX, false);
    profile_free(&profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_machine_instructions),
        cmocka_unit_test(tests_operands),
        cmocka_unit_test(counts_opcodes_and_calls_without_code),
        cmocka_unit_test(joins_code_with_opcodes_and_calls),
        cmocka_unit_test(splits_by_block_and_thread),
        cmocka_unit_test(reads_files_as_people_save_them),
        cmocka_unit_test(names_the_place_and_the_nearest_word),
        cmocka_unit_test(refuses_what_is_past_its_limits),
        cmocka_unit_test(an_exit_without_an_address_is_exact_only_in_machine_units),
        cmocka_unit_test(the_frame_pointer_is_the_stack_unless_it_is_reused),
        cmocka_unit_test(knows_other_machines),
        cmocka_unit_test(the_mix_agrees_with_counters),
        cmocka_unit_test(a_word_need_be_in_only_one_side_of_a_diff),
        cmocka_unit_test(refuses_a_count_that_overflows),
    };

    sample_build(&sample, true);
    sample_build(&codeless, false);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
