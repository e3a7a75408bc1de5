/* The adapters read whatever files a guest maps. */
#include "jit-hooks/adapters/guest/image.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int fd = memfd_create("elf", 0);
    char path[64];

    if (fd < 0 || write(fd, bytes, size) != (ssize_t)size)
        abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    struct image *image = image_open(path);

    array_each (range, &image->ranges)
        if (!image_find(image, range->start).function->name)
            abort();
    image_free(image);
    close(fd);
    return 0;
}
