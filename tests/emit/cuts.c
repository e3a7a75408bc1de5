/* iprof_block_add_code() keeps all of a VM's bytes, at their addresses, and none of ours. */
#include "tests/emit/checks.h"

#include <iprof/code.h>

#define ADDRESS 0x7F0000001000

static struct {
    uint8_t bytes[4096];
    bool is_the_vms[4096], was_kept[4096];
    size_t size;
} code;

/* The linker sends the pieces here. */
void __wrap_registry_add_code(iprof_block_id block, uint32_t isa, uint64_t address, const void *bytes,
                              size_t size)
{
    assert_int_equal(block, subjects[0].id);
    assert_int_not_equal(isa, IPROF_ISA_HOST);
    assert_in_range(size, 1, code.size - (address - ADDRESS));
    assert_memory_equal(bytes, code.bytes + (address - ADDRESS), size);
    for (size_t at = address - ADDRESS; size--; at++) {
        assert_false(code.was_kept[at]);
        code.was_kept[at] = true;
    }
}

static void put_own(const void *bytes, size_t size)
{
    memmove(code.bytes + code.size, bytes, size);
    memset(code.is_the_vms + code.size, true, size);
    code.size += size;
}

static void put_random(uint64_t *seed)
{
    for (uint32_t words = random_below(seed, 3); words--;)
        put_own(&(uint32_t){random_below(seed, UINT32_MAX)}, 4);
}

static void put_sequence(const struct subject *subject, const iprof_emit_options *options)
{
    code.size += emitted(subject->emit(code.bytes + code.size, IPROF_EMIT_MAX_BYTES, subject->id, options));
}

/* From a copy, as a JIT that moves its code would. The copy's size lets a sanitizer see any overrun. */
static void hand_over_and_check(iprof_isa isa)
{
    uint8_t *copy = malloc(code.size);

    assert_non_null(copy);
    iprof_block_add_code(subjects[0].id, isa, ADDRESS, memcpy(copy, code.bytes, code.size), code.size);
    free(copy);
    assert_memory_equal(code.was_kept, code.is_the_vms, code.size);
    memset(&code, 0, sizeof code);
}

static void a_vms_own_increments_stay(void **state)
{
    iprof_emit_options x86 = {sizeof x86, IPROF_ISA_X86_64, IPROF_PINNED, .base_register = 3};
    iprof_emit_options arm = {sizeof arm, IPROF_ISA_AARCH64, IPROF_PINNED, 20, .no_signal_handlers = true};
    uint32_t id = subjects[0].id;

    (void)state;
    put_sequence(&subjects[0], &x86);
    put_own((uint8_t[]){0x48, 0x83, 0x83, (uint8_t)(8 * id), (uint8_t)(id >> 5), 0, 0, 1},
            8); /* add [rbx + ...], 1 */
    hand_over_and_check(IPROF_ISA_X86_64);

    put_sequence(&subjects[0], &arm);
    put_own((uint32_t[]){0xF94002B0 | id << 10, 0x91000610, 0xF90002B0 | id << 10},
            12); /* The same, from x21. */
    hand_over_and_check(IPROF_ISA_AARCH64);

    arm.addressing = IPROF_INDIRECT;
    put_sequence(&subjects[0], &arm);
    put_own((uint32_t[]){0xF9400691, 0xF9400230 | id << 10, 0x91000610, 0xF9000230 | id << 10},
            16); /* Through the next word. */
    hand_over_and_check(IPROF_ISA_AARCH64);
}

static void check_form(const iprof_emit_options *options, uint64_t *seed)
{
    for (size_t i = 0; i < SUBJECTS; i++) {
        put_random(seed);
        put_sequence(&subjects[i], options);
        if (i == 2)
            code.size +=
                emitted(iprof_emit_thread_check(code.bytes + code.size, IPROF_EMIT_MAX_BYTES, options));
    }
    if (layout.clock) {
        code.size += emitted(iprof_emit_method_enter(code.bytes + code.size, IPROF_EMIT_MAX_BYTES,
                                                     iprof_method_register("cut"), -24, options));
        code.size +=
            emitted(iprof_emit_method_leave(code.bytes + code.size, IPROF_EMIT_MAX_BYTES, 1 << 20, options));
    }
    put_random(seed);
    hand_over_and_check(IPROF_ISA_HOST);
}

static void every_form_is_cut(void **state)
{
    (void)state;
    for_each_form(check_form);
}

static void part_of_a_sequence_stays(void **state)
{
    iprof_emit_options options = {sizeof options, .addressing = IPROF_PINNED, .base_register = 3};
    uint8_t whole[IPROF_EMIT_MAX_BYTES];
    size_t size = emitted(iprof_emit_block_enter(whole, sizeof whole, subjects[3].id, &options));

    (void)state;
    for (size_t part = 1; part < size; part++) {
        put_own(whole, part);
        hand_over_and_check(IPROF_ISA_HOST);
    }
}

static void code_of_another_instruction_set_stays_whole(void **state)
{
    (void)state;
    put_sequence(&subjects[0], NULL);
    memset(code.is_the_vms, true, code.size);
    hand_over_and_check(IPROF_ISA_THUMB);
}

int check_cuts(void)
{
    const struct CMUnitTest cuts[] = {
        cmocka_unit_test(a_vms_own_increments_stay),
        cmocka_unit_test(every_form_is_cut),
        cmocka_unit_test(part_of_a_sequence_stays),
        cmocka_unit_test(code_of_another_instruction_set_stays_whole),
    };

    return cmocka_run_group_tests(cuts, NULL, NULL);
}
