/* Every way to leave a block early. A register that the code increments shows how far Unicorn really got. */
#include "tests/support/test.h"

#include <iprof/control.h>
#include <iprof/unicorn.h>
#include <string.h>

enum {
    CODE = 0x1000,
    RAM = 0x4000,
    DEVICE = 0x6000,
    UNMAPPED = 0x8000,
    PAGE = 0x1000,
    LENGTH = 24
};

enum op {
    INCREMENT,
    LOAD, /* These two go through the register `plain`, */
    STORE,
    ODD_LOAD, /* and these through `odd`. */
    ODD_STORE,
    OPS
};

static const struct cpu {
    uc_arch arch;
    uc_mode mode;
    int pc, counter, plain, odd;
    unsigned size;
    uint32_t ops[OPS];
} cpus[] = {
    {UC_ARCH_ARM,
     UC_MODE_THUMB,
     UC_ARM_REG_PC,
     UC_ARM_REG_R0,
     UC_ARM_REG_R1,
     UC_ARM_REG_R2,
     2,
     {0x3001, 0x680b, 0x600b, 0x6813, 0x6013}},
    {UC_ARCH_X86,
     UC_MODE_64,
     UC_X86_REG_RIP,
     UC_X86_REG_RAX,
     UC_X86_REG_RCX,
     UC_X86_REG_RDI,
     2,
     {0xc0ff, 0x198b, 0x1989, 0x1f8b, 0x1f89}},
    {UC_ARCH_X86,
     UC_MODE_32,
     UC_X86_REG_EIP,
     UC_X86_REG_EAX,
     UC_X86_REG_ECX,
     UC_X86_REG_EDI,
     2,
     {0xc0ff, 0x198b, 0x1989, 0x1f8b, 0x1f89}},
    {UC_ARCH_ARM,
     UC_MODE_ARM,
     UC_ARM_REG_PC,
     UC_ARM_REG_R0,
     UC_ARM_REG_R1,
     UC_ARM_REG_R2,
     4,
     {0xe2800001, 0xe5913000, 0xe5813000, 0xe5923000, 0xe5823000}},
    {UC_ARCH_ARM64,
     UC_MODE_ARM,
     UC_ARM64_REG_PC,
     UC_ARM64_REG_X0,
     UC_ARM64_REG_X1,
     UC_ARM64_REG_X2,
     4,
     {0x91000400, 0xb9400023, 0xb9000023, 0xb9400043, 0xb9000043}},
    {UC_ARCH_RISCV,
     UC_MODE_RISCV64,
     UC_RISCV_REG_PC,
     UC_RISCV_REG_A0,
     UC_RISCV_REG_A1,
     UC_RISCV_REG_A2,
     4,
     {0x00150513, 0x0005a683, 0x00d5a023, 0x00062683, 0x00d62023}},
};

static const struct cpu *const thumb = &cpus[0], *const x86 = &cpus[1];

static uc_engine *uc;
static const struct cpu *cpu;
static uint64_t end;

static uint64_t read_device(uc_engine *engine, uint64_t offset, unsigned size, void *data)
{
    (void)offset, (void)size, (void)data;
    uc_emu_stop(engine);
    return 0;
}

static void write_device(uc_engine *engine, uint64_t offset, unsigned size, uint64_t value, void *data)
{
    (void)value;
    read_device(engine, offset, size, data);
}

static void stop(uc_engine *engine, uint64_t address, uint32_t size, void *data)
{
    (void)address, (void)size, (void)data;
    uc_emu_stop(engine);
}

static void set(int name, uint64_t value)
{
    assert_int_equal(uc_reg_write(uc, name, &value), UC_ERR_OK);
}

static uint64_t get(int name)
{
    uint64_t value = 0;

    uc_reg_read(uc, name, &value);
    return value;
}

static void skip_instruction(uc_engine *engine, uint64_t address, uint32_t size, void *data)
{
    (void)engine, (void)data;
    set(cpu->pc, (address + size) | (cpu == thumb));
}

static void hook(int type, void *call, uint64_t first, uint64_t last)
{
    uc_hook handle;

    assert_int_equal(uc_hook_add(uc, &handle, type, call, NULL, first, last), UC_ERR_OK);
}

static void boot(const struct cpu *which, const void *code, size_t size, uint64_t odd)
{
    cpu = which;
    end = CODE + size;
    assert_int_equal(uc_open(cpu->arch, cpu->mode, &uc), UC_ERR_OK);
    assert_int_equal(iprof_unicorn_attach(uc, NULL), IPROF_OK);
    uc_mem_map(uc, CODE, PAGE, UC_PROT_ALL);
    uc_mem_map(uc, RAM, PAGE, UC_PROT_READ | UC_PROT_WRITE);
    uc_mmio_map(uc, DEVICE, PAGE, read_device, NULL, write_device, NULL);
    uc_mem_write(uc, CODE, code, size);
    set(cpu->plain, RAM);
    set(cpu->odd, odd);
}

