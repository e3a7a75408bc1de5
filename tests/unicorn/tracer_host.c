/*
 * tracer_host FLASH.bin ELF whole|steps|exit
 *
 * Runs the example firmware under a code hook, and prints the instructions that the hook saw and those that
 * it missed: Unicorn skips the hook for an instruction whose IT condition fails.
 */
#include <inttypes.h>
#include <iprof/unicorn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint8_t flash[0x10000];
static uint64_t seen, missed;
static bool exits, finished;

static unsigned size_at(uint64_t address)
{
    return flash[address + 1] >= 0xe8 ? 4 : 2;
}

/* Counts a whole IT block as missed, and takes back each instruction of it that is seen. */
static void trace(uc_engine *uc, uint64_t address, uint32_t size, void *data)
{
    static uint64_t it_start, it_end;

    (void)uc, (void)data;
    seen++;
    if (address > it_start && address < it_end)
        missed--;
    else
        it_end = 0;
    if (flash[address + 1] == 0xbf && flash[address] % 16) {
        it_start = address;
        it_end = address + size;
        for (unsigned mask = flash[address]; mask % 16; mask *= 2, missed++)
            it_end += size_at(it_end);
    }
}

static void write_device(uc_engine *uc, uint64_t offset, unsigned size, uint64_t value, void *data)
{
    (void)size, (void)value, (void)data;
    if (offset != 0xd0c)
        return;
    printf("%" PRIu64 " %" PRIu64 "\n", seen, missed);
    if (exits)
        exit(0);
    finished = true;
    uc_emu_stop(uc);
}

int main(int argc, char **argv)
{
    FILE *file = argc == 4 ? fopen(argv[1], "rb") : NULL;
    uint32_t vectors[2];
    uc_engine *uc;
    uc_hook hook;

    if (!file || !fread(flash, 1, sizeof flash, file) || fclose(file) ||
        uc_open(UC_ARCH_ARM, UC_MODE_THUMB | UC_MODE_MCLASS, &uc) || iprof_unicorn_attach(uc, argv[2]))
        return 1;
    exits = strcmp(argv[3], "exit") == 0;
    memcpy(vectors, flash, sizeof vectors);
    uc_mem_map_ptr(uc, 0, sizeof flash, UC_PROT_READ | UC_PROT_EXEC, flash);
    uc_mem_map(uc, 0x20000000, 0x10000, UC_PROT_ALL);
    uc_mmio_map(uc, 0x40004000, 0x1000, NULL, NULL, write_device, NULL);
    uc_mmio_map(uc, 0xe000e000, 0x1000, NULL, NULL, write_device, NULL);
    uc_hook_add(uc, &hook, UC_HOOK_CODE, trace, NULL, 1, 0);
    uc_reg_write(uc, UC_ARM_REG_SP, &vectors[0]);
    for (uint32_t pc = vectors[1]; !finished; uc_reg_read(uc, UC_ARM_REG_PC, &pc))
        if (uc_emu_start(uc, pc | 1, sizeof flash, 0, strcmp(argv[3], "steps") == 0 ? 101 : 0))
            return 1;
    return uc_close(uc) != UC_ERR_OK;
}
