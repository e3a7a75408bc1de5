/* The adapters' small decoder, against Capstone on random instructions. */
#include "tests/support/test.h"

#include "export/base/decode.h"

#include <capstone/capstone.h>
#include <stdlib.h>
#include <string.h>

static bool starts_with_any(const char *text, const char *const *words)
{
    while (*words && strncmp(text, *words, strlen(*words)) != 0)
        words++;
    return *words;
}

/* The address that a branch's text ends in. */
static bool names_target(csh capstone, const cs_insn *insn, uint64_t *target)
{
    const char *last = strrchr(insn->op_str, ' ') ? strrchr(insn->op_str, ' ') + 1 : insn->op_str;
    bool branches = cs_insn_group(capstone, insn, CS_GRP_JUMP) ||
                    cs_insn_group(capstone, insn, CS_GRP_CALL) ||
                    cs_insn_group(capstone, insn, CS_GRP_BRANCH_RELATIVE) ||
                    !strncmp(insn->mnemonic, "bc.", 3); /* Capstone 5 puts it in no group. */
    char *end;

    *target = strtoull(last + (*last == '#'), &end, 0);
    return branches && !*end && end > last && !strchr(insn->op_str, ':') &&
           !starts_with_any(insn->mnemonic, (const char *[]){"lcall", "ljmp", "xbegin", NULL});
}

static void compare(csh capstone, iprof_isa isa, const cs_insn *insn, unsigned *branches, unsigned *harmless)
{
    static const char *const only_addresses[] = {"lea", "nop", "adr", NULL};
    static const char *const transfers[] = {"ld", "st", "push", "pop", "vld", "vst", "div", "idiv", NULL};
    struct control_effect ours =
        decode_control(isa, &(struct guest_instruction){insn->address, insn->bytes, insn->size});
    bool direct = ours.branch == BRANCH_CALL || ours.branch == BRANCH_JUMP;
    bool is_x86 = isa == IPROF_ISA_X86 || isa == IPROF_ISA_X86_64;
    bool memory = strchr(insn->op_str, '[') && (is_x86 || strstr(insn->op_str, ", ["));
    uint64_t target;

    if (is_x86 && (memchr(insn->bytes, 0x66, insn->size) || memchr(insn->bytes, 0x67, insn->size)))
        return; /* Size prefixes on branches are read in more than one way. */
    if (direct != names_target(capstone, insn, &target) || (direct && target != ours.target))
        fail_msg("%s %s: target %#lx", insn->mnemonic, insn->op_str, (unsigned long)ours.target);
    if (ours.hazard == HAZARD_NONE && !starts_with_any(insn->mnemonic, only_addresses) &&
        (memory || starts_with_any(insn->mnemonic, transfers)))
        fail_msg("%s %s is not harmless", insn->mnemonic, insn->op_str);
    *branches += direct;
    *harmless += ours.hazard == HAZARD_NONE;
}

static void check(iprof_isa isa, cs_arch arch, cs_mode mode)
{
    uint64_t seed = isa;
    unsigned branches = 0, harmless = 0;
    csh capstone;

    assert_int_equal(cs_open(arch, mode, &capstone), CS_ERR_OK);
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    for (int trial = 0; trial < 40000; trial++) {
        uint8_t bytes[15];
        cs_insn *insn;

        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)random_below(&seed, 256);
        if (cs_disasm(capstone, bytes, sizeof bytes,
                      0x40000000 + (isa == IPROF_ISA_THUMB ? (unsigned)trial % 2 * 2 : 0), 1, &insn)) {
            compare(capstone, isa, insn, &branches, &harmless);
            cs_free(insn, 1);
        }
    }
    cs_close(&capstone);
    assert_true(branches > 1000 && harmless > 1000);
}

static void branches_and_hazards_agree_with_capstone(void **state)
{
    (void)state;
    check(IPROF_ISA_AARCH64, CS_ARCH_ARM64, CS_MODE_ARM);
    check(IPROF_ISA_ARM, CS_ARCH_ARM, CS_MODE_ARM);
    check(IPROF_ISA_THUMB, CS_ARCH_ARM, CS_MODE_THUMB);
    check(IPROF_ISA_X86_64, CS_ARCH_X86, CS_MODE_64);
    check(IPROF_ISA_X86, CS_ARCH_X86, CS_MODE_32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(branches_and_hazards_agree_with_capstone)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