static uc_err run(uint64_t from, size_t count)
{
    return uc_emu_start(uc, from | (cpu == thumb), end, 0, count);
}

static uint64_t counted_since_last_time(void)
{
    static uint64_t earlier;
    iprof_snapshot *snapshot;

    assert_int_equal(iprof_snapshot_take(&snapshot), IPROF_OK);

    iprof_counts counts = iprof_snapshot_total(snapshot);
    uint64_t more = counts.instructions - earlier;

    iprof_snapshot_free(snapshot);
    earlier = counts.instructions;
    assert_false(counts.estimate);
    return more;
}

static void expect(uint64_t instructions, uint64_t increments)
{
    uint64_t counted = counted_since_last_time();

    assert_int_equal(get(cpu->counter), increments);
    assert_int_equal(counted, instructions);
    uc_close(uc);
}

/* Boots random code with `op` at `at`, and returns the number of increments before that. */
static unsigned boot_random(const struct cpu *which, uint64_t *seed, enum op op, unsigned at, uint64_t odd)
{
    uint8_t code[LENGTH * 4];
    unsigned increments = 0;

    for (unsigned i = 0; i < LENGTH; i++) {
        enum op chosen = i == at ? op : (enum op)random_below(seed, ODD_LOAD);

        memcpy(code + i * which->size, &which->ops[chosen], which->size);
        increments += i < at && chosen == INCREMENT;
    }
    boot(which, code, LENGTH * which->size, odd);
    return increments;
}

#define each_trial(which, at, seed)                                                                \
    for (const struct cpu *(which) = cpus; (which) < cpus + sizeof cpus / sizeof *cpus; (which)++) \
        for (unsigned(at) = 0; (at) < LENGTH; (at) += 1 + random_below(&(seed), 8))

static void faults_and_devices_end_a_block_at_their_instruction(void **state)
{
    uint64_t seed = 1;

    (void)state;
    each_trial(which, at, seed)
    {
        for (unsigned kind = 0; kind < 4; kind++) {
            unsigned increments =
                boot_random(which, &seed, kind % 2 ? ODD_LOAD : ODD_STORE, at, kind < 2 ? UNMAPPED : DEVICE);

            assert_int_equal(run(CODE, 0) != UC_ERR_OK, kind < 2);
            expect(at + 1, increments);
        }
    }
}

static void counts_and_breakpoints_end_a_block_before_theirs(void **state)
{
    uint64_t seed = 2;

    (void)state;
    each_trial(which, at, seed)
    {
        for (unsigned hooks = !at; hooks < 3; hooks++) {
            unsigned increments = boot_random(which, &seed, INCREMENT, at, 0);

            for (unsigned i = 0; i < hooks; i++)
                hook(UC_HOOK_CODE, stop, CODE + at * cpu->size, CODE + at * cpu->size);
            run(CODE, hooks ? 0 : at);
            expect(at, increments);
        }
    }
}

static void a_hook_may_set_the_pc_or_stop_a_block_from_starting(void **state)
{
    (void)state;
    for (const struct cpu *which = thumb; which <= x86; which++) {
        uint16_t increment = (uint16_t)which->ops[INCREMENT],
                 code[] = {increment, increment, increment, increment};

        boot(which, code, sizeof code, 0);
        hook(UC_HOOK_CODE, skip_instruction, CODE + 2, CODE + 2);
        run(CODE, 0);
        expect(3, 3);

        boot(which, code, sizeof code, 0);
        hook(UC_HOOK_BLOCK, stop, 1, 0);
        run(CODE, 0);
        expect(0, 0);
    }
}

static void skip_by_batch(uc_engine *engine, uint64_t address, uint32_t size, void *data)
{
    uint64_t next = (address + size) | (cpu == thumb), same = get(cpu->plain);

    (void)data;
    uc_reg_write_batch(engine, (int[]){cpu->plain, cpu->pc}, (void *[]){&same, &next}, 2);
}

static void set_another_register(uc_engine *engine, uint64_t address, uint32_t size, void *data)
{
    (void)engine, (void)address, (void)size, (void)data;
    set(cpu->odd, 0);
}

