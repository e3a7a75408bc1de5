/* The mix of executed machine instructions, by mnemonic and by class. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_MIX_H
#define EXPORT_COMMAND_DISASSEMBLY_MIX_H

#include "export/command/disassembly/instruction.h"
#include "export/command/disassembly/words.h"
#include "export/profile/model/profile.h"

struct mix_mnemonic {
    char name[WORD_SIZE];
    uint64_t executed; /* Never zero. */
};

struct mix_part {
    uint64_t executed;           /* Machine instructions. */
    uint64_t classes[CLASSES];   /* These overlap. */
    uint64_t main[MAIN_CLASSES]; /* These add up to `executed`, so they can be stacked. */
    struct span mnemonics;       /* In mix.mnemonics, hottest first. */

    /* Executed instructions in the profile's unit. `executed` / `covered` is the cost of one bytecode. */
    uint64_t covered;   /* In blocks that have machine code. */
    uint64_t uncovered; /* In the other blocks, which the mix leaves out. */
    bool estimate;
};

struct mix {
    struct mix_part all;
    struct mix_part *methods; /* One for each of the profile's. */
    ARRAY(struct mix_mnemonic) mnemonics;
};

/* A profile without machine code (codes.count is 0) has an empty mix. */
bool mix_compute(struct mix *mix, const struct profile *profile, struct error *error);
void mix_free(struct mix *mix);

#endif
