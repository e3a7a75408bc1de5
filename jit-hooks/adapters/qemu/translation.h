/* One of QEMU's translation blocks, copied. */
#ifndef JIT_HOOKS_ADAPTERS_QEMU_TRANSLATION_H
#define JIT_HOOKS_ADAPTERS_QEMU_TRANSLATION_H

#include "jit-hooks/adapters/qemu/plugin.h"

enum {
    LONGEST_INSTRUCTION = 16
};

struct translation {
    struct qemu_tb *tb;
    uint32_t count;
    struct guest_instruction instructions[]; /* And after them their bytes. */
};

/* For the caller to free. NULL if memory ran out. */
struct translation *translation_read(struct qemu_tb *tb);

/* Gives its instruction set, and corrects the size of a last Thumb instruction. Needs plugin.code_lock. */
iprof_isa translation_settle_isa(struct translation *code, const struct code_origin *place);

#endif