/* As when an emulator stubs a library call. */
static void setting_the_pc_leaves_out_the_rest_of_a_block(void **state)
{
    uint64_t seed = 3;

    (void)state;
    each_trial(which, at, seed)
    {
        for (unsigned kind = 0; kind < 3; kind++) {
            uint8_t code[LENGTH * 4];
            void *const hooks[] = {skip_instruction, skip_by_batch, set_another_register};

            for (unsigned i = 0; i < LENGTH; i++)
                memcpy(code + i * which->size, &which->ops[INCREMENT], which->size);
            boot(which, code, LENGTH * which->size, 0);
            hook(UC_HOOK_CODE, hooks[kind], CODE + at * cpu->size, CODE + at * cpu->size);
            run(CODE, 0);
            expect(LENGTH - (kind < 2), LENGTH - (kind < 2));
        }
    }
}

#ifdef uc_ctl_context_mode
static void finding_a_stop_leaves_the_hosts_context_mode_alone(void **state)
{
    const uint16_t code[] = {0xc0ff, 0xc0ff, 0xc0ff};
    uc_context *saved;

    (void)state;
    boot(x86, code, sizeof code, 0);
    uc_ctl_context_mode(uc, UC_CTL_CONTEXT_MEMORY);
    uc_context_alloc(uc, &saved);
    uc_context_save(uc, saved);
    hook(UC_HOOK_CODE, skip_instruction, CODE + 2, CODE + 2);
    run(CODE, 0);
    uc_context_restore(uc, saved); /* Of memory, and so not of the counter. */
    uc_context_free(saved);
    expect(2, 2);
}
#endif

static bool map_it(uc_engine *engine, uc_mem_type type, uint64_t address, int size, int64_t value, void *data)
{
    (void)type, (void)size, (void)value, (void)data;
    return uc_mem_map(engine, address, PAGE, UC_PROT_ALL) == UC_ERR_OK;
}

static void a_fault_that_the_host_mends_ends_nothing(void **state)
{
    const uint16_t code[] = {0x3001, 0x6813, 0x3001};

    (void)state;
    boot(thumb, code, sizeof code, UNMAPPED);
    hook(UC_HOOK_MEM_UNMAPPED, map_it, 1, 0);
    assert_int_equal(run(CODE, 0), UC_ERR_OK);
    expect(3, 2);
}

static void it_blocks_count_whole_and_put_off_stops(void **state)
{
    /* cmp r0, r0; itte eq; (odd store); add; (skipped add); add; load; add; b next; add */
    const uint16_t code[] = {0x4280, 0xbf06, 0x6013, 0x3001, 0x3001, 0x3001, 0x680b, 0x3001, 0xe7ff, 0x3001};
    const uint16_t no_load[] = {0x4280, 0xbf06, 0x6013, 0x3001, 0x3001,
                                0x3001, 0xe7ff, 0x3001, 0xe7ff, 0x3001};

    (void)state;
    boot(thumb, code, sizeof code, RAM);
    run(CODE, 0);
    expect(10, 4);

    boot(thumb, code, sizeof code, RAM);
    run(CODE, 3);
    expect(5, 1);

    for (uint64_t odd = DEVICE; odd <= UNMAPPED; odd += UNMAPPED - DEVICE) {
        boot(thumb, code, sizeof code, odd);
        run(CODE, 0);
        expect(7, 2);

        boot(thumb, no_load, sizeof no_load, odd);
        run(CODE, 0);
        expect(7, 2);
    }

    boot(thumb, (uint16_t[]){0x4280, 0xbf04, 0x6813, 0x3001, 0x3001}, 10, UNMAPPED); /* A bad load is not. */
    run(CODE, 0);
    expect(3, 0);
}

static void a_stop_that_is_put_off_keeps_the_next_block_from_counting(void **state)
{
    /* again: add; cmp r0, #5; it eq; (odd store); b again. By the fifth time the block is chained to itself.
     */
    const uint16_t loop[] = {0x3001, 0x2805, 0xbf08, 0x6013, 0xe7fa};

    (void)state;
    for (uint64_t odd = DEVICE; odd <= UNMAPPED; odd += UNMAPPED - DEVICE) {
        boot(thumb, loop, sizeof loop, odd);
        run(CODE, 0);
        expect(25, 5);
    }
}

static void skip_division(uc_engine *engine, uint32_t number, void *data)
{
    (void)number;
    skip_instruction(engine, get(cpu->pc), 2, data);
}

static void exceptions_end_a_block_whether_or_not_they_are_handled(void **state)
{
    const uint16_t code[] = {0xc0ff, 0xf7f7, 0xc0ff, 0xc0ff}; /* inc; div %edi; inc; inc */

    (void)state;
    boot(x86, code, sizeof code, 0);
    assert_int_equal(run(CODE, 0), UC_ERR_EXCEPTION);
    expect(2, 1);

    boot(x86, code, sizeof code, 0);
    hook(UC_HOOK_INTR, skip_division, 1, 0);
    assert_int_equal(run(CODE, 0), UC_ERR_OK);
    expect(4, 3);
}

