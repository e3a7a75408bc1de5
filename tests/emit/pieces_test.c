/* iprof_emit_piece() cuts every form where Capstone says that an instruction ends. */
#include "tests/runtime/modes.h"

#include <iprof/calls.h>
#include <iprof/emit.h>

#include <capstone/capstone.h>

static void check_pieces(const uint8_t *code, int length, const iprof_emit_options *options)
{
    bool x86 = options->isa == IPROF_ISA_X86_64;
    cs_insn *instructions;
    size_t at = 0, size = (size_t)length;
    csh handle;

    assert_in_range(length, 1, IPROF_EMIT_MAX_BYTES);
    assert_int_equal(cs_open(x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, x86 ? CS_MODE_64 : CS_MODE_ARM, &handle),
                     CS_ERR_OK);

    size_t count = cs_disasm(handle, code, size, 0, 0, &instructions);

    for (size_t i = 0; i < count; at += instructions[i++].size)
        assert_int_equal(iprof_emit_piece(code + at, size - at, options->isa), instructions[i].size);
    assert_int_equal(at, size);
    assert_int_equal(iprof_emit_piece(code + at, 0, options->isa), 0);
    cs_free(instructions, count);
    cs_close(&handle);
}

static void each_piece_is_one_instruction(void **state)
{
    iprof_stat_id stat = iprof_stat_register("stat");
    uint8_t code[IPROF_EMIT_MAX_BYTES];

    (void)state;
    assert_int_equal(iprof_use_gs(), IPROF_OK);
    for (uint32_t form = 0; form < 4 * (IPROF_INDIRECT + 1) * 16; form++) {
        uint32_t base = form / 16, scratch = (base + 1) % 16;
        iprof_emit_options options = {sizeof options,
                                      IPROF_ISA_X86_64,
                                      form / 4 % 4,
                                      base,
                                      1U << scratch,
                                      .preserve_flags = form & 1,
                                      .save_scratch = form & 2};

        if (base == 4 || scratch == 4) /* The stack pointer. */
            continue;
        check_pieces(code, iprof_emit_stat_add(code, sizeof code, stat, 1, &options), &options);
        check_pieces(code, iprof_emit_stat_add(code, sizeof code, stat, 1000, &options), &options);
        check_pieces(code, iprof_emit_thread_check(code, sizeof code, &options), &options);
        if (iprof_calls_enabled())
            check_pieces(code, iprof_emit_method_leave(code, sizeof code, 8, &options), &options);
    }

    iprof_emit_options arm = {sizeof arm, IPROF_ISA_AARCH64, IPROF_INDIRECT, .base_offset = -8,
                              .save_scratch = true};

    check_pieces(code, iprof_emit_stat_add(code, sizeof code, stat, 1, &arm), &arm);
    iprof_shutdown();
}

static int run_group(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_piece_is_one_instruction)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return in_both_modes(run_group) || iprof_configure("IPROF_CALLS", "1") || in_both_modes(run_group);
}
