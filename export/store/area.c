#include "export/store/area.h"

#include "export/store/store.h"

#include <sys/mman.h>

static uint64_t size_of(const struct area *area)
{
    return area->store ? area->size : AREA_MOST_BYTES;
}

size_t area_chunk_bytes(const struct area *area, unsigned chunk)
{
    return MIN(area_chunk_start(chunk + 1), size_of(area)) - area_chunk_start(chunk);
}

static char *map_chunk(const struct area *area, unsigned chunk)
{
    size_t size = area_chunk_bytes(area, chunk);
    char *bytes = area->store ? store_map(area->store, NULL, size, PROT_READ | PROT_WRITE,
                                          area->offset + area_chunk_start(chunk))
                              : map_private(NULL, size, PROT_READ | PROT_WRITE);

    if (bytes && !area->inherited)
        madvise(bytes, size, MADV_DONTFORK);
    return bytes;
}

void *area_map(struct area *area, uint64_t offset)
{
    unsigned chunk = area_chunk_of(offset);
    char *bytes = offset < size_of(area) ? map_chunk(area, chunk) : NULL, *none = NULL;

    if (!bytes)
        return NULL;
    if (!atomic_compare_exchange_strong(&area->chunks[chunk], &none, bytes)) /* Another thread was first. */
        munmap(bytes, area_chunk_bytes(area, chunk));
    return area_peek(area, offset);
}

bool area_reserve(struct area *area, uint64_t size)
{
    if (size > size_of(area))
        return false;
    for (unsigned chunk = 0; area_chunk_start(chunk) < size; chunk++)
        if (!area->chunks[chunk] && !area_map(area, area_chunk_start(chunk)))
            return false;
    return true;
}

/* How many of the `size` bytes from `offset` lie in the first one's chunk. */
static size_t run_length(const struct area *area, uint64_t offset, size_t size)
{
    return MIN(size, MIN(area_chunk_start(area_chunk_of(offset) + 1), size_of(area)) - offset);
}

static bool copy(struct area *area, uint64_t offset, char *bytes, size_t size, bool writing)
{
    for (size_t length; size; offset += length, bytes += length, size -= length) {
        char *inside = area_at(area, offset);

        if (!inside)
            return false;
        length = run_length(area, offset, size);
        memcpy(writing ? inside : bytes, writing ? bytes : inside, length);
    }
    return true;
}

bool area_read(struct area *area, uint64_t offset, void *bytes, size_t size)
{
    return copy(area, offset, bytes, size, false);
}

bool area_write(struct area *area, uint64_t offset, const void *bytes, size_t size)
{
    return copy(area, offset, (char *)bytes, size, true);
}

void area_discard(struct area *area, uint64_t start, uint64_t end)
{
    for (size_t length; start < MIN(end, size_of(area)); start += length) {
        void *bytes = area_peek(area, start);

        length = run_length(area, start, end - start);
        if (bytes)
            madvise(bytes, length, area->store ? MADV_REMOVE : MADV_DONTNEED);
    }
}

void area_close(struct area *area)
{
    for (unsigned chunk = 0; chunk < AREA_CHUNKS; chunk++) {
        char *bytes = area->chunks[chunk];

        if (bytes) {
            area->chunks[chunk] = NULL; /* First, in case another thread forks meanwhile. */
            munmap(bytes, area_chunk_bytes(area, chunk));
        }
    }
}
