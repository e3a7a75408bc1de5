/* Describes ARM and Thumb instructions. By default the first operand is written and the rest are read. */
#include "export/command/disassembly/isa/isa.h"

enum {
    LOADS = TRAIT(0),
    STORES = TRAIT(1),
    LIST_ON_STACK = TRAIT(2),
    LIST_AT_FIRST = TRAIT(3), /* The first operand is the base of a list of registers. */
    READS_FIRST = TRAIT(4),
    UPDATES_FIRST = TRAIT(5),
    WRITES_TWO = TRAIT(6),
    BINARY = TRAIT(7),       /* With only two operands, the first is also an input. */
    STATUS_FIRST = TRAIT(8), /* An exclusive store reports success there. */
    PREFETCHES = TRAIT(9),
    EXTENSION = TRAIT(10), /* VFP or NEON. */
    NEON_ONLY = TRAIT(11),
    SHIFTS = TRAIT(12),
};

static const struct isa_rule rules[] = {
    {BIT(CLASS_BRANCH) | READS_FIRST, "b beq bne bh[is] bl[eost] bmi bpl bv[cs] bg[et] bx bxj"},
    {BIT(CLASS_BRANCH) | BIT(CLASS_CONDITIONAL) | READS_FIRST, "cbz cbnz"},
    {BIT(CLASS_BRANCH) | BIT(CLASS_INDIRECT), "tb[bh]"},
    {BIT(CLASS_BRANCH) | BIT(CLASS_RETURN), "eret"},
    {BIT(CLASS_CALL) | READS_FIRST, "bl blx"},
    {BIT(CLASS_ARITHMETIC),
     "ad[cdr] addw and asr bf[ci] bic clz cm[np] crc32* eor ls[lr] ml[as] mul mvn or[nr] "
     "pkh* q* rbit rev* ror rrx rs[bc] sbc sub subw teq tst [su]add* [su]asx [su]bfx "
     "[su]div [su]h[as][dsau][dxb]* sm[lmu]* um* uq* [su]sa* [su]sub* [su]xt*"},
    {BIT(CLASS_ATOMIC), "ldrex* strex* lda* stl* swp*"},
    {BIT(CLASS_VECTOR), "aes* sha[12]*"},
    {LOADS, "ld* vld* fldm* pop vpop swp*"},
    {STORES, "st* vst* fstm* push vpush swp*"},
    {LIST_ON_STACK, "push pop vpush vpop"},
    {LIST_AT_FIRST, "ldm* stm* [fv]ldm* [fv]stm*"},
    {READS_FIRST, "cm[np] teq tst vcmp* msr vmsr mcr*"},
    {UPDATES_FIRST,
     "movt bf[ci] [su]mlal* smlsld* umaal vml[as]* vnml[as] vf*m[as] vb[is][ftl] vaba* vs[lr]i "
     "v*sra vpadal vqdml* vtbx vswp vtrn vuzp vzip aes[de]"},
    {WRITES_TWO, "[su]mull [su]mlal* smlsld* umaal vswp vtrn vuzp vzip"},
    {BINARY, "ad[cd] and asr bic eor ls[lr] mul orr ror sbc sub"},
    {SHIFTS, "asr ls[lr] ror"},
    {STATUS_FIRST, "strex* stlex*"},
    {PREFETCHES, "pl[di]*"},
    {EXTENSION, "v* fldm* fstm*"},
    {NEON_ONLY, "vld[1-4] vst[1-4]"},
    {0},
};

/* The role of register `n` of the `count` that precede any memory operand. */
static unsigned register_role(const struct decoding *decoding, unsigned n, unsigned count)
{
    const cs_arm *arm = &decoding->insn->detail->arm;
    uint32_t traits = decoding->traits;

    if (n >= count || traits & READS_FIRST)
        return ROLE_READ;
    if (n == 0 && traits & LIST_AT_FIRST)
        return arm->writeback ? ROLE_BOTH : ROLE_READ;
    if (traits & STORES)
        return n == 0 && traits & (STATUS_FIRST | LOADS) ? ROLE_WRITTEN : ROLE_READ;
    if (traits & LOADS)
        return ROLE_WRITTEN;
    /* vmov can split a d register into two general ones. */
    bool splits = decoding->insn->id == ARM_INS_VMOV && count > 2 && arm->operands[1].reg >= ARM_REG_R0 &&
                  arm->operands[1].reg <= ARM_REG_R12 && arm->operands[0].reg >= ARM_REG_R0 &&
                  arm->operands[0].reg <= ARM_REG_R12;

    if (n > (splits || traits & WRITES_TWO ? 1U : 0U))
        return ROLE_READ;
    if (traits & BINARY && count == 2 && !arm->operands[1].shift.type)
        return ROLE_BOTH;
    return traits & UPDATES_FIRST ? ROLE_BOTH : ROLE_WRITTEN;
}

