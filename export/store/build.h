/* From a catalog and a raw to the profile model. */
#ifndef EXPORT_STORE_BUILD_H
#define EXPORT_STORE_BUILD_H

#include "export/store/derive.h"

/* Which compilations the profile gets. Threads' totals always cover the whole raw. */
enum scope {
    SCOPE_ALL,
    SCOPE_RETIRED,
    SCOPE_TOUCHED,
    SCOPE_NONE
};

struct profile_builder {
    struct profile *profile;
    const struct catalog *catalog;
    struct derived derived;
    uint32_t *row_of_item;    /* Its index in the profile's array of that kind, plus 1; 0 if it has none. */
    uint32_t *row_of_name[4]; /* Likewise for methods and helpers, and the text of opcodes. */
    struct error *error;
};

/*
 * Fills an empty profile, whose threads keep their serials. If `counters` is given, it receives the total
 * of each block, site, exit and edge, by id.
 */
bool build_profile(struct profile *profile, const struct catalog *catalog, const struct raw_counts *raw,
                   enum scope scope, struct thread_counts *counters, struct error *error);

/* The profile's row for a method or helper id; NONE if there is no such id or memory ran out. */
uint32_t build_method(struct profile_builder *builder, uint32_t id);

/* An opcode's text; 0 if there is no such id. */
text_id build_opcode(struct profile_builder *builder, uint32_t id);

/* Adds one compilation, given its index in the catalog. */
bool build_shape(struct profile_builder *builder, uint32_t index);

#endif
