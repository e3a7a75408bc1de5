/* A profile's machine code as instructions, and where among them its early exits leave. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_LISTING_H
#define EXPORT_COMMAND_DISASSEMBLY_LISTING_H

#include "export/command/disassembly/decoder.h"
#include "export/profile/model/profile.h"

/* One machine instruction at its position in a block. */
struct step {
    uint32_t instruction; /* An index into the decoder's instructions. */
    uint32_t at;          /* Bytes of its block's code that come before it. */
    uint32_t size;
};

/* An early exit that was taken, and so cut some runs of its block short. */
struct cut {
    uint32_t block, exit;
    uint32_t step; /* The first of the block's steps that it skips, from 0. */
};

struct listed_block {
    struct span codes; /* In profile.codes. */
    struct span steps;
    struct span cuts; /* The earliest first. Blocks without code have them too. */
    bool estimate;    /* How often its steps ran can only be estimated. */
};

struct listing {
    const struct profile *profile;
    struct decoder *decoder;
    bool unit_is_machine;
    struct listed_block *blocks; /* One for each of the profile's. */
    ARRAY(struct step) steps;
    ARRAY(struct cut) cuts;
};

#define ALL_METHODS (NONE - 1)

/* Decodes the code of one method, ALL_METHODS or NONE. Free the listing even after a failure. */
bool listing_build(struct listing *listing, const struct profile *profile, struct decoder *decoder,
                   uint32_t method, struct error *error);
void listing_free(struct listing *listing);

/* Goes through a block's steps in order, knowing how often each ran. */
struct step_cursor {
    const struct listing *listing;
    const struct listed_block *block;
    uint32_t next_step, next_cut;

    const struct step *step;
    const struct instruction *instruction;
    uint64_t executed;
};

struct step_cursor step_cursor_begin(const struct listing *listing, uint32_t block);
bool step_cursor_next(struct step_cursor *cursor);

#endif
