/* Fuzzes the ELF reader, and the images that the adapters build from whatever files a guest maps. */
#include "jit-hooks/adapters/guest/image.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Follows each segment's offset, as the search for a guest's dynamic linker does. */
static void peek_at_segments(const char *path, size_t size)
{
    struct elf_file elf;

    elf_open(&elf, path);
    array_each (segment, &elf.segments)
        if (strlen(elf_peek_string(&elf, segment->offset)) > size)
            abort();
    elf_close(&elf);
}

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
    if (image->ranges.count)
        image_note_call(image, image->ranges.at[0].end);
    image_free(image);
    peek_at_segments(path, size);
    close(fd);
    return 0;
}
