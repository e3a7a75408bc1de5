/* From machine code to instructions. Equal instructions share one index, so work on them can be reused. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_DECODER_H
#define EXPORT_COMMAND_DISASSEMBLY_DECODER_H

#include "export/base/error.h"
#include "export/base/sink.h"
#include "export/command/disassembly/isa/isa.h"
#include "iprof/emit.h"

enum {
    ISAS = IPROF_ISA_AARCH64 + 1
};

struct known_instruction {
    struct instruction *instruction; /* Only `operand_count` of its operands are there. */
    /* The index of the same instruction in code that uses the frame pointer as an ordinary register. */
    uint32_t frameless;
};

/* A zeroed decoder is ready. */
struct decoder {
    struct disassembler *disassemblers[ISAS];
    ARRAY(struct known_instruction) known;
    struct lookup lookup;
    struct words mnemonics; /* Of the instructions in `known`. */
    bool bypass_cache;      /* For checking the cache against Capstone. */
};

struct decoded {
    uint32_t instruction; /* NONE if memory ran out. */
    uint8_t size;
    bool size_is_guess;
};

/* Call before each run of consecutive instructions. */
bool decoder_start(struct decoder *decoder, uint32_t isa, struct error *error);

/* The instruction at the start of `size` bytes. What does not decode is an instruction of CLASS_UNKNOWN. */
struct decoded decoder_next(struct decoder *decoder, uint32_t isa, const uint8_t *bytes, size_t size);

/* In place of decoder_next(), writes the disassembly of an instruction that it has found. */
void decoder_print(struct decoder *decoder, struct sink *out, uint32_t instruction, const uint8_t *bytes,
                   size_t size, int64_t address);

/* Gives the target of a direct branch or call that decoder_next() has found. False for other instructions. */
bool decoder_target(struct decoder *decoder, uint32_t instruction, const uint8_t *bytes, size_t size,
                    int64_t address, int64_t *target);

/* NULL for register 0, and for any number past the last. The instruction set must have been started. */
const struct register_names *decoder_register(const struct decoder *decoder, uint32_t isa, unsigned reg);

/* Add every name that the instruction sets started so far could produce. */
void decoder_list_mnemonics(const struct decoder *decoder, struct words *words);
void decoder_list_registers(const struct decoder *decoder, struct words *words);

void decoder_free(struct decoder *decoder);

static inline const struct instruction *decoder_instruction(const struct decoder *decoder, uint32_t index)
{
    return decoder->known.at[index].instruction;
}

static inline const char *decoder_word(const struct decoder *decoder, uint32_t word)
{
    return decoder->mnemonics.list.at[word].text;
}

#endif
