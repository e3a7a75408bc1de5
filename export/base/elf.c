/*
 * The ELF reader. It runs inside hosts, so it reads files rather than mapping them: touching a mapping of a
 * file that has since been truncated would kill the host with SIGBUS.
 */
#include "export/base/elf.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 16384,
    PEEKED_STRING_BYTES = 4096,
    MOST_SECTIONS = 1 << 20,
};

/* These take the name of a record without its class: Sym stands for Elf32_Sym or Elf64_Sym. */
#define RECORD_SIZE(file, record) ((file)->is_64_bit ? sizeof(Elf64_##record) : sizeof(Elf32_##record))
#define FIELD(file, bytes, record, field)                             \
    ((file)->is_64_bit ? FIELD_OF(file, bytes, Elf64_##record, field) \
                       : FIELD_OF(file, bytes, Elf32_##record, field))
#define FIELD_OF(file, bytes, type, field) \
    elf_number(file, (bytes) + offsetof(type, field), sizeof(((type *)0)->field))

uint64_t elf_number(const struct elf_file *file, const char *bytes, size_t size)
{
    uint64_t number = 0;

    memcpy(&number, bytes, size);
    return file->big_endian ? be64toh(number) >> (64 - 8 * size) : le64toh(number);
}

static bool lies_within(uint64_t offset, uint64_t size, uint64_t limit)
{
    return offset <= limit && size <= limit - offset;
}

/* Returns the bytes, which the next call may overwrite, or NULL unless all of them can be read. */
static const char *read_bytes(struct elf_file *file, uint64_t offset, uint64_t size)
{
    if (!lies_within(offset, size, file->size))
        return NULL;
    if (lies_within(offset - file->buffer_offset, size, file->buffer_size))
        return file->buffer + (offset - file->buffer_offset);

    ssize_t got = pread(file->fd, file->buffer, BUFFER_BYTES, (off_t)offset);

    if (got < 0)
        file->problem = errno;
    file->buffer_offset = offset;
    file->buffer_size = (uint64_t)MAX(got, 0);
    file->buffer[file->buffer_size] = 0;
    return size <= file->buffer_size ? file->buffer : NULL;
}

/* A file with too many sections for its header's fields keeps the true values in section 0. */
static void read_sections(struct elf_file *file, uint64_t offset, uint64_t count)
{
    size_t size = RECORD_SIZE(file, Shdr);
    const char *bytes = offset ? read_bytes(file, offset, size) : NULL;

    if (!bytes)
        return;
    if (!count)
        count = MIN(FIELD(file, bytes, Shdr, sh_size), MOST_SECTIONS);
    if (file->section_names == SHN_XINDEX)
        file->section_names = (uint32_t)FIELD(file, bytes, Shdr, sh_link);
    for (uint64_t i = 0; i < count && (bytes = read_bytes(file, offset + i * size, size)); i++) {
        struct elf_section section = {
            .name = (uint32_t)FIELD(file, bytes, Shdr, sh_name),
            .type = (uint32_t)FIELD(file, bytes, Shdr, sh_type),
            .link = (uint32_t)FIELD(file, bytes, Shdr, sh_link),
            .flags = FIELD(file, bytes, Shdr, sh_flags),
            .address = FIELD(file, bytes, Shdr, sh_addr),
            .offset = FIELD(file, bytes, Shdr, sh_offset),
            .size = FIELD(file, bytes, Shdr, sh_size),
            .alignment = FIELD(file, bytes, Shdr, sh_addralign),
        };

        file->out_of_memory |= !array_push(&file->sections, section);
    }
}

static void read_segments(struct elf_file *file, uint64_t offset, uint64_t count)
{
    size_t size = RECORD_SIZE(file, Phdr);
    const char *bytes;

    for (uint64_t i = 0; i < count && (bytes = read_bytes(file, offset + i * size, size)); i++) {
        struct elf_segment segment = {
            .type = (uint32_t)FIELD(file, bytes, Phdr, p_type),
            .flags = (uint32_t)FIELD(file, bytes, Phdr, p_flags),
            .address = FIELD(file, bytes, Phdr, p_vaddr),
            .offset = FIELD(file, bytes, Phdr, p_offset),
            .size = FIELD(file, bytes, Phdr, p_filesz),
        };

        file->out_of_memory |= !array_push(&file->segments, segment);
    }
}

static bool read_identity(struct elf_file *file)
{
    const char *identity = read_bytes(file, 0, EI_NIDENT);

    if (!identity || memcmp(identity, ELFMAG, SELFMAG) != 0)
        return false;
    file->is_64_bit = identity[EI_CLASS] == ELFCLASS64;
    file->big_endian = identity[EI_DATA] == ELFDATA2MSB;
    return (file->is_64_bit || identity[EI_CLASS] == ELFCLASS32) &&
           (file->big_endian || identity[EI_DATA] == ELFDATA2LSB);
}

static bool read_headers(struct elf_file *file)
{
    const char *bytes = read_identity(file) ? read_bytes(file, 0, RECORD_SIZE(file, Ehdr)) : NULL;
    char header[sizeof(Elf64_Ehdr)];

    if (!bytes)
        return false;
    memcpy(header, bytes, RECORD_SIZE(file, Ehdr));
    file->type = (uint16_t)FIELD(file, header, Ehdr, e_type);
    file->machine = (uint16_t)FIELD(file, header, Ehdr, e_machine);
    file->section_names = (uint32_t)FIELD(file, header, Ehdr, e_shstrndx);
    read_segments(file, FIELD(file, header, Ehdr, e_phoff), FIELD(file, header, Ehdr, e_phnum));
    read_sections(file, FIELD(file, header, Ehdr, e_shoff), FIELD(file, header, Ehdr, e_shnum));
    return true;
}

static int open_file(struct elf_file *file, const char *path)
{
    struct stat status;

    /* The path may name a pipe or a terminal, which must neither block the host nor become its terminal. */
    *file = (struct elf_file){.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return errno;
    file->size = (uint64_t)status.st_size;
    file->buffer = malloc(BUFFER_BYTES + 1);
    file->out_of_memory = !file->buffer;
    if (file->buffer && !read_headers(file))
        return file->problem && file->problem != EISDIR ? file->problem : ENOEXEC;
    if (file->out_of_memory || file->problem)
        file->sections.count = file->segments.count = 0;
    return file->out_of_memory ? ENOMEM : 0;
}

int elf_open(struct elf_file *file, const char *path)
{
    int problem = open_file(file, path);

    return file->problem = problem ? problem : file->problem;
}

void elf_close(struct elf_file *file)
{
    array_each (section, &file->sections)
        free(section->strings);
    array_free(&file->sections);
    array_free(&file->segments);
    free(file->buffer);
    if (file->fd >= 0)
        close(file->fd);
}

const struct elf_section *elf_find_section(const struct elf_file *file, uint32_t type)
{
    array_each (section, &file->sections)
        if (section->type == type)
            return section;
    return NULL;
}

const struct elf_section *elf_section_named(struct elf_file *file, const char *name)
{
    array_each (section, &file->sections)
        if (strcmp(elf_string(file, file->section_names, section->name), name) == 0)
            return section;
    return NULL;
}

char *elf_read_section(struct elf_file *file, const struct elf_section *section)
{
    if (!section || section->type == SHT_NOBITS || !lies_within(section->offset, section->size, file->size))
        return NULL;

    char *contents = calloc(section->size + 1, 1);

    file->out_of_memory |= !contents;
    if (contents && pread(file->fd, contents, section->size, (off_t)section->offset) < 0)
        file->problem = errno;
    return contents;
}

const struct elf_section *elf_symbol_table(const struct elf_file *file)
{
    const struct elf_section *full = elf_find_section(file, SHT_SYMTAB);

    return full ? full : elf_find_section(file, SHT_DYNSYM);
}

bool elf_read_symbol(struct elf_file *file, const struct elf_section *table, uint64_t index,
                     struct elf_symbol *symbol)
{
    size_t size = RECORD_SIZE(file, Sym);
    bool in_table = table && lies_within(index * size, size, table->size);
    const char *bytes = in_table ? read_bytes(file, table->offset + index * size, size) : NULL;

    if (!bytes)
        return false;

    unsigned char info = (unsigned char)FIELD(file, bytes, Sym, st_info);

    *symbol = (struct elf_symbol){
        .name = (uint32_t)FIELD(file, bytes, Sym, st_name),
        .type = ELF64_ST_TYPE(info),
        .binding = ELF64_ST_BIND(info),
        .section = (uint16_t)FIELD(file, bytes, Sym, st_shndx),
        .value = FIELD(file, bytes, Sym, st_value),
        .size = FIELD(file, bytes, Sym, st_size),
    };
    return true;
}

const struct elf_section *elf_code_section(const struct elf_file *file, const struct elf_symbol *symbol)
{
    if (symbol->section >= MIN(file->sections.count, SHN_LORESERVE))
        return NULL;

    const struct elf_section *section = &file->sections.at[symbol->section];

    return section->flags & SHF_EXECINSTR ? section : NULL;
}

const char *elf_string(struct elf_file *file, uint32_t section, uint64_t offset)
{
    if (section >= file->sections.count)
        return "";

    struct elf_section *table = &file->sections.at[section];

    if (table->type != SHT_STRTAB || offset >= table->size)
        return "";
    if (!table->strings)
        table->strings = elf_read_section(file, table);
    return table->strings ? table->strings + offset : "";
}

const char *elf_peek_string(struct elf_file *file, uint64_t offset)
{
    const char *text = read_bytes(file, offset, MIN(PEEKED_STRING_BYTES, file->size - offset));

    return text ? text : "";
}

/* A note is a header, the name of its owner and a value. Each part starts at the section's alignment. */
static const char *find_build_id(struct elf_file *file, const struct elf_section *notes, size_t *size)
{
    uint64_t alignment = notes->alignment == 8 ? 8 : 4;
    const char *note;

    for (uint64_t at = 0;
         at < notes->size && (note = read_bytes(file, notes->offset + at, sizeof(Elf64_Nhdr)));) {
        uint64_t value =
            roundup(at + sizeof(Elf64_Nhdr) + FIELD_OF(file, note, Elf64_Nhdr, n_namesz), alignment);

        *size = FIELD_OF(file, note, Elf64_Nhdr, n_descsz);
        if (FIELD_OF(file, note, Elf64_Nhdr, n_type) == NT_GNU_BUILD_ID && *size)
            return read_bytes(file, notes->offset + value, *size);
        at = roundup(value + *size, alignment);
    }
    return NULL;
}

const unsigned char *elf_build_id(struct elf_file *file, size_t *size)
{
    const char *id = NULL;

    array_each (section, &file->sections)
        if (!id && section->type == SHT_NOTE)
            id = find_build_id(file, section, size);
    return (const unsigned char *)id;
}
