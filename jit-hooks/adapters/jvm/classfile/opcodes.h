/* The JVM's instruction set. */
#ifndef JIT_HOOKS_ADAPTERS_JVM_CLASSFILE_OPCODES_H
#define JIT_HOOKS_ADAPTERS_JVM_CLASSFILE_OPCODES_H

#include <stdint.h>

/* Those that the adapter refers to. */
enum jvm_opcode {
    OP_ACONST_NULL = 1,
    OP_ICONST_0 = 3,
    OP_LCONST_0 = 9,
    OP_LCONST_1 = 10,
    OP_BIPUSH = 16,
    OP_SIPUSH = 17,
    OP_LDC = 18,
    OP_LDC_W = 19,
    OP_LDC2_W = 20,
    OP_ILOAD = 21,
    OP_LLOAD = 22,
    OP_ALOAD = 25,
    OP_ILOAD_0 = 26,
    OP_ALOAD_0 = 42,
    OP_ISTORE = 54,
    OP_LSTORE = 55,
    OP_ASTORE = 58,
    OP_ISTORE_0 = 59,
    OP_ASTORE_0 = 75,
    OP_IASTORE = 79,
    OP_POP = 87,
    OP_DUP = 89,
    OP_DUP2 = 92,
    OP_SWAP = 95,
    OP_IADD = 96,
    OP_LADD = 97,
    OP_LSHL = 121,
    OP_IINC = 132,
    OP_I2L = 133,
    OP_I2C = 146,
    OP_LCMP = 148,
    OP_IFNE = 154,
    OP_IF_ACMPEQ = 165,
    OP_GOTO = 167,
    OP_JSR = 168,
    OP_RET = 169,
    OP_TABLESWITCH = 170,
    OP_LOOKUPSWITCH = 171,
    OP_IRETURN = 172,
    OP_RETURN = 177,
    OP_GETSTATIC = 178,
    OP_PUTSTATIC = 179,
    OP_GETFIELD = 180,
    OP_PUTFIELD = 181,
    OP_INVOKEVIRTUAL = 182,
    OP_INVOKESPECIAL = 183,
    OP_INVOKESTATIC = 184,
    OP_INVOKEINTERFACE = 185,
    OP_INVOKEDYNAMIC = 186,
    OP_NEW = 187,
    OP_NEWARRAY = 188,
    OP_ATHROW = 191,
    OP_WIDE = 196,
    OP_MULTIANEWARRAY = 197,
    OP_GOTO_W = 200,
    OP_JSR_W = 201,
    OPCODE_COUNT
};

enum opcode_flag {
    OPCODE_THROWS = 1, /* It may, if only for want of memory or of a class. */
    OPCODE_JUMPS = 2,  /* Its operand is a target. */
    OPCODE_ENDS = 4    /* Control does not fall through to the next instruction. */
};

struct opcode_facts {
    const char *name;
    uint8_t size_bytes;   /* 0 if it varies. */
    uint8_t pops, pushes; /* Stack slots, besides those that a descriptor or an operand gives. */
    uint8_t flags;
};

extern const struct opcode_facts jvm_opcodes[OPCODE_COUNT];

#endif
