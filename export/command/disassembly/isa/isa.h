/*
 * What the decoder needs to know of each instruction set. Capstone's access flags and groups are wrong for
 * many common instructions, so roles and classes come from each file's own rules. Where Capstone 4 and 5 name
 * an instruction differently, each file settles on one name, so that a filter means the same with both.
 */
#ifndef EXPORT_COMMAND_DISASSEMBLY_ISA_ISA_H
#define EXPORT_COMMAND_DISASSEMBLY_ISA_ISA_H

#include <capstone/capstone.h>

#include "export/command/disassembly/instruction.h"
#include "export/command/disassembly/words.h"

/*
 * A trait is a property that follows from the mnemonic alone. The low bits are the classes, and each
 * instruction set defines its own above them.
 */
#define TRAIT(number) BIT(CLASSES + (number))
#define CLASS_BITS (BIT(CLASSES) - 1)

/* An instruction has the traits of every rule that lists its mnemonic. */
struct isa_rule {
    uint32_t traits;
    const char *patterns;
};

/* One instruction on its way to being described. */
struct decoding {
    const cs_insn *insn; /* NULL if Capstone could not decode it. */
    uint32_t traits;

    struct instruction instruction;
    struct word mnemonic, spelling; /* The spelling may be left empty. */
    uint32_t size;
    uint32_t stem;         /* This many of its first bytes decide all of the above; 0 if none do. */
    uint32_t it_remaining; /* For a Thumb IT instruction, how many instructions it makes conditional. */
    bool size_is_guess;    /* If so, the instructions after it may be misread. */
};

/* The names that a filter may use for a register. */
struct register_names {
    struct word name, alias;
    struct word whole; /* The widest register that it is part of. */
};

struct isa {
    const char *name;
    cs_arch arch;
    cs_mode mode;
    unsigned id_limit, register_limit;
    unsigned alignment; /* Of instructions, in bytes. */
    uint16_t stack_pointer, program_counter;
    uint16_t frame_pointer, frame_pointer_low; /* The second is its lower half, where that has a name. */
    const struct isa_rule *rules;              /* Ends with a zeroed one. */

    /* Sets the mnemonic and spelling. */
    void (*name_instruction)(csh handle, struct decoding *decoding);

    /* Fills in operands, and any classes that `traits` does not give. */
    void (*describe)(const struct isa *isa, struct decoding *decoding);

    /* Describes an instruction that Capstone cannot decode. It sets at least the size. */
    void (*describe_undecoded)(const struct isa *isa, struct decoding *decoding, const uint8_t *bytes,
                               size_t size);

    /* Fills in the other names, given `name`. */
    void (*name_register)(const struct isa *isa, struct register_names *names);

    /* Adds the mnemonics that Capstone's own list lacks. May be NULL. */
    void (*add_mnemonics)(struct words *words);
};

extern const struct isa isa_x86, isa_x86_64, isa_arm, isa_thumb, isa_aarch64;

void word_set(struct word *word, const char *text);

/* Uses the printed mnemonic, less prefixes. Capstone's ids are wrong for some that depend on an immediate. */
void name_as_printed(csh handle, struct decoding *decoding);

void add_register(struct decoding *decoding, unsigned reg, unsigned role);
void add_plain(struct decoding *decoding, enum operand_kind kind);

/* With no role, it is only an address. Its area follows from its base. */
struct operand *add_memory(const struct isa *isa, struct decoding *decoding, unsigned base, unsigned index,
                           unsigned role);

static inline void add_classes(struct decoding *decoding, uint32_t bits)
{
    decoding->instruction.classes |= (uint16_t)(bits & CLASS_BITS);
}

/* Operands added after this are implicit. */
static inline void end_named_operands(struct decoding *decoding)
{
    decoding->instruction.named_count = decoding->instruction.operand_count;
}

/* Works out what follows from the operands. */
void instruction_finish(const struct isa *isa, struct instruction *instruction);

/* The same instruction in code where the frame pointer is an ordinary register. False if no different. */
bool instruction_drop_frame(const struct isa *isa, struct instruction *instruction);

#endif
