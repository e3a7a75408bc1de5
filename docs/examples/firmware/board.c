/* A Cortex-M board on Unicorn, with flash, RAM, a UART and a reset register:  board FIRMWARE.elf */
#include <elf.h>
#include <err.h>
#include <iprof/unicorn.h>
#include <stdio.h>
#include <string.h>

#define FLASH_SIZE 0x40000
#define RAM 0x20000000
#define RAM_SIZE 0x10000
#define UART 0x40004000
#define SYSTEM_CONTROL 0xe000e000
#define PAGE 0x1000

static uint32_t flash[FLASH_SIZE / 4];

static void check(uc_err error)
{
    if (error)
        errx(1, "%s", uc_strerror(error));
}

static bool read_at(FILE *file, long offset, void *bytes, size_t size)
{
    return fseek(file, offset, SEEK_SET) == 0 && fread(bytes, 1, size, file) == size;
}

static void load(const char *path)
{
    FILE *file = fopen(path, "rb");
    Elf32_Ehdr header;
    Elf32_Phdr segment;

    if (!file)
        err(1, "%s", path);
    if (!read_at(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_machine != EM_ARM)
        errx(1, "%s is not an ARM ELF file", path);
    for (long i = 0; i < header.e_phnum; i++) {
        if (!read_at(file, header.e_phoff + i * header.e_phentsize, &segment, sizeof segment))
            errx(1, "%s is cut short", path);
        if (segment.p_type == PT_LOAD && segment.p_filesz &&
            ((uint64_t)segment.p_paddr + segment.p_filesz > FLASH_SIZE ||
             !read_at(file, segment.p_offset, (char *)flash + segment.p_paddr, segment.p_filesz)))
            errx(1, "%s does not fit in flash", path);
    }
    fclose(file);
}

static void write_uart(uc_engine *uc, uint64_t offset, unsigned size, uint64_t value, void *data)
{
    (void)uc, (void)size, (void)data;
    if (offset == 0)
        putchar((int)value);
}

static void write_system_control(uc_engine *uc, uint64_t offset, unsigned size, uint64_t value, void *data)
{
    (void)size, (void)data;
    if (offset == 0xd0c && value & 4) /* A reset request. */
        uc_emu_stop(uc);
}

static void run_board(const char *path)
{
    uc_engine *uc;

    check(uc_open(UC_ARCH_ARM, UC_MODE_THUMB | UC_MODE_MCLASS, &uc));

    iprof_unicorn_attach(uc, path); /* The only line that knows about iprof. */

    check(uc_mem_map_ptr(uc, 0, FLASH_SIZE, UC_PROT_READ | UC_PROT_EXEC, flash));
    check(uc_mem_map(uc, RAM, RAM_SIZE, UC_PROT_READ | UC_PROT_WRITE));
    check(uc_mmio_map(uc, UART, PAGE, NULL, NULL, write_uart, NULL));
    check(uc_mmio_map(uc, SYSTEM_CONTROL, PAGE, NULL, NULL, write_system_control, NULL));
    check(uc_reg_write(uc, UC_ARM_REG_SP, &flash[0]));
    check(uc_emu_start(uc, flash[1], FLASH_SIZE, 0, 0));
    check(uc_close(uc));
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: board FIRMWARE.elf");
    load(argv[1]);
    run_board(argv[1]);
    return 0;
}
