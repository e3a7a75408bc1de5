/*
 * Describes x86 and x86-64 instructions. Operands are in Intel order, and by default the first is read and
 * written.
 */
#include <ctype.h>
#include <stdio.h>

#include "export/command/disassembly/isa/isa.h"

enum {
    READS_FIRST = TRAIT(0),
    WRITES_FIRST = TRAIT(1),
    UPDATES_FIRST = TRAIT(2), /* Overrides WRITES_FIRST. */
    EXCHANGES = TRAIT(3),
    NO_ACCESS = TRAIT(4),
    PUSHES = TRAIT(5),
    POPS = TRAIT(6),
    X87 = TRAIT(7),
    X87_STORES = TRAIT(8),
    SCALAR = TRAIT(9),     /* These three matter only when a vector register is named. */
    PACKED = TRAIT(10),    /* Packed floating point. */
    NOT_FLOAT = TRAIT(11), /* Overrides SCALAR and PACKED. */
    STORES_AT_DI = TRAIT(12),
};

static const struct isa_rule rules[] = {
    {BIT(CLASS_BRANCH) | READS_FIRST, "j* ljmp loop*"},
    {BIT(CLASS_CONDITIONAL), "j[!m]* loop*"},
    {BIT(CLASS_CALL) | READS_FIRST | PUSHES, "call lcall"},
    {BIT(CLASS_BRANCH) | BIT(CLASS_RETURN) | POPS, "ret retf* iret*"},
    {BIT(CLASS_ARITHMETIC),
     "aa[adms] da[as] adc adcx add adox and andn bextr bl[cs][cfimrs]* bs[fr] bswap bt "
     "bt[crs] bzhi cmp cmpxchg* crc32 dec div idiv imul inc lea [lt]zcnt mul mulx neg "
     "not or pdep pext popcnt r[co][lr] rorx s[ah][lr] s[ah][lr]x sh[lr]d sbb sub test "
     "xadd xor cbw cwd cwde cdq cdqe cqo"},
    {BIT(CLASS_VECTOR), "vzero* emms femms"},
    {READS_FIRST,
     "nop cmp cmps[bwq] scas* test bt bound mul div idiv out* *comis[sd] ptest vptest vtestp[sd] "
     "k*test* *pcmp?str? *ldmxcsr *rstor* ver[rw] wr?sbase l[gil]dt lmsw ltr inv* vmptrld vmwrite "
     "vmclear vmxon"},
    {READS_FIRST | PUSHES, "push* enter"},
    {WRITES_FIRST | POPS, "pop popa* popf*"},
    {READS_FIRST | STORES_AT_DI, "maskmovq maskmovdqu vmaskmovdqu"},
    {WRITES_FIRST, "v* k* mov* lea set* cvt* lods* stos* in ins[bwd] pextr? extractps bs[fr] [lt]zcnt popcnt "
                   "pshuf[dw] pshuf[hl]w sqrt* rsqrt* rcp?s round* pmov* pabs? phminposuw aesimc aeskeygen* "
                   "lddqu andn bextr bl[cs][cfimrs]* bzhi pdep pext mulx rorx s[ah][lr]x stmxcsr *save* rd* "
                   "s[gil]dt smsw str l[defgs]s lar lsl"},
    {UPDATES_FIRST, "vf*[123][ps][sd] vperm[it]2* vpternlog* vpdp* vpmadd52* v*gather[dq]*"},
    {EXCHANGES, "xchg xadd fxch"},
    {NO_ACCESS, "lea nop prefetch* clflush* clwb cldemote invlpg v*pf[01]* bnd[cm][klnu] ud[01] ud2b"},
    {X87, "f[!ex]* fxam fxch fxtract"},
    {X87_STORES, "fst fstp* fist* fbstp fnst* fnsave"},
    {SCALAR, "*s[sd] *cvt*s[sd]2*"},
    {PACKED, "*p[sd] *cvt*p[sdh]2* pf* pi2f?"},
    {NOT_FLOAT,
     "p[!fi]* vp* *mov*p[sd] *and*p[sd] orp[sd] [vx]orp[sd] vxorp[sd] *shufp* *unpck* *blend* *insert* "
     "*extract* vbroadcast* *gather* *scatter* vcompress* vexpand* vtest*"},
    {0},
};

