/* Growable memory that does not come from malloc(), so that a signal handler can use it. */
#ifndef RUNTIME_HOST_BUFFER_H
#define RUNTIME_HOST_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

/* A zeroed buffer is empty. */
struct buffer {
    char *bytes;
    size_t size, room;
};

/* Makes room for `more` bytes after `size`, which may move the contents. False if memory ran out. */
bool buffer_reserve(struct buffer *buffer, size_t more);

/* Empties it, and makes room for `size` bytes. A large buffer that is no longer needed is given back. */
void *buffer_reset(struct buffer *buffer, size_t size);

void buffer_free(struct buffer *buffer);

#endif
