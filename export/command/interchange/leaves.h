/*
 * Each method's own costs, divided among its source positions, for the formats whose stacks can end in
 * inlined frames and lines. Positions are not counted by stack, so a method's stacks share them in
 * proportion. Every stack's and every position's total stays exact.
 */
#ifndef EXPORT_COMMAND_INTERCHANGE_LEAVES_H
#define EXPORT_COMMAND_INTERCHANGE_LEAVES_H

#include "export/command/interchange/export_data.h"
#include "export/profile/source/positions.h"

struct leaf {
    uint32_t method;
    uint32_t block; /* One that has the position, for position_of_caller(). */
    struct source_position position;
    cost left[BLOCK_MEASURES];  /* What no stack has taken yet. */
    cost taken[BLOCK_MEASURES]; /* By the latest stack. */
};

struct leaves {
    const struct export_data *data;
    ARRAY(struct leaf) all;
    struct span *of_method;
    cost (*left)[BLOCK_MEASURES]; /* By method: what no stack has taken yet, at a position or not. */
    bool estimate;                /* Some method has had several stacks and several positions. */
};

/* Without `lines`, only inlined functions are told apart. False if memory ran out; free it either way. */
bool leaves_build(struct leaves *leaves, const struct export_data *data, bool lines);
void leaves_free(struct leaves *leaves);

/*
 * Moves one stack's own costs to the `taken` of its method's leaves, which it returns. What has no position
 * stays in `own`.
 */
struct span leaves_take(struct leaves *leaves, uint32_t method, cost *own);

#endif
