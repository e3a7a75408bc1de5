/* Recognises branches, and instructions that may fault, from the encodings of x86, AArch64, ARM and Thumb. */
#include "export/base/decode.h"

#include "export/base/elf.h"

static uint32_t little_endian(const uint8_t *bytes, size_t size)
{
    uint32_t value = 0;

    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

static uint32_t field(uint32_t word, unsigned low, unsigned width)
{
    return word >> low & UINT32_MAX >> (32 - width);
}

static uint64_t signed_field(uint32_t word, unsigned low, unsigned width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);

    return (field(word, low, width) ^ sign) - sign;
}

static struct control_effect direct(bool call, uint64_t target)
{
    return (struct control_effect){call ? BRANCH_CALL : BRANCH_JUMP, HAZARD_MEMORY, target, call};
}

static struct control_effect indirect(bool returns)
{
    return (struct control_effect){returns ? BRANCH_RETURN : BRANCH_INDIRECT, HAZARD_MEMORY, 0, false};
}

static struct control_effect indirect_call(void)
{
    return (struct control_effect){BRANCH_INDIRECT, HAZARD_MEMORY, 0, true};
}

static struct control_effect ordinary(bool traps, bool harmless)
{
    return (struct control_effect){.hazard = traps ? HAZARD_TRAP : harmless ? HAZARD_NONE : HAZARD_MEMORY};
}

/* ---- x86. A two-byte opcode is 0x0fNN. ---- */

static bool is_among(unsigned byte, const char *bytes)
{
    return byte && strchr(bytes, (int)byte);
}

