/*
 * x86-64 sequences, with their lengths in bytes. S is the scratch register.
 *
 *   pinned         add qword [base + 8*id], 1                       8   clobbers the flags
 *   %gs            add qword gs:[bias + 8*id], 1                   10   the flags
 *   indirect       mov S, [base + offset]; add qword [S + 8*id], 1  15   the flags and S
 *   thread-local   mov S, fs:[shift]; add qword [S + ...], 1       17   the flags and S
 *   a far bias     mov S, bias; add S, fs:[shift]; add qword ...   27   the flags and S
 *
 * Every count is one instruction, so no signal handler can come between its load and its store. That is why
 * the flag-preserving forms save the flags around an add, where mov, lea and mov would be shorter.
 */
#include "jit-hooks/emit/emitter.h"

enum {
    RAX = 0,
    RCX = 1,
    RSP = 4,
    R11 = 11,
    NO_REGISTER = 16
};
enum {
    FS = 0x64,
    GS = 0x65,
    LOCK = 0xF0,
    REX = 0x40,
    REX_W = 8,
    REX_R = 4,
    REX_B = 1
};
enum {
    PUSH = 0x50,
    POP = 0x58,
    PUSHF = 0x9C,
    POPF = 0x9D,
    ADD_LOAD = 0x03,
    MOV_IMM64 = 0xB8,
    ADD_IMM32 = 0x81,
    ADD_IMM8 = 0x83,
    MOV_STORE = 0x89,
    MOV_LOAD = 0x8B
};

#define RED_ZONE_BYTES 128
#define SKIP_RED_ZONE "\x48\x8D\x64\x24\x80"               /* lea rsp, [rsp - 128] */
#define REGAIN_RED_ZONE "\x48\x8D\xA4\x24\x80\x00\x00\x00" /* lea rsp, [rsp + 128] */
#define DROP_REQUEST "\x48\x8D\x64\x24\x08"                /* lea rsp, [rsp + 8] */
#define FLAGS_TO_AX "\x9F\x0F\x90\xC0"                     /* lahf; seto al */
#define AX_TO_FLAGS "\x04\x7F\x9E"                         /* add al, 127, which overflows if al is 1; sahf */
#define COMPARE_TLS "\x64\x83\x3C\x25"                     /* cmp dword fs:[disp32], imm8 */
#define LOAD_ECX_TLS "\x64\x8B\x0C\x25"                    /* mov ecx, fs:[disp32] */

#define LENGTH(text) (sizeof(text) - 1)
#define put_text(out, text) \
    (memcpy((out)->bytes + (out)->size, text, LENGTH(text)), (out)->size += LENGTH(text))
#define skip_text(at, text) (memcmp(*(at), text, LENGTH(text)) == 0 && (*(at) += LENGTH(text), true))

static void put_byte(struct sequence *out, uint32_t byte)
{
    out->bytes[out->size++] = (uint8_t)byte;
}

/* An instruction on 64 bits at [base + displacement]. `reg` is a register or an extension of the opcode. */
static void put_memory_op(struct sequence *out, uint32_t opcode, uint32_t reg, uint32_t base,
                          uint32_t displacement)
{
    put_byte(out, REX | REX_W | (reg & 8 ? REX_R : 0) | (base & 8 ? REX_B : 0));
    put_byte(out, opcode);
    if (base == NO_REGISTER)
        sequence_put(out, 0x2504 | (reg & 7) << 3, 2);
    else if ((base & 7) == RSP)
        sequence_put(out, 0x2484 | (reg & 7) << 3, 2);
    else
        put_byte(out, 0x80 | (reg & 7) << 3 | (base & 7));
    sequence_put(out, displacement, 4);
}

/* Between the scratch register and one of the first eight. MOV_STORE copies towards the scratch. */
static void put_move(struct sequence *out, uint32_t opcode, uint32_t low, uint32_t scratch)
{
    if (low == scratch)
        return;
    put_byte(out, REX | REX_W | (scratch & 8 ? REX_B : 0));
    put_byte(out, opcode);
    put_byte(out, 0xC0 | low << 3 | (scratch & 7));
}

