/* What a filter can see of a machine instruction, in the same terms for every instruction set. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_INSTRUCTION_H
#define EXPORT_COMMAND_DISASSEMBLY_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

#define BIT(number) (1U << (number))

/* What an instruction does. It may be in several classes, and the first of them is its main class. */
enum instruction_class {
    CLASS_UNKNOWN,
    CLASS_ATOMIC,
    CLASS_CALL,
    CLASS_BRANCH,
    CLASS_VECTOR,
    CLASS_FLOAT,
    CLASS_STACK,
    CLASS_STORE,
    CLASS_LOAD,
    CLASS_ARITHMETIC,
    CLASS_OTHER, /* In none of the above. */
    MAIN_CLASSES,

    /* These refine the others, so none is ever a main class. */
    CLASS_CONDITIONAL = MAIN_CLASSES,
    CLASS_INDIRECT,
    CLASS_RETURN,
    CLASSES
};

/* The names by which users know them. The list ends with NULL. */
extern const char *const class_names[CLASSES + 1];

enum operand_kind {
    KIND_REGISTER,
    KIND_IMMEDIATE,
    KIND_MEMORY,
    KIND_ADDRESS, /* Computed but not accessed, as by lea or a prefetch. */
    KIND_OTHER,
};

enum operand_role {
    ROLE_READ = 1,
    ROLE_WRITTEN = 2,
    ROLE_BOTH = ROLE_READ | ROLE_WRITTEN,
};

enum memory_area {
    AREA_NONE,
    AREA_STACK,
    AREA_CONSTANT,
    AREA_OTHER,
};

struct operand {
    uint8_t kind, role, area;
    uint8_t by_frame_pointer;  /* The area is AREA_STACK only because the base is the frame pointer. */
    uint16_t reg, base, index; /* Capstone's register numbers, or 0. */
};

enum {
    MAX_OPERANDS = 36 /* ARM can name 32 registers, a base and memory. */
};

/* It has no padding and holds no immediate or displacement, so that equal bytes mean equal instructions. */
struct instruction {
    /* Indexes of the decoder's words. They differ on ARM, where "add" may be spelt "addseq". */
    uint32_t mnemonic, spelling;
    uint16_t classes; /* A bit for each. */
    uint8_t isa;
    uint8_t reuses_frame_pointer; /* It writes something other than a stack address to the frame pointer. */
    uint16_t named_count;         /* Operands in its disassembly. */
    uint16_t operand_count;       /* Those, then the memory that it touches without naming it. */
    struct operand operands[MAX_OPERANDS];
};

static inline bool instruction_is(const struct instruction *instruction, enum instruction_class wanted)
{
    return instruction->classes & BIT(wanted);
}

#endif
