/* Finds an item's index by its hash, for items that the caller keeps. A zeroed lookup is empty. */
#ifndef EXPORT_BASE_LOOKUP_H
#define EXPORT_BASE_LOOKUP_H

#include "export/base/array.h"

struct lookup {
    struct ck_hs *set;
};

/*
 * Returns the next index stored under *hash, or NONE, and steps *hash past it. To find or add:
 *
 *     while ((index = lookup_next(&lookup, &hash)) != NONE)
 *         if (equal(items[index], key))
 *             return index;
 *     lookup_add(&lookup, hash, new_index);
 */
uint32_t lookup_next(const struct lookup *lookup, uint64_t *hash);

/* Takes the hash as lookup_next() left it on returning NONE. False if memory ran out. */
bool lookup_add(struct lookup *lookup, uint64_t hash, uint32_t index);

void lookup_free(struct lookup *lookup);

#endif
