/* Cuts overlapping runs of instructions into runs that do not overlap, without decoding any. */
#ifndef EXPORT_PROFILE_EMULATED_PIECES_H
#define EXPORT_PROFILE_EMULATED_PIECES_H

#include "export/base/array.h"

struct code_piece {
    const uint8_t *bytes;
    uint32_t offset, size, instructions, isa;
    uint32_t block,
        skipped; /* A block that it is part of, and how many of that block's instructions precede it. */

    /* Unless `shared` is NONE, this piece was cut into that one and `rest`, which is NONE if they are equal.
     */
    uint32_t shared, rest;
    uint32_t rank; /* If it was not cut, its place in `whole`. */
};

typedef ARRAY(uint32_t) index_list;

struct code_pieces {
    ARRAY(struct code_piece) all;
    index_list whole; /* Those that were not cut, in order of offset. */

    /* A JIT moves and patches its code, which stays the same code. Otherwise other bytes are other code. */
    bool may_vary, varied;
};

/* Cuts the pieces in `all`, which gains the parts, and fills `whole`. False if memory ran out. */
bool pieces_cut(struct code_pieces *pieces);

/* Appends the ranks of the whole pieces that one was cut into. False if memory ran out. */
bool pieces_list_parts(const struct code_pieces *pieces, uint32_t piece, index_list *ranks);

#endif
