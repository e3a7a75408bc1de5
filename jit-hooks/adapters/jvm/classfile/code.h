/* A method's Code attribute, decoded. Places in it are given as indexes of instructions, not as offsets. */
#ifndef JIT_HOOKS_ADAPTERS_JVM_CLASSFILE_CODE_H
#define JIT_HOOKS_ADAPTERS_JVM_CLASSFILE_CODE_H

#include "jit-hooks/adapters/jvm/classfile/class.h"
#include "jit-hooks/adapters/jvm/classfile/opcodes.h"

enum verification_tag {
    TYPE_TOP,
    TYPE_INTEGER,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_LONG,
    TYPE_NULL,
    TYPE_UNINITIALIZED_THIS,
    TYPE_OBJECT,
    TYPE_UNINITIALIZED
};

struct verification_type {
    uint16_t tag;
    uint16_t value; /* An object's class constant; the `new` instruction of an uninitialised one; or 0. */
};

typedef ARRAY(struct verification_type) type_list;

/* A stack map frame. The spans are of a list of types, in which a long or a double is one entry. */
struct stack_frame {
    uint32_t at;
    struct span locals, stack;
};

struct stack_map {
    ARRAY(struct stack_frame) frames; /* In order. */
    type_list types;
};

struct exception_range {
    uint32_t start, end, handler;
    uint16_t catch_type; /* 0 catches everything. */
};

struct jvm_instruction {
    uint16_t offset, size_bytes, line;
    uint16_t operand;    /* A constant or a local variable. */
    uint8_t opcode;      /* After a `wide`, the one that it widens. */
    uint32_t frame;      /* In the stack map, or NONE. */
    struct span targets; /* Of a jump or a switch, the default first. */
};

struct method_code {
    struct class_file *class;
    const struct class_member *method;
    uint16_t max_stack, max_locals;
    struct byte_reader bytes, attributes;
    ARRAY(struct jvm_instruction) instructions;
    ARRAY(uint32_t) index_at; /* By offset, the end included: the instruction that starts there, or NONE. */
    ARRAY(uint32_t) targets;
    ARRAY(struct exception_range) ranges;
    struct stack_map map;
    bool has_frames; /* False where the verifier infers types, as it does for Java 5 and earlier. */
};

/* False if the code is malformed or memory ran out. Call code_free() either way. */
bool code_read(struct method_code *code, struct class_file *class, const struct class_member *method);
void code_free(struct method_code *code);

static inline uint32_t code_index(const struct method_code *code, int64_t offset)
{
    return offset >= 0 && offset < code->index_at.count ? code->index_at.at[offset] : NONE;
}

/*
 * Writes the count and the list of the attributes that describe lines and local variables, for code in which
 * the source text of instruction i begins at `starts[i]`. `more` further attributes will follow. Type
 * annotations, which no JVM reads from code, are left out.
 */
void code_write_debug_tables(struct sink *out, const struct method_code *code, const uint32_t *starts,
                             uint32_t more);

/* In frames.c. Fills `code->map` from a StackMapTable. */
bool frames_read(struct method_code *code, struct byte_reader in);

/* Writes a StackMapTable. Here each frame's `at`, and each uninitialised type's value, is an offset. */
void frames_write(struct sink *out, struct class_file *class, const struct stack_map *map);

static inline uint32_t type_slots(struct verification_type type)
{
    return type.tag == TYPE_LONG || type.tag == TYPE_DOUBLE ? 2 : 1;
}

#endif