static void put_constant(struct sequence *out, uint32_t reg, uint64_t value)
{
    put_byte(out, REX | REX_W | reg >> 3);
    put_byte(out, MOV_IMM64 + (reg & 7));
    sequence_put(out, value, 8);
}

/* Whether the counter is out of a displacement's reach. */
static bool is_far(const struct request *request)
{
    return counter_offset(request, request->id) > INT32_MAX;
}

/*
 * The opcode's extension is 0, and we write 8. That sets REX.R, which processors ignore here and assemblers
 * leave clear, so a VM's own add is never taken for ours.
 */
static void put_add(struct sequence *out, const struct request *request, uint32_t base, uint32_t id,
                    int64_t amount)
{
    bool small = amount >= INT8_MIN && amount <= INT8_MAX;

    if (request->layout.atomic)
        put_byte(out, LOCK);
    if (base == NO_REGISTER)
        put_byte(out, GS);
    put_memory_op(out, small ? ADD_IMM8 : ADD_IMM32, 8, base,
                  is_far(request) ? 8 * id : (uint32_t)counter_offset(request, id));
    if (small)
        put_byte(out, (uint32_t)amount);
    else
        sequence_put(out, (uint64_t)amount, 4);
}

/* For the thread-local form, `base` is the register to load. */
static void put_adds(struct sequence *out, const struct request *request, uint32_t base)
{
    if (request->options.addressing == IPROF_THREAD_LOCAL) {
        if (is_far(request))
            put_constant(out, base, (uint64_t)request->layout.bias);
        put_byte(out, FS);
        put_memory_op(out, is_far(request) ? ADD_LOAD : MOV_LOAD, base, NO_REGISTER,
                      (uint32_t)request->layout.shift_offset);
    }
    put_add(out, request, base, request->id, request->amount);
    for (int64_t left = request->instructions, part; left; left -= part) {
        part = left > INT32_MAX ? INT32_MAX : left < INT32_MIN ? INT32_MIN : left;
        put_add(out, request, base, 0, part);
    }
}

static void put_adds_keeping_flags(struct sequence *out, const struct request *request, uint32_t base)
{
    put_text(out, FLAGS_TO_AX);
    put_adds(out, request, base);
    put_text(out, AX_TO_FLAGS);
}

static void put_push_or_pop(struct sequence *out, uint32_t opcode, uint32_t reg)
{
    if (reg & 8)
        put_byte(out, REX | REX_B);
    put_byte(out, opcode + (reg & 7));
}

/* Pushes a register, below the red zone. */
static void put_borrow(struct sequence *out, uint32_t reg)
{
    put_text(out, SKIP_RED_ZONE);
    put_push_or_pop(out, PUSH, reg);
}

static void put_give_back(struct sequence *out, uint32_t reg)
{
    put_push_or_pop(out, POP, reg);
    put_text(out, REGAIN_RED_ZONE);
}

/* Has `put` write a sequence that needs the scratch register, which is saved around it if it is not free. */
static iprof_status with_scratch(struct sequence *out, const struct request *request,
                                 void (*put)(struct sequence *, const struct request *, uint32_t scratch))
{
    if (!request->options.scratch_registers)
        return IPROF_INVALID;

    uint32_t scratch = lowest_register(request->options.scratch_registers);

    if (request->options.save_scratch)
        put_borrow(out, scratch);
    put(out, request, scratch);
    if (request->options.save_scratch)
        put_give_back(out, scratch);
    return IPROF_OK;
}

/* Whether the form loads the counters' address into a register. */
static bool loads_address(const iprof_emit_options *options)
{
    return options->addressing == IPROF_THREAD_LOCAL || options->addressing == IPROF_INDIRECT;
}

