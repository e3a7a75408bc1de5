#include "runtime/registry/digests.h"

/* The area starts with the roots. Links are indexes of the nodes after those, from 1. */
struct digest_node {
    uint64_t low;
    uint32_t high, value; /* 96 bits of the digest are plenty. */
    uint32_t children[4];
};

static uint64_t offset_of(const struct digest_map *map, uint32_t link)
{
    return (sizeof(uint32_t) << map->root_bits) + (link - 1UL) * sizeof(struct digest_node);
}

/* The link to the digest's node, which is 0 if there is none. */
static uint32_t *find_link(const struct digest_map *map, struct digest digest)
{
    uint32_t *link = area_peek(&map->nodes, (digest.low & ((1U << map->root_bits) - 1)) * sizeof *link);

    for (uint64_t path = digest.low >> map->root_bits; *link; path >>= 2) {
        struct digest_node *node = area_peek(&map->nodes, offset_of(map, *link));

        if (node->low == digest.low && node->high == (uint32_t)digest.high)
            break;
        link = &node->children[path & 3];
    }
    return link;
}

uint32_t digests_get(struct digest_map *map, struct digest digest)
{
    uint32_t link = map->count ? *find_link(map, digest) : 0;

    return link ? ((struct digest_node *)area_peek(&map->nodes, offset_of(map, link)))->value : 0;
}

bool digests_reserve(struct digest_map *map, uint32_t more)
{
    return area_reserve(&map->nodes, offset_of(map, map->count + more + 1));
}

void digests_put(struct digest_map *map, struct digest digest, uint32_t value)
{
    struct digest_node *node = area_peek(&map->nodes, offset_of(map, ++map->count));

    *node = (struct digest_node){digest.low, (uint32_t)digest.high, value, {0}};
    atomic_signal_fence(memory_order_release); /* A fork must not find it linked before it is whole. */
    *find_link(map, digest) = map->count;
}
