/* Instructions as the architecture manuals describe them, including those that Capstone's flags get wrong. */
#include "tests/support/test.h"

#include "export/command/disassembly/decoder.h"
#include "tests/code/hex.h"

/*
 * An operand is a register, an immediate, an address, or memory that is on the stack, constant or neither
 * (m). It is Read, Written or Both.
 */
static const struct {
    iprof_isa isa;
    const char *hex, *expected;
} cases[] = {
    // clang-format off
    {IPROF_ISA_X86_64, "0f2907", "movaps: vector store: mW rR"}, /* movaps [rdi], xmm0 */
    {IPROF_ISA_X86_64, "c5fe7f4c2408", "vmovdqu: vector stack store: sW rR"}, /* vmovdqu [rsp+8], ymm1 */
    {IPROF_ISA_X86_64, "f20f1110", "movsd: float store: mW rR"}, /* movsd [rax], xmm2 */
    {IPROF_ISA_X86_64, "f20f580510000000", "addsd: float load: rB cR"}, /* addsd xmm0, [rip+16] */
    {IPROF_ISA_X86_64, "c4e275b8c2", "vfmadd231ps: vector float: rB rR rR"}, /* vfmadd231ps ymm0, ymm1, ymm2 */
    {IPROF_ISA_X86_64, "660f3839c1", "pminsd: vector: rB rR"}, /* pminsd xmm0, xmm1 */
    {IPROF_ISA_X86_64, "62b365201fd104", "vpcmpneqd: vector: rW rR rR"}, /* vpcmpneqd k2, ymm19, ymm17 */
    {IPROF_ISA_X86_64, "f2480f2c07", "cvttsd2si: float load: rW mR"}, /* cvttsd2si rax, qword ptr [rdi] */
    {IPROF_ISA_X86_64, "dd5df8", "fstp: float stack store: sW"}, /* fstp qword ptr [rbp-8] */
    {IPROF_ISA_X86_64, "dc00", "fadd: float load: mR"}, /* fadd qword ptr [rax] */
    {IPROF_ISA_X86_64, "8507", "test: load arithmetic: mR rR"}, /* test [rdi], eax */
    {IPROF_ISA_X86_64, "0107", "add: store load arithmetic: mB rR"}, /* add [rdi], eax */
    {IPROF_ISA_X86_64, "6bc109", "imul: arithmetic: rW rR iR"}, /* imul eax, ecx, 9 */
    {IPROF_ISA_X86_64, "488d442408", "lea: arithmetic: rW a-"}, /* lea rax, [rsp+8] */
    {IPROF_ISA_X86_64, "0f1f00", "nop: other: a-"}, /* nop dword ptr [rax] */
    {IPROF_ISA_X86_64, "0f1808", "prefetcht0: other: a-"}, /* prefetcht0 [rax] */
    {IPROF_ISA_X86_64, "ff30", "push: stack store load: mR sW"}, /* push qword ptr [rax] */
    {IPROF_ISA_X86_64, "5b", "pop: stack load: rW sR"}, /* pop rbx */
    {IPROF_ISA_X86_64, "64488b042528000000", "mov: load: rW mR"}, /* mov rax, fs:[40] */
    {IPROF_ISA_X86_64, "890508000000", "mov: store: mW rR"}, /* mov [rip+8], eax */
    {IPROF_ISA_X86_64, "0f9400", "sete: store: mW"}, /* sete byte ptr [rax] */
    {IPROF_ISA_X86_64, "0f4407", "cmove: load: rB mR"}, /* cmove eax, [rdi] */
    {IPROF_ISA_X86_64, "f00fc107", "xadd: atomic store load arithmetic: mB rB"}, /* lock xadd [rdi], eax */
    {IPROF_ISA_X86_64, "8707", "xchg: atomic store load: mB rB"}, /* xchg [rdi], eax */
    {IPROF_ISA_X86_64, "f3a4", "movsb: store load: mW mR"}, /* rep movsb */
    {IPROF_ISA_X86_64, "ffd0", "call: call stack store indirect: rR sW"}, /* call rax */
    {IPROF_ISA_X86_64, "ff20", "jmp: branch load indirect: mR"}, /* jmp qword ptr [rax] */
    {IPROF_ISA_X86_64, "c3", "ret: branch stack load return: sR"}, /* ret */
    {IPROF_ISA_X86, "8b442404", "mov: stack load: rW sR"}, /* mov eax, [esp+4] */
    {IPROF_ISA_X86, "40", "inc: arithmetic: rB"}, /* inc eax */
    {IPROF_ISA_X86, "dd0500100000", "fld: float load: cR"}, /* fld qword ptr [4096] */
    {IPROF_ISA_AARCH64, "fd7bbfa9", "stp: stack store: rR rR sW"}, /* stp x29, x30, [sp, #-16]! */
    {IPROF_ISA_AARCH64, "4004c1a8", "ldp: load: rW rW mR iR"}, /* ldp x0, x1, [x2], #16 */
    {IPROF_ISA_AARCH64, "80000058", "ldr: load: rW cR"}, /* ldr x0, #16 */
    {IPROF_ISA_AARCH64, "a00700fd", "str: float stack store: rR sW"}, /* str d0, [x29, #8] */
    {IPROF_ISA_AARCH64, "2000c03d", "ldr: vector load: rW mR"}, /* ldr q0, [x1] */
    {IPROF_ISA_AARCH64, "62fc01c8", "stlxr: atomic store: rW rR mW"}, /* stlxr w1, x2, [x3] */
    {IPROF_ISA_AARCH64, "4100e0f8", "ldaddal: atomic store load: rR rW mB"}, /* ldaddal x0, x1, [x2] */
    {IPROF_ISA_AARCH64, "e17fe008", "casab: atomic stack store load: rB rR sB"}, /* casab w0, w1, [sp] */
    {IPROF_ISA_AARCH64, "1f0400f1", "cmp: arithmetic: rR iR"}, /* cmp x0, #1 */
    {IPROF_ISA_AARCH64, "200002eb", "subs: arithmetic: rW rR rR"}, /* subs x0, x1, x2 */
    {IPROF_ISA_AARCH64, "2000a0f2", "movk: other: rB iR"}, /* movk x0, #1, lsl #16 */
    {IPROF_ISA_AARCH64, "20cc224e", "fmla: vector float: rB rR rR"}, /* fmla v0.4s, v1.4s, v2.4s */
    {IPROF_ISA_AARCH64, "2084a24e", "add: vector: rW rR rR"}, /* add v0.4s, v1.4s, v2.4s */
    {IPROF_ISA_AARCH64, "41000054", "b.ne: branch conditional: iR"}, /* b.ne #8 */
    {IPROF_ISA_AARCH64, "400000b4", "cbz: branch conditional: rR iR"}, /* cbz x0, #8 */
    {IPROF_ISA_AARCH64, "20003fd6", "blr: call indirect: rR"}, /* blr x1 */
    {IPROF_ISA_AARCH64, "c0035fd6", "ret: branch return:"}, /* ret */
    {IPROF_ISA_ARM, "10402de9", "push: stack store: rR rR sW"}, /* push {r4, lr} */
    {IPROF_ISA_ARM, "1080bde8", "pop: branch stack load return: rW rW sR"}, /* pop {r4, pc} */
    {IPROF_ISA_ARM, "0600b0e8", "ldm: load: rB rW rW mR"}, /* ldm r0!, {r1, r2} */
    {IPROF_ISA_ARM, "08009fe5", "ldr: load: rW cR"}, /* ldr r0, [pc, #8] */
    {IPROF_ISA_ARM, "910f82e1", "strex: atomic store: rW rR mW"}, /* strex r0, r1, [r2] */
    {IPROF_ISA_ARM, "9f0c91e1", "lda: atomic load: rW mR"}, /* lda r0, [r1] */
    {IPROF_ISA_ARM, "02009100", "add: arithmetic: rW rR rR"}, /* addseq r0, r1, r2 */
    {IPROF_ISA_ARM, "0101a0e1", "lsl: arithmetic: rW rR iR"}, /* lsl r0, r1, #2 */
    {IPROF_ISA_ARM, "920381e0", "umull: arithmetic: rW rW rR rR"}, /* umull r0, r1, r2, r3 */
    {IPROF_ISA_ARM, "020b31ee", "vadd: float: rW rR rR"}, /* vadd.f64 d0, d1, d2 */
    {IPROF_ISA_ARM, "020821f2", "vadd: vector: rW rR rR"}, /* vadd.i32 d0, d1, d2 */
    {IPROF_ISA_ARM, "1eff2f01", "bx: branch conditional return: rR"}, /* bxeq lr */
    {IPROF_ISA_ARM, "0200009a", "bls: branch conditional: iR"}, /* bls #8 */
    {IPROF_ISA_ARM, "020000eb", "bl: call: iR"}, /* bl #8 */
    {IPROF_ISA_THUMB, "0130", "add: arithmetic: rB iR"}, /* adds r0, #1 */
    {IPROF_ISA_THUMB, "7860", "str: stack store: rR sW"}, /* str r0, [r7, #4] */
    {IPROF_ISA_THUMB, "d2e90001", "ldrd: load: rW rW mR"}, /* ldrd r0, r1, [r2] */
    {IPROF_ISA_THUMB, "dfe800f0", "tbb: branch load indirect: cR"}, /* tbb [pc, r0] */
    {IPROF_ISA_THUMB, "20b1", "cbz: branch conditional: rR iR"}, /* cbz r0, #8 */
    {IPROF_ISA_THUMB, "41f00080", "bne: branch conditional: iR"}, /* bne.w #4096 */
    {IPROF_ISA_THUMB, "9847", "blx: call indirect: rR"}, /* blx r3 */
    /* Capstone 4 and 5 have different names for these. */
    {IPROF_ISA_X86_64, "dff1", "fcomip: float: rR"},
    {IPROF_ISA_X86_64, "ff1a", "lcall: call stack store load indirect: mR sW"},
    {IPROF_ISA_AARCH64, "020080d2", "movz: other: rW iR"},
    {IPROF_ISA_AARCH64, "03008092", "movn: other: rW iR"},
    {IPROF_ISA_AARCH64, "401c0c4e", "ins: vector: rB rR"},
    {IPROF_ISA_ARM, "00f02003", "nop: other:"}, /* nopeq */
    {IPROF_ISA_ARM, "87020993", "movw: other: rW iR"}, /* movwls r0, #0x9287 */
    {IPROF_ISA_THUMB, "0800", "mov: other: rW rR"}, /* movs r0, r1 */
    {IPROF_ISA_THUMB, "30bf", "wfi: other:"},
    {IPROF_ISA_THUMB, "0df2244d", "addw: arithmetic: rW rR iR"},
    {IPROF_ISA_THUMB, "b7ee007b", "vmov: float: rW iR"}, /* vmov.f64 d7, #1.0 */
    {IPROF_ISA_THUMB, "f1ee10fa", "vmrs: float: rW rR"}, /* vmrs apsr_nzcv, fpscr */
    {IPROF_ISA_X86_64, "06", "unknown: unknown:"},
    {IPROF_ISA_AARCH64, "ffffffff", "unknown: unknown:"},
    {IPROF_ISA_AARCH64, "1f20", "unknown: unknown:"}, /* Half of a nop. */
    // clang-format on
};