static bool x86_is_prefix(uint8_t byte, bool wide)
{
    return (wide && byte >> 4 == 4) || is_among(byte, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3");
}

/* The common arithmetic and moves. */
static bool x86_is_harmless(unsigned opcode, bool on_register)
{
    if (opcode < 0x40)
        return opcode % 8 < 4 ? on_register : opcode % 8 < 6;
    if (opcode == 0x8d || opcode >> 4 == 0x9 ? opcode <= 0x99 : opcode >> 4 == 0xb || opcode == 0x0f1f)
        return true;
    if (opcode > 0xff)
        return on_register &&
               (opcode >> 4 == 0xf4 || opcode >> 4 == 0xf9 || is_among(opcode % 256, "\xaf\xb6\xb7\xbe\xbf"));
    return on_register && ((opcode >= 0x80 && opcode <= 0x8b) ||
                           is_among(opcode % 256, "\x63\x69\x6b\xc0\xc1\xd1\xd3\xf6\xf7"));
}

static struct control_effect decode_x86(const struct guest_instruction *instruction, bool wide)
{
    const uint8_t *at = instruction->bytes, *end = at + instruction->size;
    bool locked = false;

    while (at < end - 1 && x86_is_prefix(*at, wide))
        locked |= *at++ == 0xf0;

    unsigned opcode = *at++;

    if (opcode == 0x0f && at < end)
        opcode = 0x0f00U | *at++;

    unsigned rest = (unsigned)(end - at), extension = rest ? field(*at, 3, 3) : 0;
    bool on_register = rest && *at >= 0xc0;
    bool relative = opcode >> 4 == 0x7 || opcode >> 4 == 0xf8 || (opcode >= 0xe0 && opcode <= 0xe3) ||
                    opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb;

    if (relative && rest >= 1 && rest <= 4)
        return direct(opcode == 0xe8, instruction->address + instruction->size +
                                          signed_field(little_endian(at, rest), 0, 8 * rest));
    if (opcode == 0xff && (extension == 2 || extension == 3))
        return indirect_call();
    if (opcode == 0xc2 || opcode == 0xc3 || (opcode == 0xff && (extension == 4 || extension == 5)))
        return indirect(opcode != 0xff);

    bool divides = (opcode | 1) == 0xf7 && extension >= 6, swaps = (opcode | 1) == 0x87 && !on_register;

    return ordinary(locked || divides || swaps, x86_is_harmless(opcode, on_register));
}

/* ---- AArch64 ---- */

static struct control_effect decode_aarch64(uint64_t address, uint32_t word)
{
    if ((word & 0x7c000000) == 0x14000000) /* b, bl */
        return direct(word >> 31, address + 4 * signed_field(word, 0, 26));
    if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
        return direct(false, address + 4 * signed_field(word, 5, 19));
    if ((word & 0x7e000000) == 0x36000000) /* tbz */
        return direct(false, address + 4 * signed_field(word, 5, 14));
    if ((word & 0xfe000000) == 0xd6000000) /* br, blr, ret, eret */
        return field(word, 21, 3) == 1 ? indirect_call() : indirect(field(word, 21, 3) >= 2);

    bool atomic = (word & 0x3f000000) == 0x08000000 || (word & 0x3b200c00) == 0x38200000;

    return ordinary(atomic, field(word, 26, 3) == 4 || field(word, 25, 3) == 5 || field(word, 25, 3) == 7);
}

/* ---- ARM ---- */

static struct control_effect decode_arm(uint64_t address, uint32_t word)
{
    bool unconditional = word >> 28 == 0xf, to_pc = field(word, 12, 4) == 15,
         on_stack = field(word, 16, 4) == 13;
    bool arithmetic = field(word, 26, 2) == 0 && (word & 0x02000090) != 0x90;
    uint32_t link = field(word, 24, 1);

    if (field(word, 25, 3) == 5) /* b, bl, blx */
        return direct(link || unconditional,
                      address + 8 + 4 * signed_field(word, 0, 24) + (unconditional ? 2 * link : 0));
    if (unconditional)
        return ordinary(false, false);
    if ((word & 0x0fffffd0) == 0x012fff10) /* bx, blx */
        return word & 0x20 ? indirect_call() : indirect(field(word, 0, 8) == 0x1e);
    if ((word & 0x0e108000) == 0x08108000) /* ldm with pc */
        return indirect(true);
    if (to_pc && (word & 0x0c500000) == 0x04100000 && (word & 0x02000010) != 0x02000010) /* ldr pc */
        return indirect(on_stack);
    if (to_pc && arithmetic && field(word, 23, 2) != 2) /* mov pc, add pc */
        return indirect((word & 0x0fefffff) == 0x01a0f00e);
    return ordinary((word & 0x0f8000f0) == 0x01800090, arithmetic);
}

/* ---- Thumb ---- */

static struct control_effect decode_thumb_narrow(uint64_t address, uint32_t half)
{
    if (half >= 0xd000 && half < 0xde00) /* b.cond */
        return direct(false, address + 4 + 2 * signed_field(half, 0, 8));
    if (half >= 0xe000) /* b */
        return direct(false, address + 4 + 2 * signed_field(half, 0, 11));
    if ((half & 0xf500) == 0xb100) /* cbz */
        return direct(false, address + 4 + (field(half, 9, 1) << 6 | field(half, 3, 5) << 1));
    if (half >> 7 == 0x8f) /* blx */
        return indirect_call();
    if (half >> 8 == 0x47 || half >> 8 == 0xbd || (half & 0xfd87) == 0x4487) /* bx, pop, mov pc, add pc */
        return indirect(half == 0x4770 || half == 0x46f7 || half >> 8 == 0xbd);
    return ordinary(false, half < 0x4800 || (half >= 0xa000 && half < 0xb400) || half >> 8 == 0xbf);
}

static struct control_effect decode_thumb_branch(uint64_t address, uint32_t first, uint32_t second)
{
    uint32_t sign = field(first, 10, 1), j1 = field(second, 13, 1), j2 = field(second, 11, 1);
    uint32_t low = field(first, 0, 10) << 11 | field(second, 0, 11);
    uint64_t far = 2 * signed_field(sign << 23 | (j1 ^ sign ^ 1) << 22 | (j2 ^ sign ^ 1) << 21 | low, 0, 24);
    uint64_t near = 2 * signed_field(sign << 19 | j2 << 18 | j1 << 17 | field(low, 0, 17), 0, 20);

    if (second & 0x1000) /* b, bl */
        return direct(second & 0x4000, address + 4 + far);
    if (second & 0x4000) /* blx */
        return direct(true, (address & ~UINT64_C(3)) + 4 + far);
    return field(first, 7, 3) == 7 ? ordinary(false, false) : direct(false, address + 4 + near);
}

static struct control_effect decode_thumb_wide(uint64_t address, uint32_t first, uint32_t second)
{
    if (first >> 11 == 0x1e && second >> 15)
        return decode_thumb_branch(address, first, second);
    if (((first & 0xffd0) == 0xe890 || (first & 0xffd0) == 0xe910) && second >> 15) /* ldm with pc */
        return indirect(true);
    if ((first & 0xff70) == 0xf850 && second >> 12 == 15) /* ldr pc */
        return indirect(field(first, 0, 4) == 13);
    if (first >> 4 == 0xe8d && second >> 5 == 0x780) /* tbb, tbh */
        return indirect(false);
    return ordinary((first & 0xff60) == 0xe840,
                    first >> 9 == 0x75 || first >> 11 == 0x1e || first >> 8 == 0xfa);
}

static struct control_effect decode_bytes(iprof_isa isa, const struct guest_instruction *instruction)
{
    uint64_t address = instruction->address;
    uint32_t word = little_endian(instruction->bytes, MIN(instruction->size, 4));

    switch (instruction->size ? isa : ISA_OTHER) {
    case IPROF_ISA_X86:
    case IPROF_ISA_X86_64:
        return decode_x86(instruction, isa == IPROF_ISA_X86_64);
    case IPROF_ISA_AARCH64:
        return decode_aarch64(address, word);
    case IPROF_ISA_ARM:
        return decode_arm(address, word);
    case IPROF_ISA_THUMB:
        return instruction->size == 2 ? decode_thumb_narrow(address, word)
                                      : decode_thumb_wide(address, word & 0xffff, word >> 16);
    default:
        return (struct control_effect){BRANCH_UNKNOWN, HAZARD_MEMORY, 0, false};
    }
}

struct control_effect decode_control(iprof_isa isa, const struct guest_instruction *instruction)
{
    struct control_effect decoded = decode_bytes(isa, instruction);

    if (isa != IPROF_ISA_X86_64 && isa != IPROF_ISA_AARCH64)
        decoded.target &= UINT32_MAX;
    return decoded;
}

iprof_isa decode_isa_of(uint16_t machine)
{
    switch (machine) {
    case EM_386:
        return IPROF_ISA_X86;
    case EM_X86_64:
        return IPROF_ISA_X86_64;
    case EM_ARM:
        return IPROF_ISA_ARM;
    case EM_AARCH64:
        return IPROF_ISA_AARCH64;
    default:
        return ISA_OTHER;
    }
}
