/* What the files behind emulated_cut_blocks() share. It takes the shapes out of a profile, and adds them
 * again. */
#ifndef EXPORT_PROFILE_EMULATED_REBUILD_H
#define EXPORT_PROFILE_EMULATED_REBUILD_H

#include "export/profile/emulated/pieces.h"
#include "export/profile/model/profile.h"

/* Where an old shape's code belongs. Shapes that agree in all but `origin` become one. */
struct shape_home {
    uint32_t method, bytecode_size;
    text_id source;
    uint32_t origin; /* What to subtract from its offsets. */
};

struct rebuilder {
    struct profile *profile;
    struct profile old; /* Only the tables that make up shapes. */
    struct shape_home *homes;

    /* What the old rows became. A block's new ones are a run of `parts`, of which the one that ends it is
     * first. */
    struct span *blocks;
    index_list parts;
    uint32_t *sites, *edges;

    struct code_pieces pieces; /* Scratch. */
};

/* Adds one shape that stands for these old ones, which have one home. False if memory ran out, as below. */
bool rebuild_emulated(struct rebuilder *rebuilder, const uint32_t *shapes, uint32_t count);

/* Makes the rest of the profile refer to the new rows. */
bool rebuild_references(struct rebuilder *rebuilder);

#endif