static void name_instruction(csh handle, struct decoding *decoding)
{
    static const char *const renames[][2] = {
        {"fcompi", "fcomip"},        {"fucompi", "fucomip"},      {"ud1", "ud2b"},
        {"sysretq", "sysret"},       {"sysexitq", "sysexit"},     {"xstore", "xstorerng"},
        {"vcvtpd2dqx", "vcvtpd2dq"}, {"vcvtpd2psx", "vcvtpd2ps"},
    };
    const cs_x86 *x86 = &decoding->insn->detail->x86;
    unsigned extension = x86->modrm >> 3 & 7;

    name_as_printed(handle, decoding);
    if (x86->opcode[0] == 0xff && (extension == 3 || extension == 5) &&
        word_listed(decoding->mnemonic.text, "call jmp"))
        word_set(&decoding->mnemonic, extension == 3 ? "lcall" : "ljmp");
    for (size_t n = 0; n < COUNT_OF(renames); n++)
        if (!strcmp(decoding->mnemonic.text, renames[n][0]))
            word_set(&decoding->mnemonic, renames[n][1]);
}

static void add_mnemonics(struct words *words)
{
    const char *predicates =
        "eq lt le unord neq nlt nle ord eq_uq nge ngt false neq_oq ge gt true eq_os lt_oq "
        "le_oq unord_s neq_us nlt_uq nle_uq ord_s eq_us nge_uq ngt_uq false_os neq_os "
        "ge_oq gt_oq true_us";
    size_t length;

    words_add_forms(words, "faddp fcomip fucomip ud2b xstorerng", "");
    for (const char *predicate; (predicate = word_next(&predicates, &length));) {
        char stems[2 * WORD_SIZE];

        snprintf(stems, sizeof stems, "cmp%.*s vcmp%.*s", (int)length, predicate, (int)length, predicate);
        words_add_forms(words, stems, "ps pd ss sd");
    }
}

static bool is_vector_register(unsigned reg)
{
    return (reg >= X86_REG_XMM0 && reg <= X86_REG_ZMM31) || (reg >= X86_REG_K0 && reg <= X86_REG_MM7);
}

static bool names_vector_register(const cs_x86 *x86)
{
    for (unsigned n = 0; n < x86->op_count; n++)
        if (x86->operands[n].type == X86_OP_REG && is_vector_register(x86->operands[n].reg))
            return true;
    return false;
}

static unsigned x87_first_role(const struct decoding *decoding, const cs_x86 *x86)
{
    if (decoding->traits & X87_STORES)
        return ROLE_WRITTEN;
    if (x86->operands[0].type == X86_OP_MEM)
        return ROLE_READ;
    if (word_listed(decoding->mnemonic.text, "f*com*"))
        return ROLE_READ;
    /* A lone register is the source for st(0), except in the forms that pop. */
    return x86->op_count > 1 || decoding->mnemonic.text[strlen(decoding->mnemonic.text) - 1] == 'p'
               ? ROLE_BOTH
               : ROLE_READ;
}

static unsigned first_role(const struct decoding *decoding, const cs_x86 *x86)
{
    unsigned id = decoding->insn->id;

    if (decoding->traits & X87)
        return x87_first_role(decoding, x86);
    if (id == X86_INS_IMUL)
        return x86->op_count == 1 ? ROLE_READ : x86->op_count == 2 ? ROLE_BOTH : ROLE_WRITTEN;
    /* cmpsd is both a string instruction and an SSE one. */
    if (decoding->traits & READS_FIRST || (id == X86_INS_CMPSD && x86->operands[0].type == X86_OP_MEM))
        return ROLE_READ;
    return (decoding->traits & (WRITES_FIRST | UPDATES_FIRST)) == WRITES_FIRST ? ROLE_WRITTEN : ROLE_BOTH;
}

static unsigned role_of(const struct decoding *decoding, const cs_x86 *x86, unsigned n)
{
    if (decoding->traits & EXCHANGES)
        return ROLE_BOTH;
    if (n == 0)
        return first_role(decoding, x86);
    return n == 1 && decoding->insn->id == X86_INS_MULX ? ROLE_WRITTEN : ROLE_READ;
}

