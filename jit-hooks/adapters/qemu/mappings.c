/* Which file a guest's address comes from. In user mode QEMU maps the guest's files, so the kernel knows. */
#include "jit-hooks/adapters/qemu/plugin.h"

#include "export/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

struct mapped_file {
    struct image *image;
    uint64_t inode;
};

/* A range of memory, in the guest's addresses. */
struct mapping {
    uint64_t start, end, offset;
    struct image *image; /* NULL for anonymous memory. */
};

static ARRAY(struct image *) given;
static ARRAY(struct mapped_file) files;
static ARRAY(struct mapping) mappings; /* Those that code has run from. */

void mappings_start(void)
{
    if (given.count && plugin.system)
        iprof_set_program(basename(given.at[0]->path));
}

bool mappings_add_image(const char *path)
{
    char *whole = realpath(path, NULL);
    struct image *image = whole ? image_open(whole) : NULL;
    bool ok = image && image->machine && array_push(&given, image);

    if (!ok)
        image_free(image);
    free(whole);
    return ok;
}

static struct image *image_of(const char *path, uint64_t inode)
{
    array_each (file, &files)
        if (file->inode == inode && strcmp(file->image->path, path) == 0)
            return file->image;

    struct image *image = array_reserve(&files, 1) ? image_open(path) : NULL;

    if (image)
        files.at[files.count++] = (struct mapped_file){image, inode};
    return image;
}

/* A line of /proc/self/maps: "start-end permissions offset device inode path". */
static bool parse_mapping(char *line, uint64_t address, struct mapping *mapping)
{
    uint64_t base = machine_guest_base, inode = 0;
    int path = 0;

    mapping->start = strtoull(line, &line, 16) - base;
    mapping->end = strtoull(line + (*line == '-'), &line, 16) - base;
    if (address - mapping->start >= mapping->end - mapping->start)
        return false;
    sscanf(line, "%*s %" SCNx64 " %*s %" SCNu64 " %n", &mapping->offset, &inode, &path);

    bool is_file = path && line[path] == '/' && strcmp(line + path, "/dev/zero (deleted)") != 0 &&
                   strncmp(line + path, "/memfd:", 7) != 0;

    mapping->image = is_file ? image_of(line + path, inode) : NULL;
    return true;
}

static struct mapping find_mapping(uint64_t address)
{
    array_each (known, &mappings)
        if (address - known->start < known->end - known->start)
            return *known;

    struct sink text = SINK_IN_MEMORY;
    struct mapping mapping = {0};
    bool found = false;
    int fd = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC); /* The first thread may have ended. */
    int problem = fd < 0 ? errno : file_read(fd, &text, SIZE_MAX);
    char *rest = problem ? NULL : text.bytes;

    if (problem)
        guest_note_unreadable("/proc/thread-self/maps", problem);
    if (fd >= 0)
        close(fd);
    for (char *line; !found && (line = strsep(&rest, "\n"));)
        found = parse_mapping(line, address, &mapping);
    sink_finish(&text);
    if (found)
        (void)array_push(&mappings, mapping); /* Only a cache. */
    return mapping;
}

static struct code_origin find_given(uint64_t address)
{
    array_each (image, &given)
        if (image_segment_at(*image, address))
            return (struct code_origin){*image, 0, !plugin.system};
    return (struct code_origin){&image_anonymous, 0, !plugin.system};
}

struct code_origin mappings_find(uint64_t address)
{
    if (plugin.system)
        return find_given(address);
    generated_catch_up();

    struct mapping mapping = find_mapping(address);

    if (!mapping.image ||
        (!mapping.image->machine && image_find(&image_anonymous, address).function->generated_bytes))
        return find_given(address);

    uint64_t offset = address - mapping.start + mapping.offset;
    const struct elf_segment *segment = image_segment_from(mapping.image, offset);
    uint64_t file_address = segment ? offset - segment->offset + segment->address : offset;

    return (struct code_origin){mapping.image, address - file_address, !segment || segment->flags & PF_W};
}

bool mappings_needs_handler_mark(uint64_t address)
{
    pthread_mutex_lock(&plugin.code_lock);

    struct code_origin origin = mappings_find(address);
    struct guest_function *function = image_find(origin.image, address - origin.bias).function;
    bool needed = function->compilation && !function->was_handler;

    function->was_handler = true;
    pthread_mutex_unlock(&plugin.code_lock);
    return needed;
}

void mappings_forget(uint64_t address, uint64_t size)
{
    pthread_mutex_lock(&plugin.code_lock);

    uint32_t before = mappings.count;

    for (uint32_t i = mappings.count; i--;) {
        const struct mapping *known = &mappings.at[i];

        if (address - known->start < known->end - known->start || known->start - address < size)
            mappings.at[i] = mappings.at[--mappings.count];
    }
    generated_forget(address, size, mappings.count < before);
    pthread_mutex_unlock(&plugin.code_lock);
}

void mappings_finish(void)
{
    pthread_mutex_lock(&plugin.code_lock);
    array_each (file, &files)
        image_release_texts(file->image);
    pthread_mutex_unlock(&plugin.code_lock);
    malloc_trim(0);
}
