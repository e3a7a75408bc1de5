/* From a catalog and raw counts to the profile model. */
#ifndef EXPORT_STORE_BUILD_H
#define EXPORT_STORE_BUILD_H

#include "export/store/derive.h"

/* Which code a profile gets besides what ran. Code inherited from a parent process is there only if it ran.
 */
enum build_scope {
    SCOPE_RAN,  /* None. */
    SCOPE_LIVE, /* What is not in the archive. */
    SCOPE_ALL
};

struct build_options {
    enum build_scope scope;
    uint32_t first_generation; /* As in the store's header. */
    /* A thread may have been part-way through planned code at some earlier boundary, or at the end. */
    bool unsettled_start, unsettled_end;
    struct thread_counts *counts_by_id; /* If given, receives the total of each block, site, exit and edge. */
};

struct profile_builder {
    struct profile *profile;
    struct catalog *catalog;
    struct build_options options;
    struct derived derived;
    uint32_t *row_of_item;  /* Its index in the profile's array of that kind, plus 1; 0 if it has none. */
    uint32_t *row_of_named; /* Likewise for methods and helpers. For an opcode, its text. */
    struct error *error;

    /* Of the compilation that is being added. */
    ARRAY(uint32_t) inlines;          /* The profile's row for each of its inline ids, from 1. */
    ARRAY(struct profile_exit) exits; /* Their blocks count from its first. */
};

/* Fills a profile that has nothing but its unit, whose threads keep their serials. */
bool build_profile(struct profile *profile, struct catalog *catalog, const struct raw_counts *raw,
                   const struct build_options *options, struct error *error);

/*
 * The profile's row for an index in catalog.named; and for a helper's or method's id, or a method's identity.
 * NONE if there is no such thing or memory ran out.
 */
uint32_t build_method(struct profile_builder *builder, uint32_t index);
uint32_t build_callee(struct profile_builder *builder, uint64_t callee);

/* An opcode's text; 0 if there is no such id. */
text_id build_opcode(struct profile_builder *builder, uint32_t id);

/* Adds one compilation, given its index in catalog.named. */
bool build_shape(struct profile_builder *builder, uint32_t index);

/* ---- Steps of build_shape(), in build_exits.c. Each `block` and `index` is an item, and each `row` a
 * block's. ---- */

bool build_inlines(struct profile_builder *builder, const struct named *method);
bool build_locations(struct profile_builder *builder, uint32_t block, uint32_t row);

/* Describes an exit, while the shape is being built. `origin` is the address that its code's offsets count
 * from. */
bool build_exit(struct profile_builder *builder, uint32_t index, const struct profile_shape *shape,
                uint64_t origin);

/* These add counts to the shape that ended up holding the compilation. The first returns the exit's row, or
 * NONE. */
uint32_t build_place_exit(struct profile_builder *builder, uint32_t index, const struct profile_shape *shape);
void build_link(struct profile_builder *builder, uint32_t block, uint32_t row);

#endif
