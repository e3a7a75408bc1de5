#include "export/command/interchange/executable.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

const char *executable_gprof(const struct executable *executable)
{
    switch (executable->machine) {
#ifndef __arm__
    case EM_ARM:
        return "arm-linux-gnueabihf-gprof";
#endif
#ifndef __aarch64__
    case EM_AARCH64:
        return "aarch64-linux-gnu-gprof";
#endif
#ifndef __x86_64__
    case EM_X86_64:
        return "x86_64-linux-gnu-gprof";
#endif
#ifndef __riscv
    case EM_RISCV:
        return "riscv64-linux-gnu-gprof";
#endif
    default:
        return "gprof";
    }
}

uint64_t executable_code_address(const struct executable *executable, uint64_t address)
{
    return executable->machine == EM_ARM ? address & ~(uint64_t)1 : address;
}

static bool holds_code(Elf_Scn *section, GElf_Shdr *header)
{
    return section && gelf_getshdr(section, header) && header->sh_flags & SHF_EXECINSTR;
}

static bool add_symbols(struct executable *executable, Elf *elf, Elf_Scn *table, size_t names)
{
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Shdr header;
    GElf_Sym symbol;

    for (int index = 0; data && gelf_getsym(data, index, &symbol); index++) {
        const char *name = elf_strptr(elf, names, symbol.st_name);

        if (!name || !*name || *name == '$' || !holds_code(elf_getscn(elf, symbol.st_shndx), &header))
            continue;

        /* gprof passes over local names such as f.isra.0, and charges their code to the symbol before. */
        bool known = GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
                     (GELF_ST_BIND(symbol.st_info) != STB_LOCAL || !strpbrk(name, ".$"));

        if (!array_push(&executable->boundaries,
                        (struct boundary){executable_code_address(executable, symbol.st_value), known}))
            return false;
    }
    return true;
}

static int by_address(const void *left, const void *right)
{
    const struct boundary *a = left, *b = right;

    return a->address != b->address ? COMPARE(a->address, b->address)
                                    : COMPARE(b->known_to_gprof, a->known_to_gprof);
}

static void sort_boundaries(struct executable *executable)
{
    struct boundary *all = executable->boundaries.at;
    uint32_t kept = 0;

    array_sort(&executable->boundaries, by_address);
    array_each (boundary, &executable->boundaries)
        if (!kept || all[kept - 1].address != boundary->address)
            all[kept++] = *boundary;
    executable->boundaries.count = kept;
    while (kept && !all[kept - 1].known_to_gprof)
        kept--;
    if (kept)
        all[kept - 1].known_to_gprof = false; /* gprof gives its last symbol no samples. */
}

static bool read_elf(struct executable *executable, Elf *elf, const char *path, struct error *error)
{
    GElf_Ehdr file;
    GElf_Shdr header;

    if (!elf || !gelf_getehdr(elf, &file))
        return fail_input(error, "%s is not an ELF file", path);
    executable->word_bytes = file.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    executable->big_endian = file.e_ident[EI_DATA] == ELFDATA2MSB;
    executable->machine = file.e_machine;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (holds_code(section, &header) &&
            !array_push(&executable->boundaries, (struct boundary){header.sh_addr + header.sh_size, false}))
            return fail_memory(error);
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB &&
            !add_symbols(executable, elf, section, header.sh_link))
            return fail_memory(error);
    }
    sort_boundaries(executable);
    return true;
}

bool executable_read(struct executable *executable, const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    *executable = (struct executable){0};
    if (fd < 0)
        return fail_errno(error, errno, "cannot open %s", path);
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    bool done = read_elf(executable, elf, path, error);

    elf_end(elf);
    close(fd);
    return done;
}

static Elf_Scn *add_section(Elf *elf, GElf_Shdr header)
{
    Elf_Scn *section = elf_newscn(elf);

    return section && gelf_update_shdr(section, &header) ? section : NULL;
}

static bool fill_empty(const struct executable *executable, Elf *elf)
{
    static char names[] = "\0.text\0.shstrtab";
    GElf_Ehdr file = {.e_type = ET_EXEC, .e_version = EV_CURRENT, .e_shstrndx = 2};
    Elf_Data *data;

    file.e_ident[EI_CLASS] = executable->word_bytes == 4 ? ELFCLASS32 : ELFCLASS64;
    file.e_ident[EI_DATA] = executable->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    if (!gelf_newehdr(elf, file.e_ident[EI_CLASS]) || !gelf_update_ehdr(elf, &file) ||
        !add_section(
            elf, (GElf_Shdr){.sh_name = 1, .sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR}) ||
        !(data = elf_newdata(add_section(elf, (GElf_Shdr){.sh_name = 7, .sh_type = SHT_STRTAB}))))
        return false;
    data->d_buf = names;
    data->d_size = sizeof names;
    data->d_align = 1;
    return elf_update(elf, ELF_C_WRITE) > 0;
}

bool executable_write_empty(const struct executable *executable, struct sink *out, struct error *error)
{
    int fd = memfd_create("elf", MFD_CLOEXEC); /* libelf writes only to a descriptor. */
    char bytes[1024];

    if (fd < 0)
        return fail_errno(error, errno, "cannot make an ELF file for gprof");
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
    ssize_t size = elf && fill_empty(executable, elf) ? pread(fd, bytes, sizeof bytes, 0) : -1;

    elf_end(elf);
    close(fd);
    if (size <= 0)
        return fail_input(error, "cannot make an ELF file for gprof: %s", elf_errmsg(-1));
    sink_bytes(out, bytes, (size_t)size);
    return true;
}