/* To keep the flags takes rax, and the address another register, so one of the two is then borrowed. */
static void put_load_and_adds(struct sequence *out, const struct request *request, uint32_t scratch)
{
    const iprof_emit_options *options = &request->options;
    uint32_t borrowed = scratch == RAX ? RCX : RAX;
    uint32_t address = options->preserve_flags && scratch == RAX ? RCX : scratch;

    if (options->preserve_flags)
        put_borrow(out, borrowed);
    if (options->addressing == IPROF_INDIRECT)
        put_memory_op(out, MOV_LOAD, address, options->base_register, (uint32_t)options->base_offset);
    (options->preserve_flags ? put_adds_keeping_flags : put_adds)(out, request, address);
    if (options->preserve_flags)
        put_give_back(out, borrowed);
}

static uint32_t direct_base(const iprof_emit_options *options)
{
    return options->addressing == IPROF_PINNED ? options->base_register : NO_REGISTER;
}

static void put_direct_keeping_flags(struct sequence *out, const struct request *request, uint32_t scratch)
{
    uint32_t base = direct_base(&request->options);

    put_move(out, MOV_STORE, RAX, scratch);
    put_adds_keeping_flags(out, request, base == RAX ? scratch : base);
    put_move(out, MOV_LOAD, RAX, scratch);
}

static iprof_status count(struct sequence *out, const struct request *request)
{
    const iprof_emit_options *options = &request->options;

    if (options->addressing != IPROF_THREAD_LOCAL && is_far(request))
        return IPROF_UNSUPPORTED;
    if (loads_address(options))
        return with_scratch(out, request, put_load_and_adds);
    if (options->preserve_flags)
        return with_scratch(out, request, put_direct_keeping_flags);
    put_adds(out, request, direct_base(options));
    return IPROF_OK;
}

static void put_call(struct sequence *out, uint32_t through, uintptr_t address)
{
    put_constant(out, through, address);
    put_byte(out, REX | through >> 3);
    sequence_put(out, 0xD0FF | (through & 7) << 8, 2);
}

/* A short jump of this opcode, over a call that attaches the thread. */
static void put_jump_over_attach(struct sequence *out, uint32_t opcode, uint32_t through)
{
    size_t from = out->size + 2;

    sequence_put(out, opcode, 2);
    put_text(out, SKIP_RED_ZONE);
    put_call(out, through, preserving_attach_address());
    put_text(out, REGAIN_RED_ZONE);
    out->bytes[from - 1] = (uint8_t)(out->size - from);
}

static void put_thread_check(struct sequence *out, const struct request *request, uint32_t scratch)
{
    if (!request->options.preserve_flags) {
        put_text(out, COMPARE_TLS);
        sequence_put(out, (uint32_t)request->layout.attached_offset, 5); /* Then the 0 to compare with. */
        put_jump_over_attach(out, 0x75, scratch);                        /* jne */
        return;
    }
    put_move(out, MOV_STORE, RCX, scratch);
    put_text(out, LOAD_ECX_TLS);
    sequence_put(out, (uint32_t)request->layout.attached_offset, 4);
    put_text(out, "\xE3\x02");            /* jrcxz past the jmp: the one test that needs no flags */
    put_jump_over_attach(out, 0xEB, RCX); /* jmp */
    put_move(out, MOV_LOAD, RCX, scratch);
}

static iprof_status thread_check(struct sequence *out, const struct request *request)
{
    return with_scratch(out, request, put_thread_check);
}

/* How far a stack hook has moved the stack pointer once it has pushed its request. */
static int32_t request_depth(const iprof_emit_options *options)
{
    return (1 + options->save_scratch) * (RED_ZONE_BYTES + 8) + 8 * options->preserve_flags;
}

static void put_stack_hook(struct sequence *out, const struct request *request, uint32_t scratch)
{
    put_text(out, SKIP_RED_ZONE);
    if (request->options.preserve_flags)
        put_byte(out, PUSHF);
    put_constant(out, scratch, stack_request_word(request, request_depth(&request->options)));
    put_push_or_pop(out, PUSH, scratch);
    put_call(out, scratch, preserving_stack_hook_address());
    put_text(out, DROP_REQUEST);
    if (request->options.preserve_flags)
        put_byte(out, POPF);
    put_text(out, REGAIN_RED_ZONE);
}

static iprof_status stack_hook(struct sequence *out, const struct request *request)
{
    return with_scratch(out, request, put_stack_hook);
}

