/* XXH3, whose values are the same on every architecture and in every release. */
#ifndef EXPORT_BASE_HASH_H
#define EXPORT_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

struct digest {
    uint64_t low, high;
};

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);

/* Wide enough to stand for the bytes themselves. */
struct digest hash_digest(const void *bytes, size_t size);

#endif
