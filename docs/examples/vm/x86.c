#include "x86.h"

#include <string.h>

#define LOAD_RAX "\x48\x8B\x84\x24"   /* mov rax, [rsp + ...] */
#define STORE_RAX "\x48\x89\x84\x24"  /* mov [rsp + ...], rax */
#define POINT_RDI "\x48\x8D\xBC\x24"  /* lea rdi, [rsp + ...] */
#define LOAD_DEPTH "\x48\x8B\x75\xF8" /* mov rsi, [rbp - 8] */

static void bytes(struct assembler *out, const void *data, size_t size)
{
    if (out->memory)
        memcpy(out->memory + out->size, data, size);
    out->size += size;
}

/* An opcode, which holds no zero byte, and then `size` bytes of operand. */
static void put(struct assembler *out, const char *opcode, uint64_t operand, size_t size)
{
    bytes(out, opcode, strlen(opcode));
    bytes(out, &operand, size);
}

static void with_slot(struct assembler *out, const char *opcode, uint32_t slot)
{
    put(out, opcode, slot * sizeof(value), 4);
}

static void with_target(struct assembler *out, const char *opcode, size_t target)
{
    put(out, opcode, target - (out->size + strlen(opcode) + 4), 4);
}

static void call_c(struct assembler *out, uintptr_t function)
{
    put(out, "\x48\xB8", function, 8); /* mov rax, ... */
    put(out, "\xFF\xD0", 0, 0);        /* call rax */
}

static void jump_if_zero(struct assembler *out, uint32_t slot, size_t target)
{
    with_slot(out, "\x48\x83\xBC\x24", slot); /* cmp qword [rsp + ...], 0 */
    put(out, "", 0, 1);
    with_target(out, "\x0F\x84", target); /* je */
}

void x86_prologue(struct assembler *out, const struct function *function)
{
    put(out, "\x55\x48\x89\xE5\x56\x52", 0, 0); /* push rbp; mov rbp, rsp; push rsi; push rdx */
    put(out, "\x48\x81\xEC", (function->slots + 1) / 2 * 16, 4); /* sub rsp, ... */
    for (uint32_t i = 0; i < function->parameters; i++) {
        with_slot(out, "\x48\x8B\x87", i); /* mov rax, [rdi + ...] */
        with_slot(out, STORE_RAX, i);
    }
}

void x86_call_enter_hook(struct assembler *out, void (*hook)(uint32_t, uintptr_t), uint32_t number)
{
    put(out, LOAD_DEPTH "\xBF", number, 4); /* mov edi, ... */
    call_c(out, (uintptr_t)hook);
}

void x86_call_leave_hook(struct assembler *out, void (*hook)(uintptr_t))
{
    put(out, "\x48\x8B\x7D\xF8", 0, 0); /* mov rdi, [rbp - 8] */
    call_c(out, (uintptr_t)hook);
}

void x86_check(struct assembler *out, const struct instruction *in, size_t target)
{
    if (in->op == OP_ENTER)
        with_target(out, "\x48\x83\x7D\xF8\x01\x0F\x84", target); /* cmp qword [rbp - 8], 1; je */
    else
        jump_if_zero(out, in->right, target);
}

/* Each takes the left operand in rax and the right one from its slot, and leaves the result in rax. */
#define COMPARE(set) {"\x48\x3B\x84\x24", "\x0F" set "\xC0\x0F\xB6\xC0"} /* cmp; setcc al; movzx eax, al */

static const struct {
    const char *with_right, *then;
} arithmetic[] = {
    [OP_ADD] = {"\x48\x03\x84\x24", ""},
    [OP_SUB] = {"\x48\x2B\x84\x24", ""},
    [OP_MUL] = {"\x48\x0F\xAF\x84\x24", ""},
    [OP_DIV] = {"\x31\xD2\x48\xF7\xB4\x24", ""},             /* xor edx, edx; div */
    [OP_MOD] = {"\x31\xD2\x48\xF7\xB4\x24", "\x48\x89\xD0"}, /* and mov rax, rdx */
    [OP_LESS] = COMPARE("\x92"),
    [OP_AT_MOST] = COMPARE("\x96"),
    [OP_EQUAL] = COMPARE("\x94"),
    [OP_UNEQUAL] = COMPARE("\x95"),
};

/* Leaves in rax the value that the instruction stores. */
static void compute(struct assembler *out, const struct instruction *in)
{
    if (in->op == OP_CONST) {
        put(out, "\x48\xB8", in->constant, 8); /* mov rax, ... */
    } else if (in->op == OP_HELPER) {
        with_slot(out, POINT_RDI, in->left);
        call_c(out, (uintptr_t)helpers[in->constant].run);
    } else if (in->op == OP_MOVE) {
        with_slot(out, LOAD_RAX, in->left);
    } else {
        with_slot(out, LOAD_RAX, in->left);
        with_slot(out, arithmetic[in->op].with_right, in->right);
        put(out, arithmetic[in->op].then, 0, 0);
    }
}

void x86_instruction(struct assembler *out, const struct instruction *in, size_t target)
{
    switch (in->op) {
    case OP_ENTER: /* The prologue did it. */
        break;
    case OP_CALL: /* The callee stores the result, so no code of this block follows a call that may not
                     return. */
        with_slot(out, POINT_RDI, in->left);
        with_slot(out, "\x48\x8D\x94\x24", in->to);              /* lea rdx, [rsp + ...] */
        with_target(out, LOAD_DEPTH "\x48\xFF\xCE\xE8", target); /* dec rsi; call */
        break;
    case OP_BRANCH:
        jump_if_zero(out, in->left, target);
        break;
    case OP_JUMP:
        with_target(out, "\xE9", target);
        break;
    case OP_RETURN:
        with_slot(out, LOAD_RAX, in->left);
        put(out, "\x48\x8B\x55\xF0\x48\x89\x02", 0, 0); /* mov rdx, [rbp - 16]; mov [rdx], rax */
        put(out, "\xC9\xC3", 0, 0);                     /* leave; ret */
        break;
    case OP_TRAP:
        put(out, "\x48\xBF", (uintptr_t)in, 8); /* mov rdi, ... */
        call_c(out, (uintptr_t)thread_trap);
        break;
    default:
        compute(out, in);
        with_slot(out, STORE_RAX, in->to);
    }
}