static unsigned memory_role(uint32_t traits)
{
    if (traits & PREFETCHES)
        return 0;
    return !(traits & STORES) ? ROLE_READ : traits & LOADS ? ROLE_BOTH : ROLE_WRITTEN;
}

static void add_operands(const struct isa *isa, struct decoding *decoding, const cs_arm *arm)
{
    unsigned before_memory = 0, role = memory_role(decoding->traits);

    while (before_memory < arm->op_count && arm->operands[before_memory].type != ARM_OP_MEM)
        before_memory++;
    for (unsigned n = 0; n < arm->op_count; n++) {
        const cs_arm_op *op = &arm->operands[n];

        if (op->type == ARM_OP_REG)
            add_register(decoding, (unsigned)op->reg, register_role(decoding, n, before_memory));
        else if (op->type == ARM_OP_MEM)
            add_memory(isa, decoding, op->mem.base, op->mem.index, role);
        else
            add_plain(decoding,
                      op->type == ARM_OP_IMM || op->type == ARM_OP_FP ? KIND_IMMEDIATE : KIND_OTHER);
    }
    /* Capstone folds the amount in "lsl r0, r1, #2" into the operand before it. */
    if (decoding->traits & SHIFTS && arm->op_count == 2 && arm->operands[1].shift.type)
        add_plain(decoding, KIND_IMMEDIATE);
    end_named_operands(decoding);
    if (decoding->traits & LIST_ON_STACK)
        add_memory(isa, decoding, ARM_REG_SP, 0, role);
    else if (decoding->traits & LIST_AT_FIRST)
        add_memory(isa, decoding, (unsigned)arm->operands[0].reg, 0, role);
}

/* Any instruction that writes pc is a branch, and one that takes it from lr or the stack is a return. */
static uint32_t flow_classes(const struct decoding *decoding, const cs_arm *arm)
{
    const struct instruction *instruction = &decoding->instruction;
    uint32_t classes = decoding->traits & (BIT(CLASS_BRANCH) | BIT(CLASS_CALL));
    bool computed = classes && instruction->operand_count && instruction->operands[0].kind == KIND_REGISTER &&
                    !(decoding->traits & BIT(CLASS_CONDITIONAL));
    bool from_caller = false;

    for (unsigned n = 0; n < instruction->operand_count; n++) {
        const struct operand *operand = &instruction->operands[n];

        if (operand->reg == ARM_REG_PC && operand->role & ROLE_WRITTEN) {
            classes = BIT(CLASS_BRANCH);
            computed = true;
        }
        from_caller |= operand->base == ARM_REG_SP || operand->reg == ARM_REG_LR;
    }
    if (computed)
        classes |= from_caller && classes & BIT(CLASS_BRANCH) ? BIT(CLASS_RETURN) : BIT(CLASS_INDIRECT);
    if (classes && arm->cc != ARM_CC_AL && arm->cc != ARM_CC_INVALID)
        classes |= BIT(CLASS_CONDITIONAL);
    return classes;
}

/* NEON works on q registers, or on d registers as anything but one double. */
static uint32_t extension_classes(const struct decoding *decoding, const cs_arm *arm)
{
    const char *type = strchr(decoding->insn->mnemonic, '.');
    bool floating = type && strstr(type, ".f"), doubles = false, singles = false, quads = false;

    for (unsigned n = 0; n < arm->op_count; n++) {
        int reg = arm->operands[n].type == ARM_OP_REG ? arm->operands[n].reg : 0;

        singles |= reg >= ARM_REG_S0 && reg <= ARM_REG_S31;
        doubles |= reg >= ARM_REG_D0 && reg <= ARM_REG_D31;
        quads |= reg >= ARM_REG_Q0 && reg <= ARM_REG_Q15;
    }

    bool bitwise =
        !type && !(decoding->traits & (LOADS | STORES)) && strcmp(decoding->mnemonic.text, "vmov") != 0;
    bool packed = doubles && !singles && (bitwise || (type && !strstr(type, "f64")));

    if (!quads && !packed && !(decoding->traits & NEON_ONLY))
        return BIT(CLASS_FLOAT);
    return BIT(CLASS_VECTOR) | (floating ? BIT(CLASS_FLOAT) : 0);
}

