/* Writes instructions, each in its shortest form. */
#ifndef JIT_HOOKS_ADAPTERS_JVM_CLASSFILE_ASSEMBLER_H
#define JIT_HOOKS_ADAPTERS_JVM_CLASSFILE_ASSEMBLER_H

#include "jit-hooks/adapters/jvm/classfile/class.h"
#include "jit-hooks/adapters/jvm/classfile/opcodes.h"

struct jvm_assembler {
    struct class_file *class; /* Receives the constants. */
    struct sink code;
};

static inline void asm_op(struct jvm_assembler *out, enum jvm_opcode opcode)
{
    write_u1(&out->code, opcode);
}

static inline void asm_op_u2(struct jvm_assembler *out, enum jvm_opcode opcode, size_t operand)
{
    asm_op(out, opcode);
    write_u2(&out->code, operand);
}

void asm_integer(struct jvm_assembler *out, int32_t value);

/* A load or a store, given by its general form, such as OP_ILOAD. */
void asm_local(struct jvm_assembler *out, enum jvm_opcode opcode, uint32_t slot);

/* Uses a field, or calls a method of a class. */
void asm_member(struct jvm_assembler *out, enum jvm_opcode opcode, struct member_reference member);

#endif