static void describe(struct sink *out, const struct decoder *decoder, const struct instruction *instruction)
{
    sink_printf(out, "%s:", decoder_word(decoder, instruction->mnemonic));
    for (enum instruction_class n = 0; n < CLASSES; n++)
        if (instruction_is(instruction, n))
            sink_printf(out, " %s", class_names[n]);
    sink_char(out, ':');
    for (unsigned n = 0; n < instruction->operand_count; n++) {
        const struct operand *operand = &instruction->operands[n];

        sink_printf(out, " %c%c", operand->area ? "-scm"[operand->area] : "rimao"[operand->kind],
                    "-RWB"[operand->role]);
    }
    sink_char(out, '\0');
}

static void describes_each_case(void **state)
{
    struct decoder decoder = {0};
    struct error error;

    (void)state;
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        struct sink out = SINK_IN_MEMORY;
        uint8_t bytes[16];
        uint32_t size = from_hex(bytes, cases[n].hex);

        assert_true(decoder_start(&decoder, cases[n].isa, &error));

        struct decoded decoded = decoder_next(&decoder, cases[n].isa, bytes, size);

        describe(&out, &decoder, decoder_instruction(&decoder, decoded.instruction));
        assert_string_equal(out.bytes, cases[n].expected);
        assert_int_equal(decoded.size, size);
        sink_finish(&out);
    }
    decoder_free(&decoder);
}

