/*
 * Reads ELF files of either class and byte order. Every header and symbol is converted to its 64-bit form in
 * this machine's byte order. Whatever a damaged or truncated file lacks is treated as absent.
 */
#ifndef EXPORT_BASE_ELF_H
#define EXPORT_BASE_ELF_H

#include "export/base/array.h"

#include <elf.h>

struct elf_section {
    uint32_t name, type, link;
    uint64_t flags, address, offset, size, alignment;
    char *strings; /* The contents, once elf_string() has needed them. */
};

struct elf_segment {
    uint32_t type, flags;
    uint64_t address, offset, size; /* The size is that of the part stored in the file. */
};

struct elf_symbol {
    uint32_t name; /* An offset in the string table that the symbol table links to. */
    unsigned char type, binding;
    uint16_t section; /* An index, or one of the SHN_ values. */
    uint64_t value, size;
};

struct elf_file {
    bool is_64_bit, big_endian;
    uint16_t type, machine;
    uint32_t section_names; /* The index of the string table that names the sections. */
    ARRAY(struct elf_section) sections;
    ARRAY(struct elf_segment) segments;
    bool out_of_memory; /* Once set, it stays set, and other results may be incomplete. */
    int problem;        /* What elf_open() returned, or the errno of a later read that failed. */

    /* For elf.c alone. `buffer` holds the part of the file that was read last. */
    int fd;
    uint64_t size, buffer_offset, buffer_size;
    char *buffer;
};

/*
 * Returns 0, ENOEXEC if it is not an ELF file, or another errno. After a failure the file has no sections or
 * segments. Call elf_close() in either case.
 */
int elf_open(struct elf_file *file, const char *path);
void elf_close(struct elf_file *file);

/* The first section of that SHT_ type, or NULL. */
const struct elf_section *elf_find_section(const struct elf_file *file, uint32_t type);

const struct elf_section *elf_section_named(struct elf_file *file, const char *name);

/* A section's contents and then a NUL, for the caller to free. NULL if it has none, or `section` is NULL. */
char *elf_read_section(struct elf_file *file, const struct elf_section *section);

/* An unsigned number of 1 to 8 bytes, in the file's byte order. */
uint64_t elf_number(const struct elf_file *file, const char *bytes, size_t size);

/* The full symbol table or, in a stripped file, the table of dynamic symbols. NULL if there is neither. */
const struct elf_section *elf_symbol_table(const struct elf_file *file);

/* Reads one symbol. False past the end of the table, or if the table is NULL. */
bool elf_read_symbol(struct elf_file *file, const struct elf_section *table, uint64_t index,
                     struct elf_symbol *symbol);

/* The section that holds the symbol if that is a section of code, and otherwise NULL. */
const struct elf_section *elf_code_section(const struct elf_file *file, const struct elf_symbol *symbol);

/* An address without the low bit that marks Thumb code on 32-bit Arm. */
static inline uint64_t elf_code_address(uint16_t machine, uint64_t address)
{
    return machine == EM_ARM ? address & ~UINT64_C(1) : address;
}

/* A string from a string table, or "". This loads the whole table, which stays valid until elf_close(). */
const char *elf_string(struct elf_file *file, uint32_t section, uint64_t offset);

/* The string at an offset in the file, or "". It is cut at 4096 bytes or more. The next read overwrites it.
 */
const char *elf_peek_string(struct elf_file *file, uint64_t offset);

/* The GNU build id, or NULL. The next read overwrites it. */
const unsigned char *elf_build_id(struct elf_file *file, size_t *size);

#endif
