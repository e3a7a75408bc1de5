/* Builds an image from a guest's ELF file, and looks up addresses in it. */
#include "jit-hooks/adapters/guest/image.h"

#include "export/base/search.h"

#include <errno.h>
#include <stdio.h>

struct image image_anonymous = {.unnamed = {.name = "[anonymous]", .module = "", .kind = FUNCTION_UNNAMED}};

void guest_note_unreadable(const char *path, int problem)
{
    char note[512];

    snprintf(note, sizeof note, "Some of the guest's code has no name, because %s could not be read: %s.",
             path, strerror(problem));
    iprof_mark_inexact(note);
}

/* A file that is missing or is not ELF has nothing to tell. Any other failure hides what it has. */
static void close_file(struct elf_file *elf, const char *path)
{
    if (elf->problem && elf->problem != ENOENT && elf->problem != ENOEXEC)
        guest_note_unreadable(path, elf->problem);
    elf_close(elf);
}

/* Reads the functions from the file in which a distribution's debug package keeps the stripped symbols. */
static bool read_debug_functions(struct image *image, struct elf_file *stripped, const unsigned char *id,
                                 size_t size)
{
    char path[256];
    int length = snprintf(path, sizeof path, "/usr/lib/debug/.build-id/%02x/", id[0]);
    struct elf_file debug;

    for (size_t i = 1; i < size && i < 64; i++)
        length += sprintf(path + length, "%02x", id[i]);
    memcpy(path + length, ".debug", sizeof ".debug");
    elf_open(&debug, path);

    bool ok = symbols_read(image, elf_find_section(&debug, SHT_SYMTAB) ? &debug : stripped);

    close_file(&debug, path);
    return ok && !debug.out_of_memory;
}

static bool read_functions(struct image *image, struct elf_file *elf)
{
    size_t size = 0;
    const unsigned char *id = elf_find_section(elf, SHT_SYMTAB) ? NULL : elf_build_id(elf, &size);

    return id ? read_debug_functions(image, elf, id, size) : symbols_read(image, elf);
}

static bool read_stubs(struct image *image, struct elf_file *elf)
{
    array_each (section, &elf->sections) {
        const char *name = elf_string(elf, elf->section_names, section->name);
        bool is_plt = strncmp(name, ".plt", 4) == 0 || strcmp(name, ".iplt") == 0;
        struct image_range range = {section->address, section->address + section->size, &image->stubs};

        if (!is_plt || section->type != SHT_PROGBITS || !section->size)
            continue;
        if (!image->stubs.address || range.start < image->stubs.address)
            image->stubs.address = range.start;
        if (!array_push(&image->ranges, range))
            return false;
    }
    return true;
}

static bool read_segments(struct image *image, const struct elf_file *elf)
{
    array_each (segment, &elf->segments)
        if (segment->type == PT_LOAD && !array_push(&image->segments, *segment))
            return false;
    if (image->segments.count)
        image->unnamed.address = image->segments.at[0].address;
    return true;
}

static int by_start(const void *left, const void *right)
{
    const struct image_range *a = left, *b = right;

    return COMPARE(a->start, b->start);
}

static bool read_file(struct image *image)
{
    struct elf_file elf;
    bool ok = true;

    if (elf_open(&elf, image->path) == 0) {
        image->machine = elf.machine;
        ok = read_segments(image, &elf) && read_functions(image, &elf) && read_stubs(image, &elf);
        array_sort(&image->ranges, by_start);
    }
    close_file(&elf, image->path);
    return ok && !elf.out_of_memory;
}

static bool name_group(struct image *image, struct guest_function *group, enum function_kind kind)
{
    char *name;

    if (asprintf(&name, "[%s%s]", basename(image->path), kind == FUNCTION_STUBS ? " plt" : "") < 0)
        return false;
    *group = (struct guest_function){.name = name, .module = image->path, .kind = kind};
    return true;
}

struct image *image_open(const char *path)
{
    struct image *image = calloc(1, sizeof *image);

    if (!image)
        return NULL;
    image->path = strdup(path);

    bool named = image->path && name_group(image, &image->unnamed, FUNCTION_UNNAMED) &&
                 name_group(image, &image->stubs, FUNCTION_STUBS);

    if (named && read_file(image))
        return image;
    image_free(image);
    return NULL;
}

void image_free(struct image *image)
{
    if (!image)
        return;
    for (uint32_t i = 0; i < image->named_count; i++)
        free(image->named[i].name);
    free(image->named);
    free(image->unnamed.name);
    free(image->stubs.name);
    array_free(&image->ranges);
    array_free(&image->segments);
    free(image->path);
    free(image);
}

const struct elf_segment *image_segment_at(const struct image *image, uint64_t address)
{
    array_each (segment, &image->segments)
        if (address - segment->address < segment->size)
            return segment;
    return NULL;
}

const struct elf_segment *image_segment_from(const struct image *image, uint64_t offset)
{
    array_each (segment, &image->segments)
        if (offset - segment->offset < segment->size)
            return segment;
    return NULL;
}

struct image_range image_find(struct image *image, uint64_t address)
{
    uint32_t after = search_first(i, image->ranges.count, image->ranges.at[i].start > address);
    uint64_t limit = after < image->ranges.count ? image->ranges.at[after].start : UINT64_MAX;
    struct image_range range = {address, limit, &image->unnamed};

    if (after && address < image->ranges.at[after - 1].end)
        range = image->ranges.at[after - 1];
    range.end = MIN(range.end, limit);
    return range;
}
