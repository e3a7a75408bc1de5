/* Finds a stripped file's functions in its unwind tables: .eh_frame, and 32-bit Arm's .ARM.exidx. */
#include "jit-hooks/adapters/guest/image.h"

/* How .eh_frame writes an address. The low four bits are the format, and the rest what it is relative to. */
enum {
    FORMAT_WORD = 0x00,
    FORMAT_SIGNED = 0x08,
    RELATIVE_MASK = 0xf0,
    RELATIVE_TO_ITSELF = 0x10,
    ENCODING_UNKNOWN = 0xff
};

struct table_reader {
    const struct elf_file *elf;
    const char *bytes;
    uint64_t address; /* Of the first byte. */
    uint64_t at, end; /* `at` passes `end` if a read fails. */
};

typedef ARRAY(struct image_range) range_list;

static uint64_t read_number(struct table_reader *reader, size_t size)
{
    reader->at += size;
    return reader->at <= reader->end ? elf_number(reader->elf, reader->bytes + reader->at - size, size) : 0;
}

static void skip_leb128(struct table_reader *reader)
{
    while (read_number(reader, 1) & 0x80)
        continue;
}

static uint64_t extend_sign(uint64_t value, size_t bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);

    return (value ^ sign) - sign;
}

/* Formats 2, 3 and 4 have 2, 4 and 8 bytes. No linker writes the others here, so they fail the read. */
static uint64_t read_encoded(struct table_reader *reader, unsigned encoding)
{
    unsigned format = encoding & 7;
    size_t size = format == FORMAT_WORD ? (reader->elf->is_64_bit ? 8 : 4) : (size_t)1 << (format - 1);

    if (size < 2 || size > 8) {
        reader->at = reader->end + 1;
        return 0;
    }

    uint64_t value = read_number(reader, size);

    return encoding & FORMAT_SIGNED ? extend_sign(value, 8 * size) : value;
}

/* Reads a common information entry, from its version on, for the encoding of its functions' addresses. */
static unsigned read_address_encoding(struct table_reader reader)
{
    uint64_t version = read_number(&reader, 1);

    if (reader.at > reader.end)
        return ENCODING_UNKNOWN;

    const char *letters = reader.bytes + reader.at; /* Each announces a field. */

    if (*letters != 'z')
        return FORMAT_WORD;
    reader.at += strlen(letters) + 1;
    skip_leb128(&reader); /* The alignments of code and of data. */
    skip_leb128(&reader);
    if (version == 1) /* The register of the return address. */
        reader.at++;
    else
        skip_leb128(&reader);
    skip_leb128(&reader); /* The size of the fields. */
    for (; *letters && *letters != 'R'; letters++) {
        if (*letters == 'P')
            read_encoded(&reader, (unsigned)read_number(&reader, 1));
        reader.at += *letters == 'L';
    }
    return *letters ? (unsigned)read_number(&reader, 1) : FORMAT_WORD;
}

/* Reads an entry from just after its length. The range is empty unless it describes a function. */
static struct image_range read_entry(struct table_reader reader)
{
    uint64_t back = read_number(&reader, 4); /* To the common entry, or 0 if this is one. */
    struct table_reader common = reader;

    if (!back || back > reader.at)
        return (struct image_range){0};
    common.at = reader.at - back + 4;

    unsigned encoding = read_address_encoding(common);
    uint64_t base = (encoding & RELATIVE_MASK) == RELATIVE_TO_ITSELF ? reader.address + reader.at : 0;
    uint64_t start = elf_code_address(reader.elf->machine, base + read_encoded(&reader, encoding));
    uint64_t size = read_encoded(&reader, encoding);
    bool understood = reader.at <= reader.end && (encoding & RELATIVE_MASK) <= RELATIVE_TO_ITSELF;

    return (struct image_range){start, understood ? start + size : start, NULL};
}

static bool add_unless_named(struct image *image, range_list *found, struct image_range range,
                             bool open_ended)
{
    struct image_range known = image_find(image, range.start);

    if (range.start >= range.end || known.function->kind != FUNCTION_UNNAMED)
        return true;
    range.end = MIN(range.end, known.end);
    range.function = image_new_function(image, NULL, range.start);
    if (range.function)
        range.function->open_ended = open_ended;
    return range.function && array_push(found, range);
}

static bool read_eh_frame(struct image *image, range_list *found, struct table_reader reader)
{
    for (uint64_t length; (length = read_number(&reader, 4)) && length <= reader.end - reader.at;
         reader.at += length) {
        struct table_reader entry = reader;

        entry.end = reader.at + length;
        if (!add_unless_named(image, found, read_entry(entry), false))
            return false;
    }
    return true;
}

/* Each entry is a 31-bit distance to a function, and a word of rules. Neighbours with one rule share an
 * entry. */
static bool read_exidx(struct image *image, range_list *found, struct table_reader reader)
{
    for (; reader.at + 8 <= reader.end; reader.at += 4) {
        uint64_t base = reader.address + reader.at;
        uint64_t start =
            elf_code_address(EM_ARM, base + extend_sign(read_number(&reader, 4) & INT32_MAX, 31));

        if (!add_unless_named(image, found, (struct image_range){start, UINT64_MAX, NULL}, true))
            return false;
    }
    return true;
}

static bool read_table(struct image *image, struct elf_file *elf, const char *name,
                       bool (*read)(struct image *, range_list *, struct table_reader))
{
    const struct elf_section *section = elf_section_named(elf, name);
    char *bytes = elf_read_section(elf, section);
    range_list found = {0};
    bool ok =
        !bytes || read(image, &found, (struct table_reader){elf, bytes, section->address, 0, section->size});

    ok = ok && array_append(&image->ranges, found.at, found.count);
    image_sort(image);
    array_free(&found);
    free(bytes);
    return ok;
}

bool unwind_tables_read(struct image *image, struct elf_file *elf)
{
    bool ok = read_table(image, elf, ".eh_frame", read_eh_frame) &&
              read_table(image, elf, ".ARM.exidx", read_exidx);

    array_each (section,
                &elf->sections) /* .init and .fini are in no table, and are reached by computed jumps. */
        if (section->flags & SHF_EXECINSTR)
            image_note_call(image, section->address);
    return ok;
}
