/*
 * AArch64 sequences. V and A are the two scratch registers, for a value and an address. None sets the flags.
 *
 *   thread-local   mrs A, tpidr_el0; ldr A, [A, shift]; then as pinned, from A
 *   indirect       ldr A, [base, offset]; then as pinned, from A
 *   pinned         add A, base, offset, in up to five instructions; then one of:
 *
 *   with LSE               mov V, 1; stadd V, [A]
 *   without                a loop on ldxr and stxr, which borrows a third register through the stack
 *   no_signal_handlers     ldr V, [A]; add V, V, 1; str V, [A]; never in atomic mode
 */
#include "jit-hooks/emit/emitter.h"

#if defined(__aarch64__)
#include <sys/auxv.h>
#define HAS_LSE (getauxval(AT_HWCAP) & HWCAP_ATOMICS)
#else
#define HAS_LSE false
#endif

enum {
    LR = 30,
    SP = 31,
    ZERO = 31 /* Where an instruction takes no stack pointer. */
};

#define MRS_TPIDR 0xD53BD040U
#define MOVN 0x92800000U
#define MOVZ 0xD2800000U
#define MOVK 0xF2800000U
#define ADD_IMM 0x91000000U
#define SUB_IMM 0xD1000000U
#define SHIFT_12 0x00400000U
#define ADD_REG 0x8B000000U
#define ALIGN_16 0x927CEC00U /* and, with ~15 */
#define LDR_32 0xB9400000U
#define LDR 0xF9400000U
#define STR 0xF9000000U
#define PUSH 0xF81F0FE0U      /* str, [sp, -16]! */
#define POP 0xF84107E0U       /* ldr, [sp], 16 */
#define PUSH_PAIR 0xA9BF03E0U /* stp, [sp, -16]! */
#define LOAD_PAIR 0xA94003E0U /* ldp, [sp] */
#define POP_PAIR 0xA8C103E0U  /* ldp, [sp], 16 */
#define STADD 0xF820001FU
#define LDXR 0xC85F7C00U
#define STXR 0xC8007C00U
#define CBNZ_32 0x35000000U
#define BLR 0xD63F0000U

static void put(struct sequence *out, uint32_t opcode, uint32_t rd, uint32_t rn, uint32_t immediate)
{
    sequence_put(out, opcode | immediate << 10 | rn << 5 | rd, 4);
}

/* Sets 16 bits of a register to the same bits of `value`. */
static void put_half(struct sequence *out, uint32_t opcode, uint32_t rd, uint64_t value, uint32_t half)
{
    put(out, opcode | half << 21, rd, (uint32_t)(value >> 16 * half) & 0xFFFF, 0);
}

static void put_constant(struct sequence *out, uint32_t rd, int64_t value)
{
    uint64_t bits = value < 0 ? ~(uint64_t)value : (uint64_t)value;

    put_half(out, value < 0 ? MOVN : MOVZ, rd, bits, 0);
    for (uint32_t half = 1; half < 4 && bits >> 16 * half; half++)
        put_half(out, MOVK, rd, (uint64_t)value, half);
}

/* Returns the register that holds the sum: `to`, or `from` when there is nothing to add. */
static uint32_t put_offset(struct sequence *out, uint32_t to, uint32_t from, int64_t offset, uint32_t scratch)
{
    if (offset >> 24) {
        put_constant(out, scratch, offset);
        put(out, ADD_REG | scratch << 16, to, from, 0);
        return to;
    }
    if (offset >> 12) {
        put(out, ADD_IMM | SHIFT_12, to, from, (uint32_t)offset >> 12);
        from = to;
    }
    if (offset & 0xFFF)
        put(out, ADD_IMM, to, from, offset & 0xFFF);
    return offset ? to : from;
}

static bool reaches_thread_locals(const iprof_layout *layout)
{
    return (((uint32_t)layout->shift_offset | (uint32_t)layout->attached_offset) >> 24) == 0;
}

static void put_thread_local_load(struct sequence *out, uint32_t opcode, uint32_t rd, int32_t offset)
{
    put(out, MRS_TPIDR, rd, 0, 0);
    put_offset(out, rd, rd, (uint32_t)offset & ~0xFFFU, rd);
    put(out, opcode, rd, rd, ((uint32_t)offset & 0xFFF) / (opcode == LDR ? 8 : 4));
}

static void put_exclusive_add(struct sequence *out, uint32_t value, uint32_t address, uint32_t base,
                              int64_t amount)
{
    uint32_t borrowed = lowest_register(~(1U << value | 1U << address | 1U << base));

    put(out, PUSH, borrowed, 0, 0);

    size_t retry = out->size;

    put_constant(out, borrowed, amount);
    put(out, LDXR, value, address, 0);
    put(out, ADD_REG | borrowed << 16, value, value, 0);
    put(out, STXR | borrowed << 16, value, address, 0);
    put(out, CBNZ_32, borrowed, (uint32_t)((retry - out->size) / 4) & 0x7FFFF, 0);
    put(out, POP, borrowed, 0, 0);
}

