/* Finds an item's index by its hash, for items that the caller keeps. A zeroed lookup is empty. */
#ifndef EXPORT_BASE_LOOKUP_H
#define EXPORT_BASE_LOOKUP_H

#include "export/base/array.h"

struct lookup {
    struct ck_hs *set;
};

/*
 * The `index`, among those added under `hash`, for which `condition` holds; or NONE. To find or add:
 *
 *     uint32_t index = lookup_find(&lookup, hash, i, items[i].key == key);
 *     if (index == NONE)
 *         lookup_add(&lookup, hash, new_index);
 */
// NOLINTBEGIN(bugprone-macro-parentheses): `index` is a name being declared.
#define lookup_find(lookup, hash, index, condition)                             \
    ({                                                                          \
        uint64_t probe_ = (hash);                                               \
        uint32_t index;                                                         \
        while ((index = lookup_probe(lookup, &probe_)) != NONE && !(condition)) \
            continue;                                                           \
        index;                                                                  \
    })
// NOLINTEND(bugprone-macro-parentheses)

/* For lookup_find(): the index stored under *hash, or NONE. Steps *hash on to where a collision would be. */
uint32_t lookup_probe(const struct lookup *lookup, uint64_t *hash);

/* False if memory ran out. */
bool lookup_add(struct lookup *lookup, uint64_t hash, uint32_t index);

void lookup_free(struct lookup *lookup);

#endif
