/*
 * Buffered output, to a descriptor or to memory, that remembers its first failure. Unlike stdio it has no
 * global list, so a host's fork or exit cannot flush it twice.
 */
#ifndef EXPORT_BASE_SINK_H
#define EXPORT_BASE_SINK_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct sink {
    char *bytes;
    size_t size, room;
    int fd;    /* -1 keeps everything in `bytes`. */
    int error; /* The first errno, after which writes do nothing. */
};

#define SINK_TO(descriptor) ((struct sink){.fd = (descriptor)})
#define SINK_IN_MEMORY SINK_TO(-1)

/* The slow half of sink_reserve(). */
bool sink_make_room(struct sink *sink, size_t size);

/* Where up to `size` bytes may be written before adding their number to sink->size; NULL after a failure. */
static inline char *sink_reserve(struct sink *sink, size_t size)
{
    return size < sink->room - sink->size || sink_make_room(sink, size) ? sink->bytes + sink->size : NULL;
}

static inline void sink_bytes(struct sink *sink, const void *bytes, size_t size)
{
    char *to = size ? sink_reserve(sink, size) : NULL;

    if (to) {
        memcpy(to, bytes, size);
        sink->size += size;
    }
}

static inline void sink_char(struct sink *sink, char character)
{
    sink_bytes(sink, &character, 1);
}

static inline void sink_text(struct sink *sink, const char *text)
{
    sink_bytes(sink, text, strlen(text));
}

void sink_u64(struct sink *sink, uint64_t number);

/* Code that runs in a host must not use %f, which follows the host's locale. */
void sink_printf(struct sink *sink, const char *format, ...) __attribute__((format(printf, 2, 3)));

void sink_flush(struct sink *sink);

/* Flushes and frees the buffer, and leaves the descriptor open. Returns the first errno, or 0. */
int sink_finish(struct sink *sink);

#endif
