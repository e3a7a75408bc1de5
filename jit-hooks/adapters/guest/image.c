/* Builds an image from a guest's ELF file, and looks up addresses in it. */
#include "jit-hooks/adapters/guest/image.h"

#include "export/base/search.h"
#include "jit-hooks/adapters/guest/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

struct image image_anonymous = {.unnamed = {.name = "[anonymous]", .kind = FUNCTION_UNNAMED}};

void *guest_out_of_memory(void)
{
    iprof_mark_inexact("Memory ran out, so some of the guest's code was not counted.");
    return NULL;
}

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

static bool has_dwarf(struct elf_file *elf)
{
    const struct elf_section *section = elf_section_named(elf, ".debug_info");

    return section && section->type != SHT_NOBITS;
}

/* Takes the symbols and the DWARF each from the file itself, or else from its debug file. */
static bool read_functions(struct image *image, struct elf_file *elf)
{
    bool has_symbols = elf_find_section(elf, SHT_SYMTAB);
    char *debug_path = has_symbols && has_dwarf(elf) ? NULL : debug_file_find(elf, image->path);
    struct elf_file debug = {.fd = -1};

    if (debug_path)
        elf_open(&debug, debug_path);

    bool ok = symbols_read(image, !has_symbols && elf_find_section(&debug, SHT_SYMTAB) ? &debug : elf);

    if (has_dwarf(elf))
        image->dwarf_path = strdup(image->path);
    else if (debug_path && has_dwarf(&debug))
        image->dwarf_path = strdup(debug_path);
    close_file(&debug, debug_path);
    free(debug_path);
    return ok && !debug.out_of_memory;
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

void image_sort(struct image *image)
{
    array_sort(&image->ranges, by_start);
}

static bool read_file(struct image *image)
{
    struct elf_file elf;
    bool ok = true;

    if (elf_open(&elf, image->path) == 0) {
        image->machine = elf.machine;
        ok = read_segments(image, &elf) && read_functions(image, &elf) && read_stubs(image, &elf);
        image_sort(image);
        if (ok && !elf_find_section(&elf, SHT_SYMTAB))
            ok = unwind_tables_read(image, &elf);
    }
    close_file(&elf, image->path);
    return ok && !elf.out_of_memory;
}

static bool name_group(struct image *image, struct guest_function *group, enum function_kind kind)
{
    char *name;

    if (asprintf(&name, "[%s%s]", basename(image->path), kind == FUNCTION_STUBS ? " plt" : "") < 0)
        return false;
    *group = (struct guest_function){.name = name, .image = image, .kind = (uint8_t)kind};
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

void image_release_texts(struct image *image)
{
    while (image->named_count)
        free(image->named[--image->named_count].name);
    lines_free(image->debug_info);
    free(image->dwarf_path);
    image->debug_info = NULL;
    image->dwarf_path = NULL;
}

void image_free(struct image *image)
{
    if (!image)
        return;
    image_release_texts(image);
    free(image->named);
    array_each (function, &image->added)
        free(*function);
    array_free(&image->added);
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

struct guest_function *image_new_function(struct image *image, const char *name, uint64_t address)
{
    char made[NAME_MAX + sizeof "+0x" + 16];

    if (!name)
        snprintf(made, sizeof made, "%s+0x%" PRIx64, basename(image->path), address);
    name = name ? name : made;

    size_t size = strlen(name) + 1;
    struct guest_function *function =
        array_reserve(&image->added, 1) ? malloc(sizeof *function + size) : NULL;

    if (!function)
        return NULL;
    *function = (struct guest_function){
        .name = memcpy(function + 1, name, size), .image = image->unnamed.image, .address = address};
    return image->added.at[image->added.count++] = function;
}

bool image_assign(struct image *image, struct image_range range)
{
    if (!array_reserve(&image->ranges, 2))
        return false;

    struct image_range *at = image->ranges.at, new[2];
    uint32_t first = search_first(i, image->ranges.count, at[i].start >= range.start);
    uint32_t end = search_first(i, image->ranges.count, at[i].start >= range.end), count = 0;

    if (range.function)
        new[count++] = range;
    if (end && at[end - 1].end > range.end)
        new[count++] = (struct image_range){range.end, at[end - 1].end, at[end - 1].function};
    if (first)
        at[first - 1].end = MIN(at[first - 1].end, range.start);
    memmove(at + first + count, at + end, (image->ranges.count - end) * sizeof *at);
    memcpy(at + first, new, count * sizeof *at);
    image->ranges.count += count - (end - first);
    return true;
}

/* If memory runs out, its code is still counted, with its neighbour's. */
static void start_function(struct image *image, const char *name, uint64_t address, uint64_t end)
{
    struct guest_function *function =
        image_segment_at(image, address) ? image_new_function(image, name, address) : NULL;

    if (function) {
        function->open_ended = true;
        image_assign(image, (struct image_range){address, end, function});
    }
}

void image_note_call(struct image *image, uint64_t address)
{
    struct image_range range = image_find(image, address);

    if (range.function->kind == FUNCTION_UNNAMED ||
        (range.function->open_ended && range.function->address != address))
        start_function(image, NULL, address, range.end);
}

void image_note_entry(struct image *image, uint64_t address)
{
    image_note_call(image, address);

    struct image_range range = image_find(image, address);
    const struct guest_function *outer = range.function;
    char *name;

    if (outer->kind == FUNCTION_NAMED && outer->address != address &&
        asprintf(&name, "%s+0x%" PRIx64, outer->name, address - outer->address) >= 0) {
        start_function(image, name, address, range.end);
        free(name);
    }
}