/* ---- Reading sequences back ---- */

/* The length of a ModRM byte and of what follows it to give an address. */
static size_t operand_size(const uint8_t *at)
{
    static const uint8_t displacements[] = {4, 1, 4}; /* By mode. We use mode 0 only for a bare address. */

    return at[0] >= 0xC0 ? 1 : 1U + ((at[0] & 7) == RSP) + displacements[at[0] >> 6];
}

static size_t instruction_size(const uint8_t *bytes)
{
    const uint8_t *at = bytes;

    at += *at == LOCK;
    at += *at == FS || *at == GS;
    at += (*at & 0xF0) == REX;

    uint8_t opcode = *at++;
    size_t size = (size_t)(at - bytes);

    switch (opcode) {
    case PUSH ... POP + 7:
    case PUSHF ... 0x9F: /* Then popf, sahf and lahf. */
        return size;
    case MOV_IMM64 ... MOV_IMM64 + 7:
        return size + 8;
    case 0x0F: /* seto al */
        return size + 2;
    case ADD_IMM8:
        return size + operand_size(at) + 1;
    case ADD_IMM32:
        return size + operand_size(at) + 4;
    case ADD_LOAD:
    case MOV_STORE ... 0x8D: /* mov, lea */
        return size + operand_size(at);
    default: /* A short jump, a call through a register, or add al. */
        return size + 1;
    }
}

/* Whether `at` could be a move from rax or rcx to the scratch register. */
static bool is_save(const uint8_t *at)
{
    return (at[0] & ~REX_B) == (REX | REX_W) && at[1] == MOV_STORE && (at[2] & 0xF0) == 0xC0;
}

static bool is_constant_load(const uint8_t *at)
{
    return (at[0] & ~REX_B) == (REX | REX_W) && (at[1] & ~7) == MOV_IMM64;
}

/* Whether `at` could be the load of a far bias. */
static bool is_bias_load(const uint8_t *at)
{
    return is_constant_load(at) && at[10] == FS;
}

/* Whether `at` is one of our adds, after any other prefix. */
static bool is_add(const uint8_t *at)
{
    return (at[0] & ~REX_B) == (REX | REX_W | REX_R) && (at[1] == ADD_IMM8 || at[1] == ADD_IMM32);
}

/* Whether `at` could be the load of an indirect form. */
static bool is_word_load(const uint8_t *at)
{
    return (at[0] & ~(REX_R | REX_B)) == (REX | REX_W) && at[1] == MOV_LOAD && at[2] >> 6 == 2;
}

/* Such loads are common in any code, so this looks at the next instruction too. 15 bytes are readable. */
static bool is_word_load_and_add(const uint8_t *at)
{
    const uint8_t *next = at + 2 + operand_size(at + 2);

    return is_word_load(at) && (*next == LOCK || is_add(next));
}

static size_t skip(const uint8_t *bytes, size_t at, size_t size)
{
    for (; at + 8 <= size; at++) {
        uint8_t first = bytes[at];

        if (bytes[at + 1] == MOV_LOAD && at + 15 <= size && is_word_load_and_add(bytes + at))
            return at;
        if ((first & ~REX_B) == (REX | REX_W)) {
            if (is_save(bytes + at) ||
                word_at(bytes + at + 1) == word_at((const uint8_t *)SKIP_RED_ZONE + 1) ||
                (at + 10 < size && is_bias_load(bytes + at)))
                return at;
        } else if (first == FS || first == GS || first == LOCK || first == (uint8_t)FLAGS_TO_AX[0] ||
                   is_add(bytes + at)) {
            return at;
        }
    }
    return size;
}

/* The register in a ModRM byte's last field, where `at` is the instruction's REX prefix. */
static uint32_t operand_register(const uint8_t *at)
{
    return (at[0] & REX_B ? 8 : 0) | (at[2] & 7U);
}

