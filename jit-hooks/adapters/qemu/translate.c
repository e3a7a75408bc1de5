/* Cuts each of QEMU's translation blocks into iprof's blocks, and puts a callback before each. */
#include "jit-hooks/adapters/qemu/plugin.h"

enum {
    LONGEST_INSTRUCTION = 16,
    X86_PAGE = 4096
};

struct translation {
    struct qemu_tb *tb;
    uint32_t count;
    struct guest_instruction instructions[]; /* And after them their bytes. */
};

static void copy_bytes(const struct qemu_insn *insn, uint8_t *to, size_t size)
{
    uintptr_t result = qemu_plugin_insn_data(insn, to, size);

    if (qemu_plugin_version < 3 && size)
        memcpy(to, (const void *)result, size);
}

/*
 * QEMU 7.2 looks at the last two bytes of a page to see whether a Thumb instruction crosses it, and
 * lists them with the instruction before.
 */
static size_t size_of(struct qemu_tb *tb, uint32_t index, uint32_t count)
{
    const struct qemu_insn *insn = qemu_plugin_tb_get_insn(tb, index);
    size_t size = qemu_plugin_insn_size(insn);

    if (index + 1 < count)
        size = MIN(size, qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(tb, index + 1)) -
                             qemu_plugin_insn_vaddr(insn));
    return MIN(size, LONGEST_INSTRUCTION);
}

/* The last instruction of a translation may then be either ARM, or a short Thumb one and half of a long one.
 */
static bool may_include_next(const struct guest_instruction *last)
{
    return (last->address + 4) % SMALLEST_PAGE == 0 && last->size == 4 &&
           decode_thumb_size(last->bytes) == 2 && decode_thumb_size(last->bytes + 2) == 4;
}

static struct translation *read_translation(struct qemu_tb *tb)
{
    uint32_t count = (uint32_t)qemu_plugin_tb_n_insns(tb);
    struct translation *code =
        malloc(sizeof *code + count * (sizeof(struct guest_instruction) + LONGEST_INSTRUCTION));

    if (!code)
        return NULL;
    *code = (struct translation){tb, count};

    uint8_t *bytes = (uint8_t *)&code->instructions[count];

    for (uint32_t i = 0; i < count; i++) {
        const struct qemu_insn *insn = qemu_plugin_tb_get_insn(tb, i);
        size_t size = size_of(tb, i, count);

        copy_bytes(insn, bytes, size);
        code->instructions[i] =
            (struct guest_instruction){qemu_plugin_insn_vaddr(insn), bytes, (uint32_t)size};
        bytes += size;
    }
    return code;
}

/* Decides when the last word is a branch in both ARM and Thumb. QEMU's disassembler knows the CPU's state. */
static bool disassembles_as_thumb(const struct translation *code)
{
    char *text = qemu_plugin_insn_disas(qemu_plugin_tb_get_insn(code->tb, code->count - 1));
    uint8_t top = code->instructions[code->count - 1].bytes[3];
    bool says_blx = text && strncmp(text, "blx #", 5) == 0;
    bool thumb =
        text &&
        (top >= 0xf0 ? !says_blx /* In ARM, that is the only branch with no condition field. */
                     : says_blx || strstr(text, ".w ") || (strncmp(text, "bl ", 3) == 0 && top != 0xeb));

    free(text);
    return thumb;
}

/*
 * No version of the plugin interface says whether code is Thumb. The instructions' sizes nearly always tell,
 * and otherwise the block's last instruction does, or else the code that ran before it.
 */
static bool is_thumb(const struct translation *code, const struct guest_function *function)
{
    const struct guest_instruction *last = &code->instructions[code->count - 1];
    bool unconditional = true;

    for (const struct guest_instruction *at = code->instructions; at <= last; at++) {
        if (at->size == 2 || at->address % 4)
            return true;
        if (at == last && may_include_next(last))
            return (function->compilation ? function->isa : vcpu_last_block()->isa) == IPROF_ISA_THUMB;
        if (at->size != 4 || decode_thumb_size(at->bytes) != 4)
            return false;
        unconditional &= at->bytes[3] >> 4 == 0xe;
    }

    bool arm = decode_control(IPROF_ISA_ARM, last).branch,
         thumb = decode_control(IPROF_ISA_THUMB, last).branch;

    if (arm && thumb)
        return disassembles_as_thumb(code);
    return arm || thumb ? thumb : !unconditional;
}

/* The image decides in system mode, because a 64-bit system emulator also runs 32-bit code. */
static iprof_isa settle_isa(struct translation *code, const struct code_origin *place)
{
    struct image *image = place->image;
    struct guest_instruction *last = &code->instructions[code->count - 1];
    iprof_isa isa = plugin.system && image->machine ? decode_isa_of(image->machine) : plugin.isa;

    if (isa != IPROF_ISA_ARM || !is_thumb(code, image_find(image, last->address - place->bias).function))
        return isa;
    last->size = MIN(last->size, decode_thumb_size(last->bytes));
    return IPROF_ISA_THUMB;
}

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
    struct guest_piece piece = {.image = place->image, .bias = place->bias, .isa = settle_isa(code, place)};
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
    struct translation *code = read_translation(tb);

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