/* The spelling, less its data type and condition. */
static void name_as_spelt(struct decoding *decoding)
{
    arm_cc condition = decoding->insn->detail->arm.cc;
    size_t length = strcspn(decoding->spelling.text, ".");

    decoding->mnemonic = decoding->spelling;
    decoding->mnemonic.text[length - (condition != ARM_CC_AL && condition != ARM_CC_INVALID ? 2 : 0)] = '\0';
}

/* Conditions and other suffixes go in the spelling, except that each conditional branch is a mnemonic. */
static void name_instruction(csh handle, struct decoding *decoding)
{
    const cs_insn *insn = decoding->insn;
    const char *base = insn->id == ARM_INS_B ? NULL : cs_insn_name(handle, insn->id);
    size_t length = strlen(insn->mnemonic);

    word_set(&decoding->spelling, insn->mnemonic);
    if (length > 2 && !strcmp(insn->mnemonic + length - 2, ".w"))
        decoding->spelling.text[length - 2] = '\0';
    word_set(&decoding->mnemonic, base ? base : decoding->spelling.text);
    if (word_listed(decoding->mnemonic.text, "hint fconst[sd] fmstat fmd[hl]r") ||
        word_listed(decoding->spelling.text, "addw* subw* movw*"))
        name_as_spelt(decoding);
    else if (!strcmp(decoding->mnemonic.text, "movs"))
        word_set(&decoding->mnemonic, "mov");
}

static void describe(const struct isa *isa, struct decoding *decoding)
{
    const cs_arm *arm = &decoding->insn->detail->arm;

    add_operands(isa, decoding, arm);
    add_classes(decoding, flow_classes(decoding, arm));
    if (decoding->traits & EXTENSION)
        add_classes(decoding, extension_classes(decoding, arm));
    if (decoding->insn->id == ARM_INS_IT)
        decoding->it_remaining = (uint32_t)strlen(decoding->insn->mnemonic) - 1;
    /* In Thumb only a short branch holds its own condition. After a malformed IT block, others may seem to.
     */
    if (isa->mode & CS_MODE_THUMB && arm->cc != ARM_CC_AL && decoding->insn->bytes[1] >> 4 != 0xd)
        decoding->stem = 0;
}

static void describe_undecoded(const struct isa *isa, struct decoding *decoding, const uint8_t *bytes,
                               size_t size)
{
    uint32_t whole = isa->mode & CS_MODE_THUMB && (size < 2 || bytes[1] < 0xe8) ? 2 : 4;

    decoding->size = (uint32_t)MIN(size, whole);
}

static void name_register(const struct isa *isa, struct register_names *names)
{
    static const char *const aliases[][2] = {{"sb", "r9"},  {"sl", "r10"}, {"fp", "r11"}, {"ip", "r12"},
                                             {"sp", "r13"}, {"lr", "r14"}, {"pc", "r15"}};

    (void)isa;
    for (size_t n = 0; n < COUNT_OF(aliases); n++)
        if (!strcmp(names->name.text, aliases[n][0]))
            word_set(&names->alias, aliases[n][1]);
}

static void add_mnemonics(struct words *words)
{
    words_add_forms(words, "adc add and asr bic eor lsl lsr mla mov mul mvn orn orr ror rsb sbc sub", "s");
    words_add_forms(words, "b", "eq ne hs lo mi pl vs vc hi ls ge lt gt le");
    words_add_forms(words, "addw subw movw nop yield wfe wfi sev sevl", "");
}

#define ARM_FAMILY                                                                                        \
    .arch = CS_ARCH_ARM, .id_limit = ARM_INS_ENDING, .register_limit = ARM_REG_ENDING,                    \
    .stack_pointer = ARM_REG_SP, .program_counter = ARM_REG_PC, .rules = rules,                           \
    .name_instruction = name_instruction, .describe = describe, .describe_undecoded = describe_undecoded, \
    .name_register = name_register, .add_mnemonics = add_mnemonics

const struct isa isa_arm = {
    ARM_FAMILY,
    .name = "ARM",
    .mode = CS_MODE_ARM | CS_MODE_V8,
    .alignment = 4,
    .frame_pointer = ARM_REG_R11,
    .frame_pointer_low = ARM_REG_R11,
};

const struct isa isa_thumb = {
    ARM_FAMILY,
    .name = "Thumb",
    .mode = CS_MODE_THUMB | CS_MODE_V8,
    .alignment = 2,
    .frame_pointer = ARM_REG_R7,
    .frame_pointer_low = ARM_REG_R7,
};
