#include "export/store/area.h"

#include <string.h>
#include <sys/mman.h>

void *store_map(void *at, size_t size, int protection, int fd, uint64_t offset)
{
    void *mapping = mmap(at, size, protection, MAP_SHARED | (at ? MAP_FIXED : 0), fd, (off_t)offset);

    if (mapping == MAP_FAILED)
        return NULL;
    madvise(mapping, size, MADV_DONTDUMP);   /* A dump would allocate every page. */
    madvise(mapping, size, MADV_NOHUGEPAGE); /* A thread should cost what it touches. */
    return mapping;
}

bool area_open(struct area *area, int fd, const struct store_geometry *geometry, unsigned name)
{
    area->bytes = store_map(NULL, STORE_GRAIN, PROT_READ | PROT_WRITE, fd, area_offset(geometry, name));
    area->mapped = STORE_GRAIN;
    area->limit = geometry->area_bytes;
    return area->bytes;
}

void *area_reach(struct area *area, size_t size)
{
    if (size <= area->mapped)
        return area->bytes;
    if (size > area->limit)
        return NULL;

    size_t wanted = grains(size + size / 2) < area->limit ? grains(size + size / 2) : area->limit;
    void *bytes = mremap(area->bytes, area->mapped, wanted, MREMAP_MAYMOVE);

    if (bytes == MAP_FAILED)
        return NULL;
    area->bytes = bytes;
    area->mapped = wanted;
    return bytes;
}

void area_clear(struct area *area)
{
    madvise(area->bytes, area->mapped, MADV_REMOVE);
}

void area_close(struct area *area)
{
    if (area->bytes)
        munmap(area->bytes, area->mapped);
    area->bytes = NULL;
}
