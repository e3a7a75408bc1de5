/* The ELF reader, on each class and byte order, and on files that are cut short. */
#include "tests/support/test.h"

#include "export/base/elf.h"
#include "export/command/interchange/executable.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Opens a file that holds the first `size` bytes. */
static int open_prefix(struct elf_file *elf, const char *bytes, size_t size)
{
    int fd = memfd_create("elf", 0);
    char path[64];

    assert_int_equal(write(fd, bytes, size), size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    int code = elf_open(elf, path);

    close(fd);
    return code;
}

static void check_every_length(unsigned word_bytes, bool big_endian)
{
    struct executable kind = {.word_bytes = word_bytes, .big_endian = big_endian};
    size_t header_size = word_bytes == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    struct sink file = SINK_IN_MEMORY;
    struct error error;

    assert_true(executable_write_empty(&kind, &file, &error));
    for (size_t size = 0; size <= file.size; size++) {
        struct elf_file elf;

        assert_int_equal(open_prefix(&elf, file.bytes, size), size < header_size ? ENOEXEC : 0);
        assert_string_equal(elf_string(&elf, elf.section_names, 1), size < file.size ? "" : ".text");
        if (size == file.size) {
            assert_int_equal(elf.is_64_bit, word_bytes == 8);
            assert_int_equal(elf.big_endian, big_endian);
            assert_int_equal(elf.type, ET_EXEC);
            assert_int_equal(elf.sections.count, 3);
            assert_int_equal(elf.sections.at[1].flags, SHF_ALLOC | SHF_EXECINSTR);
        }
        elf_close(&elf);
    }
    sink_finish(&file);
}

static void reads_each_class_and_byte_order(void **state)
{
    (void)state;
    for (unsigned word_bytes = 4; word_bytes <= 8; word_bytes += 4) {
        check_every_length(word_bytes, false);
        check_every_length(word_bytes, true);
    }
}

/* Looks for this program's own main(). */
static void finds_a_function_by_name(void **state)
{
    struct elf_file elf;
    struct elf_symbol symbol;
    unsigned found = 0;

    (void)state;
    assert_int_equal(elf_open(&elf, "/proc/self/exe"), 0);

    const struct elf_section *table = elf_symbol_table(&elf);

    for (uint64_t i = 0; elf_read_symbol(&elf, table, i, &symbol); i++) {
        if (strcmp(elf_string(&elf, table->link, symbol.name), "main") != 0)
            continue;
        assert_int_equal(symbol.type, STT_FUNC);
        assert_non_null(elf_code_section(&elf, &symbol));
        assert_string_equal(elf_peek_string(&elf, elf.sections.at[table->link].offset + symbol.name), "main");
        found++;
    }
    assert_int_equal(found, 1);
    elf_close(&elf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_each_class_and_byte_order),
        cmocka_unit_test(finds_a_function_by_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
