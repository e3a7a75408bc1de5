/* Reads what gprof will see in an executable, and writes a stand-in for profiles that have none. */
#include "export/command/interchange/executable.h"

#include "export/base/elf.h"

#include <errno.h>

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
    return elf_code_address(executable->machine, address);
}

static bool add_boundaries(struct executable *executable, struct elf_file *elf)
{
    const struct elf_section *table = elf_find_section(elf, SHT_SYMTAB);
    struct elf_symbol symbol;
    bool ok = true;

    array_each (section, &elf->sections)
        if (section->flags & SHF_EXECINSTR)
            ok &= array_push(&executable->boundaries,
                             (struct boundary){section->address + section->size, false});
    for (uint64_t i = 0; ok && elf_read_symbol(elf, table, i, &symbol); i++) {
        const char *name = elf_string(elf, table->link, symbol.name);

        if (!*name || *name == '$' || !elf_code_section(elf, &symbol))
            continue;

        /* gprof passes over local names such as f.isra.0, and charges their code to the symbol before. */
        bool known = symbol.type == STT_FUNC && (symbol.binding != STB_LOCAL || !strpbrk(name, ".$"));

        ok = array_push(&executable->boundaries,
                        (struct boundary){elf_code_address(elf->machine, symbol.value), known});
    }
    return ok && !elf->out_of_memory;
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

bool executable_read(struct executable *executable, const char *path, struct error *error)
{
    struct elf_file elf;
    int code = elf_open(&elf, path);

    *executable = (struct executable){
        .word_bytes = elf.is_64_bit ? 8 : 4, .big_endian = elf.big_endian, .machine = elf.machine};

    bool enough_memory = add_boundaries(executable, &elf);

    elf_close(&elf);
    sort_boundaries(executable);
    if (!enough_memory)
        return fail_memory(error);
    if (code == ENOEXEC)
        return fail_input(error, "%s is not an ELF file", path);
    return !code || fail_errno(error, code, "cannot open %s", path);
}

void executable_write_number(const struct executable *executable, struct sink *out, uint64_t value,
                             unsigned bytes)
{
    for (unsigned i = 0; i < bytes; i++)
        sink_char(out, (char)(value >> 8 * (executable->big_endian ? bytes - 1 - i : i)));
}

/* `widths` has a character for each value: its size in bytes, or 'w' for the executable's word size. */
static void write_record(const struct executable *executable, struct sink *out, const char *widths,
                         const uint64_t *values)
{
    for (; *widths; widths++)
        executable_write_number(executable, out, *values++,
                                *widths == 'w' ? executable->word_bytes : (unsigned)(*widths - '0'));
}

/* The file is a header, three section headers (the null one, .text and .shstrtab), and the sections' names.
 */
bool executable_write_empty(const struct executable *executable, struct sink *out, struct error *error)
{
    static const char names[] = "\0.text\0.shstrtab";
    bool is_64_bit = executable->word_bytes == 8;
    uint64_t header_size = is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    uint64_t section_size = is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    uint64_t names_offset = header_size + 3 * section_size;
    char identity[EI_NIDENT] = ELFMAG;

    /* The fields of Elf64_Ehdr after e_ident, and those of Elf64_Shdr. The 32-bit ones have the same order.
     */
    const uint64_t header[] = {ET_EXEC, EM_NONE, EV_CURRENT,   0, 0, header_size, 0, header_size,
                               0,       0,       section_size, 3, 2};
    const uint64_t sections[3][10] = {
        {0},
        {1, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 0, header_size, 0, 0, 0, 1, 0},
        {7, SHT_STRTAB, 0, 0, names_offset, sizeof names, 0, 0, 1, 0},
    };

    identity[EI_CLASS] = is_64_bit ? ELFCLASS64 : ELFCLASS32;
    identity[EI_DATA] = executable->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    identity[EI_VERSION] = EV_CURRENT;
    sink_bytes(out, identity, sizeof identity);
    write_record(executable, out, "224www4222222", header);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        write_record(executable, out, "44wwww44ww", sections[i]);
    sink_bytes(out, names, sizeof names);
    return !out->error || fail_memory(error);
}
