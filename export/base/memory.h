/* malloc() and its kin, for blocks that may be large and will be used throughout. free() releases them. */
#ifndef EXPORT_BASE_MEMORY_H
#define EXPORT_BASE_MEMORY_H

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MEMORY_LARGE_BYTES = 4 << 20
};

/*
 * With small pages, faults and TLB misses are a large part of exporting a large profile. The advice covers
 * the first and last page too, since realloc() must copy a mapping that advice has split.
 */
static inline void *memory_prefer_huge_pages(void *memory, size_t size)
{
    if (memory && size >= MEMORY_LARGE_BYTES) {
        int saved_errno = errno;
        size_t lead = (uintptr_t)memory % (size_t)getpagesize();

        madvise((char *)memory - lead, lead + size, MADV_HUGEPAGE);
        errno = saved_errno;
    }
    return memory;
}

static inline void *memory_allocate(size_t size)
{
    return memory_prefer_huge_pages(malloc(size), size);
}

static inline void *memory_zeroed(size_t count, size_t size)
{
    return memory_prefer_huge_pages(calloc(count, size), count * size);
}

static inline void *memory_resize(void *memory, size_t count, size_t size)
{
    return memory_prefer_huge_pages(reallocarray(memory, count, size), count * size);
}

#endif
