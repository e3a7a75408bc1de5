/* The file is read and not mapped, since it may be cut short at any time. */
#include "export/base/elf.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

enum {
    SYMBOLS_PER_READ = 2048,
    LONGEST_NAME_BYTES = 4096
};

struct reader {
    struct profile *profile;
    int fd;
    ElfW(Shdr) symbols, names;
    ElfW(Sym) batch[SYMBOLS_PER_READ];
    char name[LONGEST_NAME_BYTES];
};

static bool read_section(int fd, const ElfW(Ehdr) * file, uint32_t index, ElfW(Shdr) * section)
{
    return index < file->e_shnum &&
           pread(fd, section, sizeof *section, (off_t)(file->e_shoff + index * sizeof *section)) ==
               sizeof *section;
}

/* A stripped file still names what it exports. */
static bool find_table(struct reader *reader)
{
    ElfW(Ehdr) file;
    ElfW(Shdr) section;

    if (pread(reader->fd, &file, sizeof file, 0) != sizeof file ||
        memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_shentsize != sizeof section)
        return false;
    for (uint32_t i = 0;
         reader->symbols.sh_type != SHT_SYMTAB && read_section(reader->fd, &file, i, &section); i++)
        if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)
            reader->symbols = section;
    return reader->symbols.sh_type &&
           read_section(reader->fd, &file, reader->symbols.sh_link, &reader->names);
}

static uint32_t first_from(const struct named_address *addresses, uint32_t count, uint64_t address)
{
    uint32_t low = 0;

    while (low < count) {
        uint32_t middle = low + (count - low) / 2;

        if (addresses[middle].address < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Of aliases, the shortest is the one that programmers know: malloc, not __libc_malloc. */
static void apply(struct reader *reader, const ElfW(Sym) * symbol, struct named_address *addresses,
                  uint32_t count)
{
    uint32_t first = first_from(addresses, count, symbol->st_value), end = first;

    while (end < count && addresses[end].address - symbol->st_value < symbol->st_size)
        end++;

    ssize_t size = first < end ? pread(reader->fd, reader->name, sizeof reader->name,
                                       (off_t)(reader->names.sh_offset + symbol->st_name))
                               : 0;
    size_t length = size > 0 ? strnlen(reader->name, (size_t)size) : 0;
    text_id name = length ? profile_intern_bytes(reader->profile, reader->name, length) : 0;

    for (uint32_t i = first; name && i < end; i++)
        if (!addresses[i].name || length < strlen(profile_text(reader->profile, addresses[i].name)))
            addresses[i].name = name;
}

static void scan(struct reader *reader, struct named_address *addresses, uint32_t count)
{
    for (uint64_t done = 0; done < reader->symbols.sh_size; done += sizeof reader->batch) {
        uint64_t left = reader->symbols.sh_size - done;
        ssize_t size =
            pread(reader->fd, reader->batch, left < sizeof reader->batch ? left : sizeof reader->batch,
                  (off_t)(reader->symbols.sh_offset + done));

        if (size <= 0)
            return;
        for (size_t i = 0; i < (size_t)size / sizeof *reader->batch; i++)
            if (ELF64_ST_TYPE(reader->batch[i].st_info) == STT_FUNC && reader->batch[i].st_shndx != SHN_UNDEF)
                apply(reader, &reader->batch[i], addresses, count);
    }
}

void symbols_name(struct profile *profile, const char *path, struct named_address *addresses, uint32_t count)
{
    struct reader *reader = calloc(1, sizeof *reader);

    if (!reader) {
        profile->out_of_memory = true;
        return;
    }
    reader->profile = profile;
    reader->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (reader->fd >= 0 && find_table(reader))
        scan(reader, addresses, count);
    if (reader->fd >= 0)
        close(reader->fd);
    free(reader);
}