static void add_operand(const struct isa *isa, struct decoding *decoding, const cs_x86_op *op, unsigned role)
{
    if (op->type == X86_OP_REG) {
        add_register(decoding, op->reg, role);
    } else if (op->type == X86_OP_MEM) {
        struct operand *memory =
            add_memory(isa, decoding, op->mem.base, op->mem.index, decoding->traits & NO_ACCESS ? 0 : role);

        if (memory->area && (op->mem.segment == X86_REG_FS || op->mem.segment == X86_REG_GS))
            memory->area = AREA_OTHER;
    } else {
        add_plain(decoding, KIND_IMMEDIATE);
    }
}

static void add_implicit_memory(const struct isa *isa, struct decoding *decoding)
{
    bool wide = isa->mode == CS_MODE_64;

    if (decoding->traits & PUSHES)
        add_memory(isa, decoding, isa->stack_pointer, 0, ROLE_WRITTEN);
    else if (decoding->traits & POPS || decoding->insn->id == X86_INS_LEAVE)
        add_memory(isa, decoding, isa->stack_pointer, 0, ROLE_READ);
    else if (decoding->traits & STORES_AT_DI)
        add_memory(isa, decoding, wide ? X86_REG_RDI : X86_REG_EDI, 0, ROLE_WRITTEN);
    else if (decoding->insn->id == X86_INS_XLATB)
        add_memory(isa, decoding, wide ? X86_REG_RBX : X86_REG_EBX, X86_REG_AL, ROLE_READ);
}

static uint32_t vector_classes(uint32_t traits)
{
    if (traits & NOT_FLOAT || !(traits & (SCALAR | PACKED)))
        return BIT(CLASS_VECTOR);
    return BIT(CLASS_FLOAT) | (traits & PACKED ? BIT(CLASS_VECTOR) : 0);
}

static uint32_t operand_classes(const struct decoding *decoding, const cs_x86 *x86)
{
    bool memory = false;
    uint32_t classes = decoding->traits & X87 ? BIT(CLASS_FLOAT) : 0;

    for (unsigned n = 0; n < x86->op_count; n++)
        memory |= x86->operands[n].type == X86_OP_MEM;
    if (names_vector_register(x86))
        classes |= vector_classes(decoding->traits);
    else if (!strncmp(decoding->mnemonic.text, "cvt", 3) || !strncmp(decoding->mnemonic.text, "vcvt", 4))
        classes |= BIT(CLASS_FLOAT);
    if (memory && (decoding->insn->id == X86_INS_XCHG || x86->prefix[0] == X86_PREFIX_LOCK ||
                   strstr(decoding->insn->mnemonic, "lock ")))
        classes |= BIT(CLASS_ATOMIC);
    if (decoding->traits & (BIT(CLASS_BRANCH) | BIT(CLASS_CALL)) && x86->op_count &&
        x86->operands[0].type != X86_OP_IMM)
        classes |= BIT(CLASS_INDIRECT);
    return classes;
}

/* The bytes before the displacement and immediate. A vector instruction's last byte may choose its name. */
static uint32_t stem_of(const struct decoding *decoding, const cs_x86 *x86)
{
    uint32_t displacement = x86->encoding.disp_offset, immediate = x86->encoding.imm_offset;

    if (decoding->insn->id == X86_INS_AAM || decoding->insn->id == X86_INS_AAD)
        return decoding->size; /* Their immediate is an operand only if it is not 10. */
    if (names_vector_register(x86)) {
        uint32_t rest = decoding->size - displacement;

        return displacement && x86->addr_size > 2 && (rest == 1 || rest == 4) ? displacement : decoding->size;
    }
    return displacement ? displacement : immediate ? immediate : decoding->size;
}

static void describe(const struct isa *isa, struct decoding *decoding)
{
    const cs_x86 *x86 = &decoding->insn->detail->x86;

    for (unsigned n = 0; n < x86->op_count; n++)
        add_operand(isa, decoding, &x86->operands[n], role_of(decoding, x86, n));
    end_named_operands(decoding);
    add_implicit_memory(isa, decoding);
    add_classes(decoding, operand_classes(decoding, x86));
    decoding->stem = stem_of(decoding, x86);
}

