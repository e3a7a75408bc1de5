#include "export/base/sink.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FILE_BUFFER_BYTES = 64 << 10,
    MEMORY_BUFFER_BYTES = 256
};

static bool stop(struct sink *sink, int error)
{
    sink->error = error;
    sink->size = sink->room = 0;
    return false;
}

void sink_flush(struct sink *sink)
{
    if (sink->fd < 0)
        return;
    for (size_t done = 0; done < sink->size;) {
        ssize_t written = write(sink->fd, sink->bytes + done, sink->size - done);

        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            stop(sink, errno);
    }
    sink->size = 0;
}

bool sink_make_room(struct sink *sink, size_t size)
{
    sink_flush(sink);
    if (sink->error)
        return false;
    if (size < sink->room - sink->size)
        return true;

    size_t room = 2 * sink->size + size + (sink->fd < 0 ? MEMORY_BUFFER_BYTES : FILE_BUFFER_BYTES);
    char *bytes = room > size ? realloc(sink->bytes, room) : NULL;

    if (!bytes)
        return stop(sink, ENOMEM);
    sink->bytes = bytes;
    sink->room = room;
    return true;
}

void sink_u64(struct sink *sink, uint64_t number)
{
    char digits[20], *first = digits + sizeof digits;

    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    sink_bytes(sink, first, (size_t)(digits + sizeof digits - first));
}

void sink_printf(struct sink *sink, const char *format, ...)
{
    size_t size = 0;

    for (char *to; (to = sink_reserve(sink, size));) {
        va_list arguments;

        va_start(arguments, format);
        int length = vsnprintf(to, sink->room - sink->size, format, arguments);
        va_end(arguments);
        if (length < 0) {
            stop(sink, errno);
            return;
        }
        size = (size_t)length;
        if (size < sink->room - sink->size) {
            sink->size += size;
            return;
        }
    }
}

int sink_finish(struct sink *sink)
{
    sink_flush(sink);
    free(sink->bytes);
    sink->bytes = NULL;
    sink->size = sink->room = 0;
    return sink->error;
}
