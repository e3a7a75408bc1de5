/*
 * An area is a long, sparse range of bytes: part of a store, or private memory. It is mapped on demand in
 * chunks of doubling size, which never move. So any thread may reach into it at any time, even from a signal
 * handler, and the address space that it takes follows its use.
 */
#ifndef EXPORT_STORE_AREA_H
#define EXPORT_STORE_AREA_H

#include "export/base/array.h"
#include "export/store/layout.h"

enum {
    AREA_CHUNKS = 18
};

#define AREA_MOST_BYTES ((uint64_t)STORE_GRAIN << (AREA_CHUNKS - 1))

/* A zeroed area is private memory that a forked child does not inherit. */
struct area {
    struct store *store;
    uint64_t offset, size; /* Within the store. */
    bool inherited;        /* A forked child keeps the mappings. */
    _Atomic(char *) chunks[AREA_CHUNKS];
};

static inline unsigned area_chunk_of(uint64_t offset)
{
    return 63 - (unsigned)__builtin_clzll(offset / STORE_GRAIN * 2 + 1);
}

static inline uint64_t area_chunk_start(unsigned chunk)
{
    return ((uint64_t)1 << chunk) / 2 * STORE_GRAIN;
}

/* The byte at `offset` if its chunk is mapped, or else NULL. */
static inline void *area_peek(const struct area *area, uint64_t offset)
{
    unsigned chunk = area_chunk_of(offset);
    char *start =
        chunk < AREA_CHUNKS ? atomic_load_explicit(&area->chunks[chunk], memory_order_acquire) : NULL;

    return start ? start + (offset - area_chunk_start(chunk)) : NULL;
}

/* The slow path of area_at(). */
void *area_map(struct area *area, uint64_t offset);

/* The byte at `offset`, or NULL if it is past the end or cannot be mapped. */
static inline void *area_at(struct area *area, uint64_t offset)
{
    void *byte = area_peek(area, offset);

    return byte && (!area->store || offset < area->size) ? byte : area_map(area, offset);
}

/* Treats the area as an array. The type's size must be a power of two, so that no item spans two chunks. */
#define area_item(area, type, index) ((type *)area_at(area, (uint64_t)(index) * sizeof(type)))

/* Maps the first `size` bytes, so that reaching into them cannot fail. */
bool area_reserve(struct area *area, uint64_t size);

/* These copy across chunks, and fail as area_at() does. */
bool area_read(struct area *area, uint64_t offset, void *bytes, size_t size);
bool area_write(struct area *area, uint64_t offset, const void *bytes, size_t size);

/* Gives the memory of a range of whole pages back to the system, unless it is locked. */
void area_discard(struct area *area, uint64_t start, uint64_t end);

/* How many bytes the mapping of a chunk has. */
size_t area_chunk_bytes(const struct area *area, unsigned chunk);

/* Unmaps the chunks. The area can be used again. */
void area_close(struct area *area);

#endif
