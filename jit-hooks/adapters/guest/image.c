#include "jit-hooks/adapters/guest/image.h"

#include "jit-hooks/adapters/guest/symbols.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

struct image image_anonymous = {.unnamed = {.name = "[anonymous]", .module = "", .kind = FUNCTION_UNNAMED}};

/* NULL if it is no ELF file. Release it with elf_end(). */
static Elf *map_elf(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

    if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0)
        elf_end(elf), elf = NULL;
    close(fd);
    return elf;
}

static Elf_Scn *next_of_type(Elf *elf, Elf_Scn *section, uint32_t type)
{
    GElf_Shdr header;

    while ((section = elf_nextscn(elf, section)))
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            break;
    return section;
}

static Elf *map_by_build_id(const unsigned char *id, size_t size)
{
    char path[256];
    int length = snprintf(path, sizeof path, "/usr/lib/debug/.build-id/%02x/", id[0]);

    for (size_t i = 1; i < size && i < 64; i++)
        length += sprintf(path + length, "%02x", id[i]);
    memcpy(path + length, ".debug", sizeof ".debug");
    return map_elf(path);
}

/* Where a distribution's debug package puts the symbols that it stripped. */
static Elf *map_debug_file(Elf *elf)
{
    for (Elf_Scn *section = NULL; (section = next_of_type(elf, section, SHT_NOTE));) {
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Nhdr note;
        size_t name, value;

        for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &name, &value));)
            if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz)
                return map_by_build_id((unsigned char *)data->d_buf + value, note.n_descsz);
    }
    return NULL;
}

static bool read_functions(struct image *image, Elf *elf)
{
    Elf *debug = next_of_type(elf, NULL, SHT_SYMTAB) ? NULL : map_debug_file(elf);
    Elf *source = next_of_type(debug, NULL, SHT_SYMTAB) ? debug : elf;
    Elf_Scn *table = next_of_type(source, NULL, SHT_SYMTAB);
    bool ok = symbols_read(image, source, table ? table : next_of_type(source, NULL, SHT_DYNSYM));

    elf_end(debug);
    return ok;
}

static bool read_stubs(struct image *image, Elf *elf)
{
    GElf_Shdr header;
    size_t names = 0;

    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = next_of_type(elf, section, SHT_PROGBITS));) {
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;

        if (!name || !header.sh_size || (strncmp(name, ".plt", 4) != 0 && strcmp(name, ".iplt") != 0))
            continue;
        if (!image->stubs.address || header.sh_addr < image->stubs.address)
            image->stubs.address = header.sh_addr;
        if (!array_push(&image->ranges,
                        (struct image_range){header.sh_addr, header.sh_addr + header.sh_size, &image->stubs}))
            return false;
    }
    return true;
}

static bool read_segments(struct image *image, Elf *elf)
{
    GElf_Phdr header;

    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        struct image_segment segment = {header.p_vaddr, header.p_offset, header.p_filesz,
                                        header.p_flags & PF_W};

        if (header.p_type == PT_LOAD && !array_push(&image->segments, segment))
            return false;
    }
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
    Elf *elf = map_elf(image->path);
    GElf_Ehdr header;
    bool ok = true;

    if (gelf_getehdr(elf, &header)) {
        image->machine = header.e_machine;
        ok = read_segments(image, elf) && read_functions(image, elf) && read_stubs(image, elf);
        array_sort(&image->ranges, by_start);
    }
    elf_end(elf);
    return ok;
}

static bool name_group(struct image *image, struct function *group, enum function_kind kind)
{
    char *name;

    if (asprintf(&name, "[%s%s]", basename(image->path), kind == FUNCTION_STUBS ? " plt" : "") < 0)
        return false;
    *group = (struct function){.name = name, .module = image->path, .kind = kind};
    return true;
}

struct image *image_open(const char *path)
{
    struct image *image = calloc(1, sizeof *image);

    if (image && (image->path = strdup(path)) && name_group(image, &image->unnamed, FUNCTION_UNNAMED) &&
        name_group(image, &image->stubs, FUNCTION_STUBS) && read_file(image))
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

const struct image_segment *image_segment_at(const struct image *image, uint64_t address)
{
    array_each (segment, &image->segments)
        if (address - segment->address < segment->size)
            return segment;
    return NULL;
}

const struct image_segment *image_segment_from(const struct image *image, uint64_t offset)
{
    array_each (segment, &image->segments)
        if (offset - segment->offset < segment->size)
            return segment;
    return NULL;
}

struct image_range image_find(struct image *image, uint64_t address)
{
    uint32_t after = 0;

    for (uint32_t high = image->ranges.count; after < high;) {
        uint32_t middle = after + (high - after) / 2;

        if (image->ranges.at[middle].start <= address)
            after = middle + 1;
        else
            high = middle;
    }

    uint64_t limit = after < image->ranges.count ? image->ranges.at[after].start : UINT64_MAX;
    struct image_range range = {address, limit, &image->unnamed};

    if (after && address < image->ranges.at[after - 1].end)
        range = image->ranges.at[after - 1];
    range.end = range.end < limit ? range.end : limit;
    return range;
}
