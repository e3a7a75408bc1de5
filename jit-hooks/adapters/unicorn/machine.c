/* What differs between Unicorn's architectures. */
#include "jit-hooks/adapters/unicorn/engine.h"

#include <capstone/capstone.h>

#define WIDTH (UC_MODE_16 | UC_MODE_32 | UC_MODE_64)

static const struct machine machines[] = {
    {UC_ARCH_ARM, UC_MODE_BIG_ENDIAN, 0, IPROF_ISA_ARM, UC_ARM_REG_PC, "arm"},
    {UC_ARCH_ARM64, 0, 0, IPROF_ISA_AARCH64, UC_ARM64_REG_PC, "aarch64"},
    {UC_ARCH_X86, WIDTH, UC_MODE_32, IPROF_ISA_X86, UC_X86_REG_EIP, "x86_64"},
    {UC_ARCH_X86, WIDTH, UC_MODE_64, IPROF_ISA_X86_64, UC_X86_REG_RIP, "x86_64"},
    {UC_ARCH_RISCV, WIDTH, UC_MODE_RISCV32, ISA_OTHER, UC_RISCV_REG_PC, "riscv32"},
    {UC_ARCH_RISCV, WIDTH, UC_MODE_RISCV64, ISA_OTHER, UC_RISCV_REG_PC, "riscv64"},
};

const struct machine *machine_of(uc_engine *uc)
{
    int arch = 0, mode = 0;

    uc_ctl_get_arch(uc, &arch);
    uc_ctl_get_mode(uc, &mode);
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machines[i].arch == (uc_arch)arch && ((uc_mode)mode & machines[i].mask) == machines[i].mode)
            return &machines[i];
    return NULL;
}

bool machine_is_pc(const struct machine *machine, int name)
{
    return name == machine->pc_register ||
           (machine->arch == UC_ARCH_X86 && (name == UC_X86_REG_EIP || name == UC_X86_REG_IP));
}

/* A 32-bit register fills the low half. Unicorn runs only on little-endian hosts. */
uint64_t machine_pc(const struct engine *engine)
{
    uint64_t pc = 0;

    uc_reg_read(engine->uc, engine->machine->pc_register, &pc);
    return pc;
}

void machine_set_pc(const struct engine *engine, uint64_t address)
{
    address |= machine_isa(engine) == IPROF_ISA_THUMB;
    unicorn.reg_write(engine->uc, engine->machine->pc_register, &address);
}

iprof_isa machine_isa(const struct engine *engine)
{
    size_t mode = 0;

    if (engine->machine->isa == IPROF_ISA_ARM)
        uc_query(engine->uc, UC_QUERY_MODE, &mode);
    return mode & UC_MODE_THUMB ? IPROF_ISA_THUMB : engine->machine->isa;
}

static uint32_t x86_size(struct engine *engine, iprof_isa isa, const uint8_t *bytes, uint32_t room)
{
    cs_mode mode = isa == IPROF_ISA_X86 ? CS_MODE_32 : CS_MODE_64;
    cs_insn decoded = {0};
    uint64_t address = 0;
    size_t left = room;

    if (!engine->capstone && cs_open(CS_ARCH_X86, mode, &engine->capstone) != CS_ERR_OK)
        return 0;
    return cs_disasm_iter(engine->capstone, &bytes, &left, &address, &decoded) ? decoded.size : 0;
}

uint32_t machine_instruction_size(struct engine *engine, iprof_isa isa, const uint8_t *bytes, uint32_t room)
{
    uint32_t size = 4;

    if (engine->machine->arch == UC_ARCH_X86)
        size = x86_size(engine, isa, bytes, room);
    else if (engine->machine->arch == UC_ARCH_RISCV)
        size = bytes[0] % 4 == 3 ? 4 : 2;
    else if (isa == IPROF_ISA_THUMB && room >= 2)
        size = decode_thumb_size(bytes);
    return size <= room ? size : 0;
}
