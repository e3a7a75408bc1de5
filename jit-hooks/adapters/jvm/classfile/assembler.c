#include "jit-hooks/adapters/jvm/classfile/assembler.h"

enum {
    SHORT_FORMS = 4 /* Of each load and store: one for each of the first slots. */
};

void asm_integer(struct jvm_assembler *out, int32_t value)
{
    if (value >= -1 && value <= 5) {
        asm_op(out, (enum jvm_opcode)(OP_ICONST_0 + value));
    } else if (value == (int8_t)value) {
        asm_op(out, OP_BIPUSH);
        write_u1(&out->code, (uint8_t)value);
    } else if (value == (int16_t)value) {
        asm_op_u2(out, OP_SIPUSH, (uint16_t)value);
    } else {
        asm_op_u2(out, OP_LDC_W, class_add_integer(out->class, (uint32_t)value));
    }
}

void asm_local(struct jvm_assembler *out, enum jvm_opcode opcode, uint32_t slot)
{
    if (slot > UINT8_MAX) {
        asm_op(out, OP_WIDE);
        asm_op_u2(out, opcode, slot);
    } else if (slot >= SHORT_FORMS) {
        asm_op(out, opcode);
        write_u1(&out->code, slot);
    } else if (opcode >= OP_ISTORE) {
        asm_op(out, OP_ISTORE_0 + SHORT_FORMS * (opcode - OP_ISTORE) + slot);
    } else {
        asm_op(out, OP_ILOAD_0 + SHORT_FORMS * (opcode - OP_ILOAD) + slot);
    }
}

void asm_member(struct jvm_assembler *out, enum jvm_opcode opcode, struct member_reference member)
{
    asm_op_u2(
        out, opcode,
        class_add_reference(out->class, opcode <= OP_PUTFIELD ? CONSTANT_FIELD : CONSTANT_METHOD, member));
}
