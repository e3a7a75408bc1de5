#include "export/base/file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

int file_read(int fd, struct sink *contents, size_t most_bytes)
{
    struct stat status;

    if (fstat(fd, &status))
        return errno;
    if ((uint64_t)status.st_size > most_bytes)
        return EFBIG;
    contents->size = 0;
    /* After the size that was promised, the sink doubles its room as needed. */
    for (size_t expected = (size_t)status.st_size + 1; contents->size <= most_bytes; expected = 1) {
        char *to = sink_reserve(contents, expected);

        if (!to)
            return ENOMEM;

        ssize_t size = read(fd, to, contents->room - contents->size);

        if (size <= 0) {
            *to = '\0';
            return size ? errno : 0;
        }
        contents->size += (size_t)size;
    }
    return EFBIG;
}
