/*
 * Blocks that overlap end at the same branch, or start at the same place. The shorter one is then part of the
 * longer, and the difference in their sizes gives the rest. We subtract like this until nothing overlaps.
 */
#include "export/profile/emulated/pieces.h"

enum {
    MOST_ROUNDS =
        256,        /* Each shortens a block at both ends, and an emulator's have up to 512 instructions. */
    MOST_RIVALS = 8 /* Pieces at one place with other bytes, which are code that was replaced. */
};

enum side {
    SIDE_END,
    SIDE_START
};

struct piece_order {
    const struct code_piece *all;
    enum side side;
};

static uint64_t edge_of(const struct code_piece *piece, enum side side)
{
    return (uint64_t)piece->offset + (side == SIDE_END ? piece->size : 0);
}

static int compare_pieces(const void *left, const void *right, void *context)
{
    const struct piece_order *by = context;
    const struct code_piece *a = &by->all[*(const uint32_t *)left], *b = &by->all[*(const uint32_t *)right];
    int order = COMPARE(edge_of(a, by->side), edge_of(b, by->side));

    order = order ? order : COMPARE(a->size, b->size);
    order = order ? order : COMPARE(a->instructions, b->instructions);
    order = order ? order : COMPARE(a->isa, b->isa);
    return order || !a->size ? order : memcmp(a->bytes, b->bytes, a->size);
}

/* They have an edge in common, and `part` is no longer. */
static bool is_part(struct code_pieces *pieces, const struct code_piece *part, const struct code_piece *piece)
{
    bool equal = part->size == piece->size;

    if (part->isa != piece->isa ||
        (equal ? part->instructions != piece->instructions : part->instructions >= piece->instructions))
        return false;
    if (!part->size)
        return equal;

    bool same = memcmp(part->bytes, piece->bytes + (part->offset - piece->offset), part->size) == 0;

    pieces->varied |= pieces->may_vary && !same;
    return same || pieces->may_vary;
}

/* The longest of the first `shorter` whole pieces that is part of this one, or NONE. */
static uint32_t find_part(struct code_pieces *pieces, const struct code_piece *piece, uint32_t shorter,
                          enum side side)
{
    for (uint32_t n = 1; n <= MIN(shorter, MOST_RIVALS); n++) {
        uint32_t index = pieces->whole.at[shorter - n];

        if (edge_of(&pieces->all.at[index], side) != edge_of(piece, side))
            break;
        if (is_part(pieces, &pieces->all.at[index], piece))
            return index;
    }
    return NONE;
}

static struct code_piece subtract(struct code_piece piece, const struct code_piece *part, enum side side)
{
    piece.size -= part->size;
    piece.instructions -= part->instructions;
    piece.shared = NONE;
    if (side == SIDE_START) {
        piece.bytes += part->size;
        piece.offset += part->size;
        piece.skipped += part->instructions;
    }
    return piece;
}

/* There must be room for one new piece for each whole one. Returns whether any was cut. */
static bool cut_at(struct code_pieces *pieces, enum side side)
{
    uint32_t before = pieces->all.count, distinct = 0;

    qsort_r(pieces->whole.at, pieces->whole.count, sizeof(uint32_t), compare_pieces,
            &(struct piece_order){pieces->all.at, side});
    array_each (index, &pieces->whole) {
        struct code_piece *piece = &pieces->all.at[*index];

        piece->shared = find_part(pieces, piece, distinct, side);
        piece->rest = NONE;
        if (piece->shared != NONE && pieces->all.at[piece->shared].size == piece->size)
            continue;
        pieces->whole.at[distinct++] = *index;
        if (piece->shared != NONE) {
            pieces->all.at[pieces->all.count] = subtract(*piece, &pieces->all.at[piece->shared], side);
            piece->rest = pieces->all.count++;
        }
    }
    pieces->whole.count = distinct;
    array_each (index, &pieces->whole)
        if (pieces->all.at[*index].shared != NONE)
            *index = pieces->all.at[*index].rest;
    return pieces->all.count > before;
}

bool pieces_cut(struct code_pieces *pieces)
{
    bool changed = pieces->all.count;

    pieces->whole.count = 0;
    pieces->varied = false;
    for (uint32_t i = 0; i < pieces->all.count; i++)
        if (!array_push(&pieces->whole, i))
            return false;
    for (int round = 0; changed && round < MOST_ROUNDS; round++) {
        if (!array_reserve(&pieces->all, 2 * (size_t)pieces->whole.count))
            return false;
        changed = cut_at(pieces, SIDE_END);
        changed |= cut_at(pieces, SIDE_START);
    }
    for (uint32_t i = 0; i < pieces->whole.count; i++)
        pieces->all.at[pieces->whole.at[i]].rank = i;
    return true;
}

bool pieces_list_parts(const struct code_pieces *pieces, uint32_t piece, index_list *ranks)
{
    const struct code_piece *at = &pieces->all.at[piece];

    for (; at->shared != NONE; at = &pieces->all.at[at->shared])
        if (at->rest != NONE && !pieces_list_parts(pieces, at->rest, ranks))
            return false;
    return array_push(ranks, at->rank);
}