static void keeps_its_place_after_a_newer_vector_instruction(void **state)
{
    struct decoder decoder = {0};
    struct error error;
    uint8_t bytes[16];
    uint32_t size = from_hex(bytes, "62f37d48 ce 8424 01000000 07 c3"); /* vgf2p8affineqb, then ret. */

    (void)state;
    assert_true(decoder_start(&decoder, IPROF_ISA_X86_64, &error));

    struct decoded decoded = decoder_next(&decoder, IPROF_ISA_X86_64, bytes, size);

    assert_int_equal(decoded.size, size - 1);
    assert_false(decoded.size_is_guess);
    decoder_free(&decoder);
}

static const char *thumb_spelling(struct decoder *decoder, const char *hex)
{
    uint8_t bytes[4];
    uint32_t size = from_hex(bytes, hex),
             index = decoder_next(decoder, IPROF_ISA_THUMB, bytes, size).instruction;

    return decoder_word(decoder, decoder_instruction(decoder, index)->spelling);
}

static void follows_thumb_it_blocks(void **state)
{
    struct decoder decoder = {0};
    struct error error;

    (void)state;
    assert_true(decoder_start(&decoder, IPROF_ISA_THUMB, &error));
    assert_string_equal(thumb_spelling(&decoder, "0130"), "adds");
    assert_string_equal(thumb_spelling(&decoder, "0cbf"), "ite");
    assert_string_equal(thumb_spelling(&decoder, "0130"), "addeq");
    assert_string_equal(thumb_spelling(&decoder, "0130"), "addne");
    assert_string_equal(thumb_spelling(&decoder, "0130"), "adds");

    assert_string_equal(thumb_spelling(&decoder, "0cbf"), "ite");
    assert_true(decoder_start(&decoder, IPROF_ISA_THUMB, &error));
    assert_string_equal(thumb_spelling(&decoder, "0138"), "subs");
    decoder_free(&decoder);
}