/* `saved_in` is the register that holds rax meanwhile, or NO_REGISTER. */
static bool guess_add(const uint8_t *at, struct request *request, uint32_t saved_in)
{
    iprof_emit_options *options = &request->options;
    bool far = is_bias_load(at), thread_local = far || at[0] == FS;

    at += far ? 19 : thread_local ? 9 : 0;
    at += at[0] == LOCK;
    if (options->addressing != IPROF_INDIRECT)
        options->addressing = thread_local ? IPROF_THREAD_LOCAL : at[0] == GS ? IPROF_GS : IPROF_PINNED;
    at += at[0] == GS;
    if (!is_add(at))
        return false;

    uint32_t base = operand_register(at);
    const uint8_t *amount = at + 2 + operand_size(at + 2);

    if (options->addressing == IPROF_PINNED)
        options->base_register = base == saved_in ? RAX : base;
    options->scratch_registers = 1U << (loads_address(options)    ? base
                                        : saved_in == NO_REGISTER ? RAX
                                                                  : saved_in);
    request->amount = at[1] == ADD_IMM8 ? *amount : word_at(amount);
    return guess_counter(request, word_at(amount - 4) + (far ? (uint32_t)request->layout.bias : 0));
}

/* The register that is named in an opcode's low bits. `at` is the instruction's start. */
static uint32_t opcode_register(const uint8_t *at)
{
    return (at[0] & 0xF0) == REX ? (at[0] & REX_B ? 8 : 0) | (at[1] & 7U) : at[0] & 7U;
}

/* What comes after any pushes. */
static bool guess_body(const uint8_t *at, struct request *request)
{
    iprof_emit_options *options = &request->options;
    uint32_t saved_in = NO_REGISTER;

    if (skip_text(&at, COMPARE_TLS)) {
        options->scratch_registers = 1U << opcode_register(at + 7 + LENGTH(SKIP_RED_ZONE));
        return true;
    }
    if (is_word_load(at)) {
        options->addressing = IPROF_INDIRECT;
        options->base_register = operand_register(at);
        at += instruction_size(at);
        options->base_offset = (int32_t)word_at(at - 4);
    } else if (is_save(at)) {
        saved_in = operand_register(at);
        at += 3;
    }
    if (skip_text(&at, LOAD_ECX_TLS)) {
        options->preserve_flags = true;
        options->scratch_registers = 1U << (saved_in == NO_REGISTER ? RCX : saved_in);
        return true;
    }
    options->preserve_flags = skip_text(&at, FLAGS_TO_AX);
    return guess_add(at, request, saved_in);
}

/* What comes after the red zone has been skipped. */
static bool guess_stack_hook(const uint8_t *at, struct request *request)
{
    request->options.preserve_flags = *at == PUSHF;
    at += *at == PUSHF;
    request->options.scratch_registers = 1U << opcode_register(at);
    return guess_stack_request(request, word_at(at + 2) | (uint64_t)word_at(at + 6) << 32,
                               request_depth(&request->options));
}

static bool guess(const uint8_t *at, struct request *request)
{
    iprof_emit_options *options = &request->options;
    uint32_t pushed[2] = {0}, pushes = 0;

    for (; pushes < 2 && skip_text(&at, SKIP_RED_ZONE); at += instruction_size(at)) {
        options->save_scratch = pushes;
        if (*at == PUSHF || is_constant_load(at))
            return guess_stack_hook(at, request);
        pushed[pushes++] = opcode_register(at);
    }
    if (!guess_body(at, request))
        return false;

    bool borrows = request->id != NO_COUNTER && options->preserve_flags && loads_address(options);

    options->save_scratch = pushes > borrows;
    if (options->save_scratch)
        options->scratch_registers = 1U << pushed[0];
    else if (pushed[0] == RCX)
        options->scratch_registers = 1U << RAX;
    return true;
}

const struct emitter x86_64_emitter = {
    .bases = 0xFFFF & ~(1U << RSP),
    .scratches = 0xFFFF & ~(1U << RSP),
    .default_scratches = 1U << R11,
    .count = count,
    .thread_check = thread_check,
    .stack_hook = stack_hook,
    .skip = skip,
    .alignment = 1,
    .instruction_size = instruction_size,
    .guess = guess,
};
