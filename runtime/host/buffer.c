#include "runtime/host/buffer.h"

#include "export/store/store.h"

#include <sys/mman.h>

enum {
    LARGE_BYTES = 1 << 20
};

/* It copies rather than calls mremap(), so that a fork by another thread finds the pointer valid at any time.
 */
bool buffer_reserve(struct buffer *buffer, size_t more)
{
    if (buffer->bytes && more <= buffer->room - buffer->size)
        return true;

    struct buffer old = *buffer;
    size_t room = round_to_grain(2 * old.size + more + 1);
    char *bytes = map_private(NULL, room, PROT_READ | PROT_WRITE);

    if (!bytes)
        return false;
    if (old.size)
        memcpy(bytes, old.bytes, old.size);
    buffer->bytes = bytes;
    buffer->room = room;
    buffer_free(&old);
    return true;
}

void *buffer_reset(struct buffer *buffer, size_t size)
{
    if (buffer->room > LARGE_BYTES && size < buffer->room / 4)
        buffer_free(buffer);
    buffer->size = 0;
    return buffer_reserve(buffer, size) ? buffer->bytes : NULL;
}

void buffer_free(struct buffer *buffer)
{
    struct buffer old = *buffer;

    *buffer = (struct buffer){0};
    if (old.bytes)
        munmap(old.bytes, old.room);
}
