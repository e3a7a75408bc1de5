/* Lengths, room, and bad ids and options. */
#include "tests/emit/checks.h"

#if defined(__x86_64__)
#define OTHER_ISA IPROF_ISA_AARCH64
#define STACK_POINTER 4
#else
#define OTHER_ISA IPROF_ISA_X86_64
#define STACK_POINTER 31
#endif

#define length_with(...)                                     \
    iprof_emit_edge_take(NULL, 0, subjects[SUBJECTS - 1].id, \
                         &(iprof_emit_options){sizeof(iprof_emit_options), __VA_ARGS__})
#define check_length_with(...) \
    iprof_emit_thread_check(NULL, 0, &(iprof_emit_options){sizeof(iprof_emit_options), __VA_ARGS__})

static void a_sequence_is_written_only_if_it_fits(void **state)
{
    uint8_t code[IPROF_EMIT_MAX_BYTES] = {0}, untouched[sizeof code] = {0};
    size_t size = emitted(iprof_emit_block_enter(NULL, 0, subjects[0].id, NULL));

    (void)state;
    assert_int_equal(iprof_emit_block_enter(code, size - 1, subjects[0].id, NULL), size);
    assert_memory_equal(code, untouched, sizeof code);
    assert_int_equal(iprof_emit_block_enter(code, size, subjects[0].id, NULL), size);
    assert_memory_not_equal(code, untouched, size);
    assert_memory_equal(code + size, untouched, sizeof code - size);
}

static void an_id_must_be_a_counter_of_the_right_kind(void **state)
{
    const uint32_t bad[] = {iprof_method_register("method"), iprof_helper_register("helper"), 1000000,
                            UINT32_MAX};

    (void)state;
    for (size_t i = 0; i < SUBJECTS; i++) {
        assert_int_equal(subjects[i].emit(NULL, 0, 0, NULL), 0);
        for (size_t j = 0; j < sizeof bad / sizeof *bad; j++)
            assert_int_equal(subjects[i].emit(NULL, 0, bad[j], NULL), IPROF_INVALID);
        for (size_t j = 0; j < SUBJECTS; j++)
            assert_int_equal(subjects[i].emit(NULL, 0, subjects[j].id, NULL) > 0,
                             subjects[i].emit == subjects[j].emit ||
                                 (subjects[i].amount > 1 && subjects[j].amount > 1));
    }
}

static void bad_options_are_refused(void **state)
{
    (void)state;
    assert_int_equal(length_with(.isa = 99), IPROF_INVALID);
    assert_int_equal(length_with(.addressing = 4), IPROF_INVALID);
    assert_int_equal(length_with(.scratch_registers = 1U << STACK_POINTER | 3), IPROF_INVALID);
    assert_int_equal(length_with(.scratch_registers = 1U << 30 | 3), IPROF_INVALID);
    assert_int_equal(length_with(.addressing = IPROF_PINNED, .base_register = STACK_POINTER), IPROF_INVALID);
    assert_int_equal(length_with(.addressing = IPROF_PINNED, .base_register = 32), IPROF_INVALID);
    assert_int_equal(length_with(.addressing = IPROF_PINNED, .scratch_registers = 1, .preserve_flags = true),
                     IPROF_INVALID);
    assert_int_equal(check_length_with(.addressing = IPROF_PINNED, .scratch_registers = 1), IPROF_INVALID);
    assert_int_equal(length_with(.isa = IPROF_ISA_THUMB, .addressing = IPROF_PINNED), IPROF_UNSUPPORTED);
    assert_int_equal(length_with(.isa = OTHER_ISA), IPROF_UNSUPPORTED);
    assert_int_equal(check_length_with(.isa = OTHER_ISA, .addressing = IPROF_PINNED), IPROF_UNSUPPORTED);
    assert_true(length_with(.isa = OTHER_ISA, .addressing = IPROF_PINNED) > 0);
    assert_true(length_with(.isa = OTHER_ISA, .addressing = IPROF_INDIRECT) > 0);
    assert_int_equal(length_with(.isa = IPROF_ISA_AARCH64, .addressing = IPROF_INDIRECT, .base_offset = 4),
                     IPROF_INVALID);
    assert_int_equal(length_with(.addressing = IPROF_INDIRECT, .base_register = STACK_POINTER),
                     IPROF_INVALID);
    assert_int_equal(iprof_emit_stat_add(NULL, 0, iprof_stat_register("a"), 1U << 31, NULL), IPROF_INVALID);
}

static void options_carry_their_size(void **state)
{
    struct {
        iprof_emit_options known;
        uint32_t unknown;
    } newer = {{.size = sizeof newer}, 0};
    uint32_t id = subjects[0].id;

    (void)state;
    assert_int_equal(iprof_emit_block_enter(NULL, 0, id, &newer.known),
                     iprof_emit_block_enter(NULL, 0, id, NULL));
    newer.unknown = 1;
    assert_int_equal(iprof_emit_block_enter(NULL, 0, id, &newer.known), IPROF_INVALID);
    newer.known = (iprof_emit_options){offsetof(iprof_emit_options, base_offset), .save_scratch = true};
    assert_int_equal(iprof_emit_block_enter(NULL, 0, id, &newer.known),
                     iprof_emit_block_enter(NULL, 0, id, NULL));
    newer.known.size = 0;
    assert_int_equal(iprof_emit_block_enter(NULL, 0, id, &newer.known), IPROF_INVALID);
}

static void lengths_are_as_documented(void **state)
{
    (void)state;
#if defined(__x86_64__)
    int lock = layout.atomic, far = has_gs() ? 0 : 10;

    assert_int_equal(length_with(.addressing = IPROF_THREAD_LOCAL), 17 + lock + far);
    assert_int_equal(length_with(.addressing = IPROF_PINNED), 8 + lock);
    assert_int_equal(length_with(.addressing = IPROF_GS), far ? IPROF_INVALID : 10 + lock);
    assert_int_equal(length_with(.preserve_flags = true), 39 + lock + far);
    assert_int_equal(length_with(.addressing = IPROF_PINNED, .preserve_flags = true), 21 + lock);
    assert_int_equal(length_with(.addressing = IPROF_GS, .preserve_flags = true),
                     far ? IPROF_INVALID : 23 + lock);
    assert_int_equal(length_with(.addressing = IPROF_INDIRECT), 15 + lock);
    assert_int_equal(length_with(.addressing = IPROF_INDIRECT, .preserve_flags = true), 37 + lock);
    assert_int_equal(length_with(.addressing = IPROF_INDIRECT, .save_scratch = true), 32 + lock);
    assert_int_equal(length_with(.addressing = IPROF_PINNED, .save_scratch = true), 8 + lock);
    assert_int_equal(check_length_with(.preserve_flags = false), 37);
    assert_int_equal(check_length_with(.preserve_flags = true), 44);
#else
    assert_in_range(length_with(.addressing = IPROF_THREAD_LOCAL), 7 * 4, 14 * 4);
    assert_in_range(length_with(.addressing = IPROF_PINNED), 3 * 4, 10 * 4);
    assert_int_equal(check_length_with(.preserve_flags = false), 13 * 4);
#endif
}

int check_refusals(void)
{
    const struct CMUnitTest refusals[] = {
        cmocka_unit_test(a_sequence_is_written_only_if_it_fits),
        cmocka_unit_test(an_id_must_be_a_counter_of_the_right_kind),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(options_carry_their_size),
        cmocka_unit_test(lengths_are_as_documented),
    };

    return cmocka_run_group_tests(refusals, NULL, NULL);
}
