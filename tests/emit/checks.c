/* The main function of emit_checks, and the helpers that its groups share. */
#include "tests/emit/checks.h"

struct subject subjects[SUBJECTS];
iprof_layout layout = {.size = sizeof layout};

#define STAT_EMITTER(amount)                                                                              \
    static int emit_add_##amount(void *code, size_t room, uint32_t id, const iprof_emit_options *options) \
    {                                                                                                     \
        return iprof_emit_stat_add(code, room, id, amount, options);                                      \
    }

STAT_EMITTER(127)
STAT_EMITTER(4095)
STAT_EMITTER(4096)
STAT_EMITTER(2147483647)

static void register_subjects(void)
{
    iprof_method_id method = iprof_method_register("subjects");
    iprof_block_id small = iprof_block_register(method, 3), large = iprof_block_register(method, 5000);
    iprof_block_id huge = iprof_block_register(method, UINT32_MAX), empty = iprof_block_register(method, 0);

    for (int i = 0; i < 5000; i++)
        iprof_block_register(method, 1);

    const struct subject all[SUBJECTS] = {
        {iprof_emit_block_enter, small, 1, 3},
        {iprof_emit_block_enter, large, 1, 5000},
        {iprof_emit_block_enter, huge, 1, UINT32_MAX},
        {iprof_emit_block_enter, empty, 1, 0},
        {iprof_emit_block_enter, iprof_block_register(method, 128), 1, 128},
        {iprof_emit_exit_take, iprof_exit_register(small, 1), 1, -2},
        {iprof_emit_exit_take, iprof_exit_register(huge, 0), 1, -(int64_t)UINT32_MAX},
        {iprof_emit_site_call, iprof_site_register(small, iprof_helper_register("helper")), 1, 0},
        {emit_add_127, iprof_stat_register("a"), 127, 0},
        {emit_add_4095, iprof_stat_register("b"), 4095, 0},
        {emit_add_4096, iprof_stat_register("c"), 4096, 0},
        {emit_add_2147483647, iprof_stat_register("d"), 2147483647, 0},
        {iprof_emit_edge_take, iprof_edge_register(small, large), 1, 0},
    };

    memcpy(subjects, all, sizeof all);
}

static uint32_t random_register(uint32_t allowed, uint64_t *seed)
{
    uint32_t number;

    do
        number = random_below(seed, 32);
    while (!(allowed >> number & 1));
    return number;
}

/* Completes a choice of scratch registers and base at random. */
static void check_around(iprof_emit_options options, bool have_base, uint64_t *seed,
                         void (*check)(const iprof_emit_options *, uint64_t *))
{
    static const int32_t offsets[] = {0, 8, 32760, 32768, 1 << 24, -8, -(1 << 20), INT32_MIN};

    options.base_offset = offsets[random_below(seed, sizeof offsets / sizeof *offsets)];
    if (!have_base)
        options.base_register = random_register(USABLE_BASES & ~options.scratch_registers, seed);
    while (__builtin_popcount(options.scratch_registers) < SCRATCHES_NEEDED)
        options.scratch_registers |=
            1U << random_register(USABLE_SCRATCHES & ~(1U << options.base_register), seed);
    check(&options, seed);
}

void for_each_form(void (*check)(const iprof_emit_options *options, uint64_t *seed))
{
    uint64_t seed = 1;

    for (uint32_t form = 0; form < 8 * (IPROF_INDIRECT + 1); form++) {
        iprof_emit_options options = {.size = sizeof options,
                                      .addressing = form / 8,
                                      .base_register = 3,
                                      .preserve_flags = form & 1,
                                      .no_signal_handlers = form & 2,
                                      .save_scratch = form & 4};

        if (options.addressing == IPROF_GS && !has_gs())
            continue;
        check(&options, &seed);
        for (uint32_t number = 0; number < 32; number++) {
            options.base_register = number;
            options.scratch_registers = 0;
            if (USABLE_BASES >> number & 1 &&
                (options.addressing == IPROF_PINNED || options.addressing == IPROF_INDIRECT))
                check_around(options, true, &seed, check);
            options.scratch_registers = 1U << number;
            if (USABLE_SCRATCHES >> number & 1)
                check_around(options, false, &seed, check);
        }
    }
}

static void gs_must_be_handed_over_first(void **state)
{
    iprof_emit_options options = {.size = sizeof options, .addressing = IPROF_GS};

    (void)state;
    assert_int_equal(iprof_emit_block_enter(NULL, 0, subjects[0].id, &options),
                     ON_X86 ? IPROF_INVALID : IPROF_UNSUPPORTED);
    assert_int_equal(iprof_use_gs(), has_gs() ? IPROF_OK : IPROF_UNSUPPORTED);
    assert_int_equal(iprof_layout_get(&layout), IPROF_OK);
    assert_int_equal(layout.gs, has_gs());
    assert_int_equal(layout.bias > INT32_MAX, getenv("CROWDED") != NULL);
}

static void nothing_is_written_when_off(void **state)
{
    uint8_t code[IPROF_EMIT_MAX_BYTES] = {0}, untouched[sizeof code] = {0};

    (void)state;
    for (size_t i = 0; i < SUBJECTS; i++) {
        assert_int_equal(subjects[i].id, 0);
        assert_int_equal(subjects[i].emit(code, sizeof code, 0, NULL), 0);
        assert_int_equal(subjects[i].emit(code, sizeof code, 1, NULL), 0);
    }
    assert_int_equal(iprof_emit_thread_check(code, sizeof code, NULL), 0);
    assert_memory_equal(code, untouched, sizeof code);
}

int main(void)
{
    const struct CMUnitTest off[] = {cmocka_unit_test(nothing_is_written_when_off)};
    const struct CMUnitTest start[] = {cmocka_unit_test(gs_must_be_handed_over_first)};

    crowd_if_asked();
    register_subjects();
    if (!getenv("IPROF"))
        return cmocka_run_group_tests(off, NULL, NULL);
    /* The cuts come first, because what is cut depends on what was ever emitted. */
    return cmocka_run_group_tests(start, NULL, NULL) || check_cuts() || check_refusals() || check_clobbers();
}