/* The bytes from a ModRM byte to the end of its displacement. */
static uint32_t modrm_size(const uint8_t *modrm)
{
    unsigned mod = modrm[0] >> 6, has_sib = mod != 3 && (modrm[0] & 7) == 4;
    bool no_base = mod == 0 && (modrm[has_sib] & 7) == 5;

    return 1 + has_sib + (mod == 1 ? 1 : mod == 2 || no_base ? 4 : 0);
}

/* Capstone lacks many VEX and EVEX instructions, but their length follows from their form. 0 for others. */
static uint32_t vex_size(const struct isa *isa, const uint8_t *bytes)
{
    uint32_t prefix = bytes[0] == 0xc5 ? 2 : bytes[0] == 0xc4 ? 3 : bytes[0] == 0x62 ? 4 : 0;
    unsigned map = prefix == 2 ? 1 : bytes[1] & (prefix == 3 ? 31 : 7), opcode = bytes[prefix];
    bool immediate =
        map == 3 ||
        (map == 1 && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 || (opcode >= 0xc4 && opcode <= 0xc6)));

    if (!prefix || !map || map > 6 || (isa->mode != CS_MODE_64 && bytes[1] < 0xc0))
        return 0;
    return prefix + 1 + modrm_size(bytes + prefix + 1) + immediate;
}

static void describe_undecoded(const struct isa *isa, struct decoding *decoding, const uint8_t *bytes,
                               size_t size)
{
    uint8_t padded[8] = {0};

    memcpy(padded, bytes, MIN(size, sizeof padded));
    decoding->size = vex_size(isa, padded);
    if (!decoding->size || decoding->size > size) {
        decoding->size = 1;
        decoding->size_is_guess = true;
    }
}

static void name_register(const struct isa *isa, struct register_names *names)
{
    static const char *const parts[][2] = {
        {"ax", "a[hlx] eax"}, {"bx", "b[hlx] ebx"}, {"cx", "c[hlx] ecx"},
        {"dx", "d[hlx] edx"}, {"si", "si sil esi"}, {"di", "di dil edi"},
        {"bp", "bp bpl ebp"}, {"sp", "sp spl esp"}, {"ip", "ip eip"},
    };
    const char *name = names->name.text;

    for (size_t n = 0; n < COUNT_OF(parts); n++)
        if (word_listed(name, parts[n][1]))
            snprintf(names->whole.text, WORD_SIZE, "%c%s", isa->mode == CS_MODE_64 ? 'r' : 'e', parts[n][0]);
    if (name[0] == 'r' && isdigit((unsigned char)name[1]))
        snprintf(names->whole.text, WORD_SIZE, "%.*s", (int)strcspn(name, "bwd"), name);
    else if (word_listed(name, "[xy]mm*"))
        snprintf(names->whole.text, WORD_SIZE, "z%.8s", name + 1);
    else if (!strncmp(name, "st(", 3))
        snprintf(names->alias.text, WORD_SIZE, "st%c", name[3]);
}

#define X86_FAMILY                                                                                     \
    .arch = CS_ARCH_X86, .id_limit = X86_INS_ENDING, .register_limit = X86_REG_ENDING, .alignment = 1, \
    .frame_pointer_low = X86_REG_EBP, .rules = rules, .name_instruction = name_instruction,            \
    .add_mnemonics = add_mnemonics, .describe = describe, .describe_undecoded = describe_undecoded,    \
    .name_register = name_register

const struct isa isa_x86 = {
    X86_FAMILY,
    .name = "x86",
    .mode = CS_MODE_32,
    .stack_pointer = X86_REG_ESP,
    .frame_pointer = X86_REG_EBP,
    .program_counter = X86_REG_EIP,
};

const struct isa isa_x86_64 = {
    X86_FAMILY,
    .name = "x86-64",
    .mode = CS_MODE_64,
    .stack_pointer = X86_REG_RSP,
    .frame_pointer = X86_REG_RBP,
    .program_counter = X86_REG_RIP,
};
