/* Reading a whole file, pipe or device. */
#ifndef EXPORT_BASE_FILE_H
#define EXPORT_BASE_FILE_H

#include "export/base/sink.h"

/*
 * Replaces the contents of a sink in memory, and puts a NUL after them that its size leaves out. Returns 0,
 * EFBIG for more than `most_bytes`, or another errno.
 */
int file_read(int fd, struct sink *contents, size_t most_bytes);

/* Some editors begin a UTF-8 file with this. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static inline size_t file_mark_length(const char *bytes, size_t size)
{
    size_t length = strlen(BYTE_ORDER_MARK);

    return size >= length && memcmp(bytes, BYTE_ORDER_MARK, length) == 0 ? length : 0;
}

#endif
