/* Describes AArch64 instructions. By default the first operand is written and the rest are read. */
#include <stdio.h>

#include "export/command/disassembly/isa/isa.h"

enum {
    LOADS = TRAIT(0),
    STORES = TRAIT(1),
    READS_FIRST = TRAIT(2),
    UPDATES_FIRST = TRAIT(3),
    STATUS_FIRST = TRAIT(4), /* An exclusive store reports success there. */
    MODIFIES = TRAIT(5),     /* An atomic read-modify-write: the old value goes to the second operand. */
    COMPARES = TRAIT(6),     /* Compare and swap. */
    PREFETCHES = TRAIT(7),
    INTEGER = TRAIT(8), /* Arithmetic, unless it names a vector register. */
};

static const struct isa_rule rules[] = {
    {BIT(CLASS_BRANCH) | READS_FIRST, "b br bra[ab]*"},
    {BIT(CLASS_BRANCH) | BIT(CLASS_CONDITIONAL) | READS_FIRST, "b.* bc.* cbz cbnz tbz tbnz"},
    {BIT(CLASS_BRANCH) | BIT(CLASS_RETURN) | READS_FIRST, "ret* eret*"},
    {BIT(CLASS_CALL) | READS_FIRST, "bl blr*"},
    {BIT(CLASS_INDIRECT), "br bra[ab]* blr*"},
    {BIT(CLASS_FLOAT), "f* [su]cvtf"},
    {LOADS, "ld*"},
    {STORES, "st*"},
    {STATUS_FIRST, "stx[rp]* stlx[rp]*"},
    {BIT(CLASS_ATOMIC), "ldx[rp]* ldax[rp]* stx[rp]* stlx[rp]* ldar* ldapr* ldapur* stlr* stlur*"},
    {BIT(CLASS_ATOMIC) | MODIFIES, "swp* ldadd* ldclr* ldeor* ldset* ld[su]max* ld[su]min*"},
    {BIT(CLASS_ATOMIC) | COMPARES, "cas*"},
    {PREFETCHES, "prfm prfum"},
    {READS_FIRST, "cm[pn] tst ccm[pn] fcmp* fccmp* msr sys [di]c at tlbi"},
    {UPDATES_FIRST, "movk bf[im] bfxil bi[ft] bsl ins ml[as] fml[as] *ml[as]l* [su]aba* [su]adalp s[lr]i "
                    "[su]sra [su]rsra tbx aes[de] sha1[cmp] sha*su? sha256h* *hn2 *shrn2 *xtn2 *un2 fcvt*n2"},
    {INTEGER,
     "ad[cd] ad[cd]s adr adrp and ands asr* bf* bic bics cl[sz] cm[pn] ccm[pn] crc32* cinc cinv cneg "
     "csinc csinv csneg eo[nr] extr ls[lr]* *madd* *msub* *mneg* *mul* mvn neg* ngc* or[nr] rbit "
     "rev* ror* sbc* [su]bf* [su]div sub subs [su]xt[bhw] tst"},
    {0},
};

