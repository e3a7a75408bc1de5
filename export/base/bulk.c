#include "export/base/bulk.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

struct header {
    size_t mapped_bytes; /* 0 if it came from calloc(). */
    max_align_t memory[];
};

/* A mapping of our own, so that the advice never outlives it in the host's heap. */
static struct header *map(size_t size)
{
    size_t rounded = (size + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    struct header *header = mmap(NULL, rounded, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (header == MAP_FAILED)
        return NULL;
    madvise(header, rounded, MADV_HUGEPAGE);
    header->mapped_bytes = rounded;
    return header;
}

void *bulk_allocate(size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return NULL;
    bytes += sizeof(struct header);

    struct header *header = bytes < HUGE_PAGE_BYTES ? calloc(1, bytes) : map(bytes);

    return header ? header->memory : NULL;
}

void bulk_free(void *memory)
{
    struct header *header = memory ? (struct header *)memory - 1 : NULL;

    if (header && header->mapped_bytes)
        munmap(header, header->mapped_bytes);
    else
        free(header);
}
