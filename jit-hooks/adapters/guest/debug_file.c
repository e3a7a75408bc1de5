/* Finds the file that holds what was stripped from another, where gdb would look for it. */
#include "jit-hooks/adapters/guest/image.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

enum {
    LONGEST_BUILD_ID = 64
};

static bool exists(const char *path)
{
    if (access(path, R_OK) == 0)
        return true;
    if (errno != ENOENT && errno != ENOTDIR)
        guest_note_unreadable(path, errno);
    return false;
}

char *debug_file_by_build_id(const unsigned char *id, size_t size)
{
    char path[sizeof DEBUG_ROOT "/.build-id//.debug" + 2 * LONGEST_BUILD_ID] = DEBUG_ROOT "/.build-id/";
    char *end = path + strlen(path);

    if (!id || size > LONGEST_BUILD_ID)
        return NULL;
    for (size_t i = 0; i < size; i++)
        end += sprintf(end, i ? "%02x" : "%02x/", id[i]);
    memcpy(end, ".debug", sizeof ".debug");
    return exists(path) ? strdup(path) : NULL;
}

static bool has_checksum(const char *path, uint64_t wanted)
{
    unsigned char bytes[16384];
    unsigned long checksum = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    ssize_t size = -1;

    while (fd >= 0 && (size = read(fd, bytes, sizeof bytes)) > 0)
        checksum = crc32(checksum, bytes, (unsigned)size);
    if (size < 0 && errno != EISDIR)
        guest_note_unreadable(path, errno);
    if (fd >= 0)
        close(fd);
    return size == 0 && checksum == wanted;
}

/* The checksum keeps a debug file that is left from an earlier build from giving wrong names and lines. */
static char *find_linked(const char *stripped, const char *name, uint64_t checksum)
{
    static const char *const places[][2] = {
        {"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}}; /* Around its folder. */
    int folder = (int)(basename(stripped) - stripped);

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *path;

        if (asprintf(&path, "%s%.*s%s%s", places[i][0], folder, stripped, places[i][1], name) < 0)
            return NULL;
        if (exists(path) && has_checksum(path, checksum))
            return path;
        free(path);
    }
    return NULL;
}

/* .gnu_debuglink holds a file's name, and ends with its CRC-32. */
char *debug_file_find(struct elf_file *elf, const char *path)
{
    size_t size = 0;
    const unsigned char *id = elf_build_id(elf, &size);
    char *found = debug_file_by_build_id(id, size);
    const struct elf_section *section = found ? NULL : elf_section_named(elf, ".gnu_debuglink");
    char *link = elf_read_section(elf, section);

    if (section && link && section->size > 4)
        found = find_linked(path, link, elf_number(elf, link + section->size - 4, 4));
    free(link);
    return found;
}