static uint32_t address_register(const iprof_emit_options *options)
{
    return lowest_register(options->scratch_registers & (options->scratch_registers - 1));
}

/* Pushes or pops V and one more register, if the scratch registers are not free. */
static void put_saved(struct sequence *out, uint32_t opcode, const iprof_emit_options *options,
                      uint32_t other)
{
    if (options->save_scratch)
        put(out, opcode, lowest_register(options->scratch_registers), 0, other);
}

static void put_add(struct sequence *out, const struct request *request, uint32_t id, int64_t amount)
{
    const iprof_emit_options *options = &request->options;
    uint32_t value = lowest_register(options->scratch_registers), address = address_register(options);
    uint32_t base = options->base_register;
    int64_t offset = counter_offset(request, id);
    uint32_t magnitude = (uint32_t)(amount < 0 ? -amount : amount);
    bool plain = options->no_signal_handlers && !request->layout.atomic && magnitude < 4096;
    uint32_t in_load = plain ? offset & 0x7FFF : 0;

    if (options->addressing == IPROF_THREAD_LOCAL) {
        put_thread_local_load(out, LDR, address, request->layout.shift_offset);
        base = address;
    } else if (options->addressing == IPROF_INDIRECT) {
        base = put_offset(out, address, base, options->base_offset & ~0x7FFF, value);
        put(out, LDR, address, base, (options->base_offset & 0x7FFF) / 8);
        base = address;
    }
    address = put_offset(out, address, base, offset - in_load, value);
    if (plain) {
        put(out, LDR, value, address, in_load / 8);
        put(out, amount < 0 ? SUB_IMM : ADD_IMM, value, value, magnitude);
        put(out, STR, value, address, in_load / 8);
    } else if (HAS_LSE) {
        put_constant(out, value, amount);
        put(out, STADD | value << 16, 0, address, 0);
    } else {
        put_exclusive_add(out, value, address, base, amount);
    }
}

static iprof_status count(struct sequence *out, const struct request *request)
{
    if (__builtin_popcount(request->options.scratch_registers) < 2)
        return IPROF_INVALID;
    if (request->options.addressing == IPROF_THREAD_LOCAL && !reaches_thread_locals(&request->layout))
        return IPROF_UNSUPPORTED;
    put_saved(out, PUSH_PAIR, &request->options, address_register(&request->options));
    put_add(out, request, request->id, request->amount);
    if (request->instructions)
        put_add(out, request, 0, request->instructions);
    put_saved(out, POP_PAIR, &request->options, address_register(&request->options));
    return IPROF_OK;
}

/* Always four instructions. */
static void put_whole_constant(struct sequence *out, uint32_t rd, uint64_t value)
{
    for (uint32_t half = 0; half < 4; half++)
        put_half(out, half ? MOVK : MOVZ, rd, value, half);
}

static iprof_status thread_check(struct sequence *out, const struct request *request)
{
    if (!request->options.scratch_registers)
        return IPROF_INVALID;
    if (!reaches_thread_locals(&request->layout))
        return IPROF_UNSUPPORTED;

    uint32_t scratch = lowest_register(request->options.scratch_registers);

    put_saved(out, PUSH_PAIR, &request->options, ZERO);
    put_thread_local_load(out, LDR_32, scratch, request->layout.attached_offset);
    put(out, CBNZ_32, scratch, 11, 0); /* Past the ten instructions below. */
    put(out, ADD_IMM, scratch, SP, 0);
    put(out, ALIGN_16, SP, scratch, 0);
    put(out, PUSH_PAIR, scratch, 0, LR);
    put_whole_constant(out, scratch, preserving_attach_address());
    put(out, BLR, 0, scratch, 0);
    put(out, LOAD_PAIR, scratch, 0, LR);
    put(out, ADD_IMM, SP, scratch, 0);
    put_saved(out, POP_PAIR, &request->options, ZERO);
    return IPROF_OK;
}

/* How far a stack hook has moved the stack pointer once it has pushed its request. */
static int32_t request_depth(const iprof_emit_options *options)
{
    return options->save_scratch ? 32 : 16;
}

static iprof_status stack_hook(struct sequence *out, const struct request *request)
{
    if (!request->options.scratch_registers)
        return IPROF_INVALID;

    uint32_t scratch = lowest_register(request->options.scratch_registers);

    put_saved(out, PUSH_PAIR, &request->options, ZERO);
    put_whole_constant(out, scratch, stack_request_word(request, request_depth(&request->options)));
    put(out, PUSH_PAIR, scratch, 0, LR);
    put_whole_constant(out, scratch, preserving_stack_hook_address());
    put(out, BLR, 0, scratch, 0);
    put(out, POP_PAIR, scratch, 0, LR);
    put_saved(out, POP_PAIR, &request->options, ZERO);
    return IPROF_OK;
}

/* ---- Reading sequences back ---- */

static size_t instruction_size(const uint8_t *bytes)
{
    (void)bytes;
    return 4;
}

