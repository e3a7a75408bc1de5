/* Reads the instructions of one of QEMU's translation blocks, and works out their instruction set. */
#include "jit-hooks/adapters/qemu/translation.h"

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

/* A translation may then end in one ARM instruction, or in a short Thumb one and half of a long one. */
static bool may_include_next(const struct guest_instruction *last)
{
    return (last->address + 4) % SMALLEST_PAGE == 0 && last->size == 4 &&
           decode_thumb_size(last->bytes) == 2 && decode_thumb_size(last->bytes + 2) == 4;
}

struct translation *translation_read(struct qemu_tb *tb)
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

    if (!text)
        return false;

    uint8_t top = code->instructions[code->count - 1].bytes[3];
    bool says_blx = strncmp(text, "blx #", 5) == 0, says_bl = strncmp(text, "bl ", 3) == 0;
    bool is_arm_blx = top >= 0xf0, is_arm_bl = top == 0xeb;
    bool thumb = is_arm_blx ? !says_blx : says_blx || (says_bl && !is_arm_bl) || strstr(text, ".w ");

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
iprof_isa translation_settle_isa(struct translation *code, const struct code_origin *place)
{
    struct image *image = place->image;
    struct guest_instruction *last = &code->instructions[code->count - 1];
    iprof_isa isa = plugin.system && image->machine ? decode_isa_of(image->machine) : plugin.isa;

    if (isa != IPROF_ISA_ARM || !is_thumb(code, image_find(image, last->address - place->bias).function))
        return isa;
    last->size = MIN(last->size, decode_thumb_size(last->bytes));
    return IPROF_ISA_THUMB;
}
