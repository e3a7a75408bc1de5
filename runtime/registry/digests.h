/*
 * A map from digests to numbers, for things that are to be stored once. It is a hash trie, so an insertion
 * moves nothing: it takes a bounded time, and takes effect with one store.
 */
#ifndef RUNTIME_REGISTRY_DIGESTS_H
#define RUNTIME_REGISTRY_DIGESTS_H

#include "export/base/hash.h"
#include "export/store/area.h"

/* A zeroed map is empty. Set `nodes.inherited` if a forked child is to keep it. */
struct digest_map {
    struct area nodes;
    uint32_t count;
    unsigned root_bits; /* More make a large map quicker, and a small one larger. */
};

/* 0 if the digest is not there. */
uint32_t digests_get(struct digest_map *map, struct digest digest);

/* Maps memory for `more` insertions, which then cannot fail. */
bool digests_reserve(struct digest_map *map, uint32_t more);

/* The digest must be new, and the value not 0. */
void digests_put(struct digest_map *map, struct digest digest, uint32_t value);

#endif