static uint32_t word_at(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Capstone 5 prints these by an alias, most often `mov`. */
static void name_instruction(csh handle, struct decoding *decoding)
{
    static const struct {
        uint32_t mask, bits;
        const char *name;
    } encodings[] = {{0x7f800000, 0x12800000, "movn"},
                     {0x7f800000, 0x52800000, "movz"},
                     {0x7f800000, 0x32000000, "orr"},
                     {0xffe0fc00, 0x4e001c00, "ins"},
                     {0xffe08400, 0x6e000400, "ins"}};
    uint32_t word = word_at(decoding->insn->bytes);
    char *name = decoding->mnemonic.text;

    name_as_printed(handle, decoding);
    for (size_t n = 0; n < COUNT_OF(encodings); n++)
        if ((word & encodings[n].mask) == encodings[n].bits)
            word_set(&decoding->mnemonic, encodings[n].name);
    if ((word & 0xfffff01f) == 0xd503201f && (word >> 5 & 127) > 5) /* Those after `sevl`, such as `bti`. */
        word_set(&decoding->mnemonic, "hint");
    else if (!strcmp(name, "bfc"))
        word_set(&decoding->mnemonic, "bfi");
    else if ((word & 0x3f208c00) == 0x38200000) /* An atomic `ldadd` that drops its result is `stadd`. */
        name[0] = 'l', name[1] = 'd';
}

static bool within(unsigned reg, unsigned first)
{
    return reg >= first && reg < first + 32;
}

/* Loads, stores and f-instructions use s and d registers for floating point; the rest as narrow vectors. */
static uint32_t register_classes(const cs_arm64_op *op, uint32_t traits)
{
    unsigned reg = op->reg;

#if CS_API_MAJOR >= 5
    if (within(reg, ARM64_REG_Z0))
        return BIT(CLASS_VECTOR);
#endif
    if (within(reg, ARM64_REG_V0) || within(reg, ARM64_REG_Q0) || within(reg, ARM64_REG_B0))
        return BIT(CLASS_VECTOR);
    if (within(reg, ARM64_REG_H0) || within(reg, ARM64_REG_S0) || within(reg, ARM64_REG_D0))
        return traits & (LOADS | STORES | BIT(CLASS_FLOAT)) ? BIT(CLASS_FLOAT) : BIT(CLASS_VECTOR);
    return 0;
}

static unsigned memory_role(uint32_t traits)
{
    if (traits & (MODIFIES | COMPARES))
        return ROLE_BOTH;
    return traits & PREFETCHES ? 0 : traits & STORES ? ROLE_WRITTEN : ROLE_READ;
}

/* The role of register `n` of the `count` that precede any memory operand. */
static unsigned register_role(uint32_t traits, unsigned n, unsigned count, bool one_lane)
{
    if (traits & COMPARES)
        return n < count / 2 ? ROLE_BOTH : ROLE_READ;
    if (traits & MODIFIES)
        return n == 1 ? ROLE_WRITTEN : ROLE_READ;
    if (traits & STORES)
        return n == 0 && traits & STATUS_FIRST ? ROLE_WRITTEN : ROLE_READ;
    if (n >= count || traits & (READS_FIRST | PREFETCHES) || (n > 0 && !(traits & LOADS)))
        return ROLE_READ;
    return one_lane || traits & UPDATES_FIRST ? ROLE_BOTH : ROLE_WRITTEN;
}

static void describe(const struct isa *isa, struct decoding *decoding)
{
    const cs_arm64 *arm64 = &decoding->insn->detail->arm64;
    uint32_t traits = decoding->traits, classes = 0;
    unsigned before_memory = 0;

    while (before_memory < arm64->op_count && arm64->operands[before_memory].type != ARM64_OP_MEM)
        before_memory++;
    for (unsigned n = 0; n < arm64->op_count; n++) {
        const cs_arm64_op *op = &arm64->operands[n];
        bool immediate = op->type == ARM64_OP_IMM || op->type == ARM64_OP_FP;
        /* In a list of registers, Capstone gives the lane only with the last. */
        bool one_lane =
            arm64->operands[traits & LOADS && before_memory ? before_memory - 1 : n].vector_index >= 0;

        if (op->type == ARM64_OP_REG) {
            add_register(decoding, op->reg, register_role(traits, n, before_memory, one_lane));
            classes |= register_classes(op, traits);
        } else if (op->type == ARM64_OP_MEM) {
            add_memory(isa, decoding, op->mem.base, op->mem.index, memory_role(traits));
        } else if (immediate && traits & (LOADS | PREFETCHES) && n > 0 && before_memory == arm64->op_count) {
            add_memory(isa, decoding, 0, 0, memory_role(traits)); /* A literal. */
        } else {
            add_plain(decoding, immediate ? KIND_IMMEDIATE : KIND_OTHER);
        }
    }
    end_named_operands(decoding);
    if (!classes && traits & INTEGER)
        classes = BIT(CLASS_ARITHMETIC);
    add_classes(decoding, classes);
}

static unsigned general_register(unsigned number, bool wide)
{
    static const unsigned last[] = {ARM64_REG_X29, ARM64_REG_X30, ARM64_REG_XZR};

    if (!wide)
        return number == 31 ? ARM64_REG_WZR : ARM64_REG_W0 + number;
    return number < 29 ? ARM64_REG_X0 + number : last[number - 29];
}

/* Capstone 4 predates the ARMv8.1 atomics, which every current server has. */
static void describe_undecoded(const struct isa *isa, struct decoding *decoding, const uint8_t *bytes,
                               size_t size)
{
    static const char *const operations[] = {"ldadd",  "ldclr",  "ldeor",  "ldset", "ldsmax",
                                             "ldsmin", "ldumax", "ldumin", "swp"};
    static const char *const widths[] = {"b", "h", "", ""};

    decoding->size = (uint32_t)MIN(size, 4);
    if (size < 4)
        return;

    uint32_t word = word_at(bytes);
    unsigned width = word >> 30, operation = word >> 12 & 15, base = word >> 5 & 31;
    bool single = (word & 0x3fa07c00) == 0x08a07c00, pair = (word & 0xbfa17c01) == 0x08207c00;
    bool swaps = single || pair, wide = pair ? width == 1 : width == 3;
    unsigned count = pair ? 4 : 2;

    if (!swaps && ((word & 0x3f200c00) != 0x38200000 || operation >= COUNT_OF(operations)))
        return;
    snprintf(decoding->mnemonic.text, WORD_SIZE, "%s%s%s%s",
             pair     ? "casp"
             : single ? "cas"
                      : operations[operation],
             word & BIT(swaps ? 22 : 23) ? "a" : "", word & BIT(swaps ? 15 : 22) ? "l" : "",
             pair ? "" : widths[width]);
    for (unsigned n = 0; n < count; n++) {
        unsigned number = ((n < count / 2 ? word >> 16 : word) & 31) + (pair ? n % 2 : 0);

        add_register(decoding, general_register(number, wide),
                     register_role(swaps ? COMPARES : MODIFIES, n, count, false));
    }
    add_memory(isa, decoding, base == 31 ? ARM64_REG_SP : general_register(base, true), 0, ROLE_BOTH);
    end_named_operands(decoding);
    add_classes(decoding, BIT(CLASS_ATOMIC));
}

static void name_register(const struct isa *isa, struct register_names *names)
{
    static const char *const aliases[][2] = {{"x16", "ip0"}, {"x17", "ip1"}, {"x29", "fp"}, {"x30", "lr"}};
    const char *name = names->name.text;

    (void)isa;
    for (size_t n = 0; n < COUNT_OF(aliases); n++)
        for (int side = 0; side < 2; side++)
            if (!strcmp(name, aliases[n][side]))
                word_set(&names->alias, aliases[n][!side]);
    if (word_listed(name, "w[0-9z]*"))
        snprintf(names->whole.text, WORD_SIZE, "x%.8s", name + 1);
    else if (word_listed(name, "[bhsdq][0-9]*"))
        snprintf(names->whole.text, WORD_SIZE, "v%.8s", name + 1);
    else if (!strcmp(name, "wsp"))
        word_set(&names->whole, "sp");
}

static void add_mnemonics(struct words *words)
{
    words_add_forms(words, "adc add and bic sbc sub", "s");
    words_add_forms(words, "b", ".eq .ne .hs .lo .mi .pl .vs .vc .hi .ls .ge .lt .gt .le .al .nv");
    words_add_forms(words, "ldadd ldclr ldeor ldset ldsmax ldsmin ldumax ldumin swp cas",
                    "a l al b ab lb alb h ah lh alh");
    words_add_forms(words, "casp", "a l al");
}

const struct isa isa_aarch64 = {
    .name = "AArch64",
    .arch = CS_ARCH_ARM64,
    .mode = CS_MODE_ARM,
    .id_limit = ARM64_INS_ENDING,
    .register_limit = ARM64_REG_ENDING,
    .alignment = 4,
    .stack_pointer = ARM64_REG_SP,
    .frame_pointer = ARM64_REG_X29,
    .frame_pointer_low = ARM64_REG_W29,
    .rules = rules,
    .name_instruction = name_instruction,
    .describe = describe,
    .describe_undecoded = describe_undecoded,
    .name_register = name_register,
    .add_mnemonics = add_mnemonics,
};
