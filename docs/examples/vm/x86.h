/* x86-64 code for each instruction. A function is a native_code; its slots start at rsp. */
#ifndef X86_H
#define X86_H

#include "vm.h"

/* With no memory and no room, it only measures. */
struct assembler {
    uint8_t *memory;
    size_t size, room;
};

void x86_prologue(struct assembler *out, const struct function *function);

/* Calls hook(number, depth_left), or hook(depth_left). Slots survive; registers do not. */
void x86_call_enter_hook(struct assembler *out, void (*hook)(uint32_t, uintptr_t), uint32_t number);
void x86_call_leave_hook(struct assembler *out, void (*hook)(uintptr_t));

/* For an instruction that can trap: goes to the offset `target` if it does. */
void x86_check(struct assembler *out, const struct instruction *in, size_t target);

/* `target` is the offset that a jump, branch or call goes to. */
void x86_instruction(struct assembler *out, const struct instruction *in, size_t target);

#endif
