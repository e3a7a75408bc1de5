/* Cuts each of QEMU's translation blocks into iprof's blocks, and puts a callback before each. */
#include "jit-hooks/adapters/qemu/translation.h"

enum {
    X86_PAGE = 4096
};

/*
 * QEMU 7.2 puts off an x86 instruction that crosses a page until the next block, yet still lists its first
 * bytes in this one. In a block of its own it is never counted, because QEMU drops its callback.
 */
static bool may_be_deferred(const struct translation *code, uint32_t index)
{
    return index == code->count - 1 && (plugin.isa == IPROF_ISA_X86 || plugin.isa == IPROF_ISA_X86_64) &&
           X86_PAGE - code->instructions[index].address % X86_PAGE < LONGEST_INSTRUCTION;
}

/* A block ends with its function, or at an instruction after which the rest might not run. */
static uint32_t end_of_block(const struct translation *code, uint32_t first, const struct guest_piece *piece,
                             uint64_t function_end, enum hazard tolerated)
{
    uint32_t end = first + 1;

    while (end < code->count && code->instructions[end].address - piece->bias < function_end &&
           decode_control(piece->isa, &code->instructions[end - 1]).hazard <= tolerated &&
           !may_be_deferred(code, end))
        end++;
    return end;
}

/*
 * Most blocks need only be counted. The rest must also record that they ran last, so that a call or system
 * call can be charged to them. `goes_on` means that the same translation continues in the same function.
 */
static bool needs_record(const struct block *block, bool goes_on)
{
    if (block->role == ROLE_STUB)
        return false;
    if (faults_located())
        return true;
    if (block->role == ROLE_ENTRY || block->role == ROLE_UNNAMED || block->handles_signals)
        return true;
    return !goes_on && !block->stays;
}

static void attach(struct qemu_insn *insn, struct block *block, bool goes_on, bool writable, bool may_inline)
{
    if (block->role != ROLE_INNER && syscalls_is_handler(block->address))
        block->handles_signals = true;
    if (writable)
        generated_note_block(block);

    bool is_plain = !writable && !plugin.stacks, only_counts = is_plain && !needs_record(block, goes_on);
    bool only_records = is_plain && block->role == ROLE_INNER && !block->handles_signals && !faults_located();

    if (may_inline &&
        (only_counts ? inline_add_count(insn, block) : only_records && inline_add_record(insn, block)))
        return;
    qemu_plugin_register_vcpu_insn_exec_cb(
        insn, only_counts ? vcpu_count_only : vcpu_callback_for(block, writable), QEMU_NO_REGISTERS,
        only_counts ? (void *)(uintptr_t)block->id : block);
}

static void instrument(struct translation *code, const struct code_origin *place)
{
    struct guest_piece piece = {
        .image = place->image, .bias = place->bias, .isa = translation_settle_isa(code, place)};
    enum hazard tolerated = faults_expected() ? HAZARD_NONE : HAZARD_MEMORY;
    bool may_inline = !inline_may_start_thread(code->instructions[0].address);

    for (uint32_t first = 0; first < code->count; first += piece.count) {
        struct image_range range = image_find(piece.image, code->instructions[first].address - piece.bias);

        piece.function = range.function;
        piece.function->isa = (uint8_t)piece.isa;
        piece.instructions = &code->instructions[first];
        piece.count = end_of_block(code, first, &piece, range.end, tolerated) - first;

        struct block *block = guest_block(&plugin.guest, &piece);
        struct qemu_insn *insn = qemu_plugin_tb_get_insn(code->tb, first);
        bool goes_on = first + piece.count < code->count &&
                       piece.instructions[piece.count].address - piece.bias < range.end;

        if (block)
            attach(insn, block, goes_on, place->writable, may_inline);
        else
            qemu_plugin_register_vcpu_insn_exec_cb(insn, vcpu_count_nothing, QEMU_NO_REGISTERS, NULL);
    }
}

static void check_registers(unsigned vcpu, void *data)
{
    static bool checked;

    (void)vcpu, (void)data;
    if (checked)
        return;
    checked = true;
    machine_check_registers();
    if (plugin.stacks && !machine_has_registers)
        iprof_mark_inexact("The guest's stack pointer cannot be read in this QEMU, so each call stack has "
                           "only its last function.");
}

/* Only now has QEMU loaded the guest and set its signal handlers. No second thread exists yet. */
static void note_program_start(struct qemu_insn *insn)
{
    machine_guest_base = (uintptr_t)qemu_plugin_insn_haddr(insn) - (uintptr_t)qemu_plugin_insn_vaddr(insn);
    qemu_plugin_register_vcpu_insn_exec_cb(insn, check_registers, QEMU_NO_REGISTERS, NULL);
    faults_watch();
}

/*
 * Reveals the function that a call through a pointer or a PLT stub leads to. A call with a condition may not
 * have been made, and control is then still in the function of `last`.
 */
static void note_callee(const struct code_origin *place, uint64_t address, const struct block *last)
{
    uint64_t file_address = address - place->bias;

    if (last->branch != BRANCH_INDIRECT || address == last->address + last->size)
        return;
    if (image_find(place->image, file_address).function != last->function && (last->links || last->target))
        image_note_entry(place->image, file_address);
    else if (last->links && !last->target)
        image_note_call(place->image, file_address);
}

static void place_and_instrument(struct translation *code)
{
    static bool met;
    const struct guest_instruction *first = code->instructions, *last = first + code->count - 1;

    if (!plugin.system && !met)
        note_program_start(qemu_plugin_tb_get_insn(code->tb, 0));

    struct code_origin place = mappings_find(first->address);

    if (place.writable) {
        faults_note_writable_code(first->address);
        faults_note_writable_code(last->address + last->size - 1);
    }
    if (!plugin.system && (!met || syscalls_is_handler(first->address)))
        image_note_entry(place.image, first->address - place.bias);
    else if (!plugin.system)
        note_callee(&place, first->address, vcpu_last_block());
    met = true;
    instrument(code, &place);
}

void translate(struct qemu_tb *tb)
{
    struct translation *code = translation_read(tb);

    if (!code) {
        guest_out_of_memory();
        return;
    }
    pthread_mutex_lock(&plugin.code_lock);
    if (code->count)
        place_and_instrument(code);
    pthread_mutex_unlock(&plugin.code_lock);
    free(code);
}