static size_t skip(const uint8_t *bytes, size_t at, size_t size)
{
    static const uint8_t firsts[] = {MRS_TPIDR >> 24, ADD_IMM >> 24, MOVZ >> 24,
                                     MOVN >> 24,      LDR >> 24,     PUSH_PAIR >> 24};

    for (; at + 12 <= size; at += 4)
        if (memchr(firsts, bytes[at + 3], sizeof firsts))
            return at;
    return size;
}

static uint32_t immediate_of(uint32_t word)
{
    return word >> 10 & 0xFFF;
}

/* If `word` is a MOVN, MOVZ or MOVK, does to the low half of a register what it would. */
static bool follow_constant(uint32_t word, uint32_t *constant)
{
    uint32_t opcode = word & 0xFF800000, shift = word >> 17 & 48;
    uint32_t bits = (uint32_t)((uint64_t)(word >> 5 & 0xFFFF) << shift);

    if (opcode == MOVK)
        *constant = (*constant & ~(uint32_t)(UINT64_C(0xFFFF) << shift)) | bits;
    else if (opcode == MOVN || opcode == MOVZ)
        *constant = opcode == MOVN ? ~bits : bits;
    return opcode == MOVK || opcode == MOVN || opcode == MOVZ;
}

/* Follows the arithmetic up to the instruction that touches the counter. */
static bool guess_add(const uint8_t *at, struct request *request)
{
    iprof_emit_options *options = &request->options;
    uint32_t offset = 0, constant = 0;
    bool have_base = false;

    for (const uint8_t *end = at + 12 * 4; at < end; at += 4) {
        uint32_t word = word_at(at), rd = word & 31;
        bool is_load = (word & 0xFFC00000) == LDR;
        bool is_plain_add = is_load && (word_at(at + 8) & 0xFFC00000) == STR;

        if (follow_constant(word, &constant) || (word & ~31U) == PUSH)
            continue;
        if (!have_base)
            options->base_register = word >> 5 & 31;
        have_base = true;
        offset += is_load ? 8 * immediate_of(word) : 0;
        options->scratch_registers |= 1U << (rd == ZERO ? word >> 16 & 31 : rd);
        if ((word & 0xFFE0FC1F) == STADD || (word & 0xFFFFFC00) == LDXR || is_plain_add) {
            options->no_signal_handlers = is_plain_add;
            request->amount = is_plain_add ? immediate_of(word_at(at + 4)) : constant;
            return guess_counter(request, offset);
        }
        if (is_load) {
            options->addressing = IPROF_INDIRECT;
            options->base_offset = (int32_t)offset;
            offset = 0;
        } else if ((word & 0xFF800000) == ADD_IMM) {
            offset += immediate_of(word) << (word & SHIFT_12 ? 12 : 0);
        } else if ((word & 0xFFE0FC00) == ADD_REG) {
            offset += constant;
        } else {
            return false;
        }
    }
    return false;
}

static bool guess_stack_hook(const uint8_t *at, struct request *request)
{
    uint64_t word = 0;

    for (uint32_t half = 0; half < 4; half++)
        word |= (uint64_t)(word_at(at + 4 * half) >> 5 & 0xFFFF) << 16 * half;
    request->options.scratch_registers = 1U << (word_at(at) & 31);
    return guess_stack_request(request, word, request_depth(&request->options));
}

static bool guess(const uint8_t *at, struct request *request)
{
    iprof_emit_options *options = &request->options;

    options->save_scratch = (word_at(at) & 0xFFFF83E0) == PUSH_PAIR;
    if (options->save_scratch) {
        options->scratch_registers = 1U << (word_at(at) >> 10 & 31) & aarch64_emitter.scratches;
        at += 4;
    }
    if ((word_at(at) & 0xFFE00000) == MOVZ && (word_at(at + 16) & ~31U) == (PUSH_PAIR | LR << 10))
        return guess_stack_hook(at, request);
    options->addressing = (word_at(at) & ~31U) == MRS_TPIDR ? IPROF_THREAD_LOCAL : IPROF_PINNED;
    if (options->addressing == IPROF_THREAD_LOCAL) {
        options->scratch_registers |= 1U << (word_at(at) & 31);
        at += (word_at(at + 4) & 0xFF800000) == ADD_IMM ? 8 : 4;
        if ((word_at(at) & 0xFFC00000) == LDR_32)
            return true;
        at += 4;
    }
    if (!guess_add(at, request))
        return false;
    /* A short sequence may not have needed A, which is some register above V. */
    if (__builtin_popcount(options->scratch_registers) == 1)
        options->scratch_registers = -options->scratch_registers & aarch64_emitter.scratches;
    return true;
}

const struct emitter aarch64_emitter = {
    .bases = ~(1U << SP),
    .scratches = ~(1U << LR | 1U << SP),
    .default_scratches = 1U << 16 | 1U << 17,
    .count = count,
    .thread_check = thread_check,
    .stack_hook = stack_hook,
    .skip = skip,
    .alignment = 4,
    .instruction_size = instruction_size,
    .guess = guess,
};