static void a_timeout_falls_between_blocks(void **state)
{
    const uint16_t loop[] = {0x680b, 0x3001, 0x600b, 0x680b, 0xe7fa};

    (void)state;
    boot(thumb, loop, sizeof loop, 0);
    for (int i = 0; i < 10; i++)
        assert_int_equal(uc_emu_start(uc, (i ? get(cpu->pc) : CODE) | 1, 0, 2000, 0), UC_ERR_OK);
    expect(5 * get(cpu->counter), get(cpu->counter));
}

static void new_code_at_an_old_address_is_read_again(void **state)
{
    const uint16_t before[] = {0x3001, 0x3001, 0xe7ff, 0x3001}, wide_add[] = {0xf100, 0x0001};
    const uint16_t patches_itself[] = {0xc0ff, 0x1f89, 0xc0ff, 0xc0ff};

    (void)state;
    boot(thumb, before, sizeof before, 0);
    run(CODE, 0);
    uc_mem_write(uc, CODE, wide_add, sizeof wide_add);
    uc_ctl_remove_cache(uc, (uint64_t)CODE, end);
    run(CODE, 0);
    expect(4 + 3, 3 + 2);

    boot(x86, patches_itself, sizeof patches_itself, CODE + 4);
    set(UC_X86_REG_RBX, 0xc0ff9090); /* nop; nop; inc */
    run(CODE, 0);
    expect(5, 2);
}

/* Unicorn calls no hook for these translations. */
static void new_code_is_read_again_after_a_lone_block_or_a_request(void **state)
{
    const uint16_t wide[] = {0x8348, 0x01c0, 0x00eb}, narrow[] = {0xc0ff, 0xc0ff, 0x00eb}; /* Then a jump. */
    uc_tb translated;

    (void)state;
    for (size_t size = 4; size <= 6; size += 2) {
        boot(x86, wide, size, 0);
        run(CODE, 0);
        uc_mem_write(uc, CODE, narrow, size);
        uc_ctl_remove_cache(uc, (uint64_t)CODE, end);
        if (size == 6)
            uc_ctl_request_cache(uc, (uint64_t)CODE, &translated);
        for (int i = 0; i < 10; i++)
            run(CODE, 0);
        expect(size == 6 ? 2 + 30 : 1 + 20, 21);
    }
}

static void attaching_checks_its_arguments(void **state)
{
    (void)state;
    assert_int_equal(uc_open(UC_ARCH_ARM, UC_MODE_ARM, &uc), UC_ERR_OK);
    assert_int_equal(iprof_unicorn_add_elf(uc, "/proc/self/exe", 0), IPROF_INVALID);
    assert_int_equal(iprof_unicorn_attach(uc, "missing.elf"), IPROF_INVALID);
    assert_int_equal(iprof_unicorn_attach(uc, "/dev/null"), IPROF_INVALID);
    assert_int_equal(iprof_unicorn_attach(uc, NULL), IPROF_OK);
    assert_int_equal(iprof_unicorn_attach(uc, NULL), IPROF_INVALID);
    assert_int_equal(iprof_unicorn_add_elf(uc, "/proc/self/exe", 0), IPROF_OK);
    uc_close(uc);
    assert_int_equal(uc_open(UC_ARCH_M68K, UC_MODE_BIG_ENDIAN, &uc), UC_ERR_OK);
    assert_int_equal(iprof_unicorn_attach(uc, NULL), IPROF_UNSUPPORTED);
    uc_close(uc);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_and_devices_end_a_block_at_their_instruction),
        cmocka_unit_test(counts_and_breakpoints_end_a_block_before_theirs),
        cmocka_unit_test(a_hook_may_set_the_pc_or_stop_a_block_from_starting),
        cmocka_unit_test(setting_the_pc_leaves_out_the_rest_of_a_block),
#ifdef uc_ctl_context_mode
        cmocka_unit_test(finding_a_stop_leaves_the_hosts_context_mode_alone),
#endif
        cmocka_unit_test(a_fault_that_the_host_mends_ends_nothing),
        cmocka_unit_test(it_blocks_count_whole_and_put_off_stops),
        cmocka_unit_test(a_stop_that_is_put_off_keeps_the_next_block_from_counting),
        cmocka_unit_test(exceptions_end_a_block_whether_or_not_they_are_handled),
        cmocka_unit_test(a_timeout_falls_between_blocks),
        cmocka_unit_test(new_code_at_an_old_address_is_read_again),
        cmocka_unit_test(new_code_is_read_again_after_a_lone_block_or_a_request),
        cmocka_unit_test(attaching_checks_its_arguments),
    };

    iprof_configure("IPROF", "1");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