static void the_cache_changes_nothing(void **state)
{
    static uint8_t bytes[1 << 17];
    uint64_t seed = 7;

    (void)state;
    for (size_t n = 0; n < sizeof bytes; n++)
        bytes[n] = (uint8_t)(random_below(&seed, 8) ? random_below(&seed, 256) : 0x0f);
    for (uint32_t isa = IPROF_ISA_X86; isa <= IPROF_ISA_X86_64; isa++) {
        struct decoder cached = {0}, plain = {.bypass_cache = true};
        struct error error;

        assert_true(decoder_start(&cached, isa, &error) && decoder_start(&plain, isa, &error));
        for (size_t at = 0; at < sizeof bytes; at++) {
            struct decoded ours = decoder_next(&cached, isa, bytes + at, sizeof bytes - at);
            struct decoded theirs = decoder_next(&plain, isa, bytes + at, sizeof bytes - at);

            assert_int_equal(ours.instruction, theirs.instruction);
            assert_int_equal(ours.size, theirs.size);
        }
        decoder_free(&cached);
        decoder_free(&plain);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(describes_each_case),
        cmocka_unit_test(keeps_its_place_after_a_newer_vector_instruction),
        cmocka_unit_test(follows_thumb_it_blocks),
        cmocka_unit_test(the_cache_changes_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
