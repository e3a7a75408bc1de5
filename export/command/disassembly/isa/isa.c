/* Helpers with which each instruction set describes operands, and the classes that follow from them. */
#include "export/command/disassembly/isa/isa.h"

const char *const class_names[CLASSES + 1] = {
    [CLASS_UNKNOWN] = "unknown",       [CLASS_ATOMIC] = "atomic", [CLASS_CALL] = "call",
    [CLASS_BRANCH] = "branch",         [CLASS_VECTOR] = "vector", [CLASS_FLOAT] = "float",
    [CLASS_STACK] = "stack",           [CLASS_STORE] = "store",   [CLASS_LOAD] = "load",
    [CLASS_ARITHMETIC] = "arithmetic", [CLASS_OTHER] = "other",   [CLASS_CONDITIONAL] = "conditional",
    [CLASS_INDIRECT] = "indirect",     [CLASS_RETURN] = "return",
};

void word_set(struct word *word, const char *text)
{
    size_t length = strnlen(text, WORD_SIZE - 1);

    memcpy(word->text, text, length);
    word->text[length] = '\0';
}

void name_as_printed(csh handle, struct decoding *decoding)
{
    const char *printed = decoding->insn->mnemonic, *after_prefixes = strrchr(printed, ' ');

    (void)handle;
    word_set(&decoding->mnemonic, after_prefixes ? after_prefixes + 1 : printed);
}

static struct operand *add(struct decoding *decoding, struct operand operand)
{
    struct instruction *instruction = &decoding->instruction;

    if (instruction->operand_count < MAX_OPERANDS)
        instruction->operand_count++;
    instruction->operands[instruction->operand_count - 1] = operand;
    return &instruction->operands[instruction->operand_count - 1];
}

void add_register(struct decoding *decoding, unsigned reg, unsigned role)
{
    add(decoding, (struct operand){.kind = KIND_REGISTER, .role = (uint8_t)role, .reg = (uint16_t)reg});
}

void add_plain(struct decoding *decoding, enum operand_kind kind)
{
    add(decoding, (struct operand){.kind = (uint8_t)kind, .role = kind == KIND_IMMEDIATE ? ROLE_READ : 0});
}

static enum memory_area area_of(const struct isa *isa, unsigned base, unsigned role)
{
    if (!role)
        return AREA_NONE;
    if (base == isa->stack_pointer || base == isa->frame_pointer)
        return AREA_STACK;
    return role == ROLE_READ && (!base || base == isa->program_counter) ? AREA_CONSTANT : AREA_OTHER;
}

struct operand *add_memory(const struct isa *isa, struct decoding *decoding, unsigned base, unsigned index,
                           unsigned role)
{
    return add(decoding, (struct operand){
                             .kind = role ? KIND_MEMORY : KIND_ADDRESS,
                             .role = (uint8_t)role,
                             .area = (uint8_t)area_of(isa, base, role),
                             .by_frame_pointer = role && base == isa->frame_pointer,
                             .base = (uint16_t)base,
                             .index = (uint16_t)index,
                         });
}

static unsigned memory_classes(const struct operand *operand)
{
    if (operand->kind != KIND_MEMORY)
        return 0;
    return (operand->role & ROLE_READ ? BIT(CLASS_LOAD) : 0) |
           (operand->role & ROLE_WRITTEN ? BIT(CLASS_STORE) : 0) |
           (operand->area == AREA_STACK ? BIT(CLASS_STACK) : 0);
}

void instruction_finish(const struct isa *isa, struct instruction *instruction)
{
    unsigned classes = instruction->classes & ~(BIT(CLASS_STACK) | BIT(CLASS_OTHER));
    bool sets_frame_pointer = false, uses_stack_pointer = false;

    for (unsigned n = 0; n < instruction->operand_count; n++) {
        const struct operand *operand = &instruction->operands[n];

        classes |= memory_classes(operand);
        uses_stack_pointer |= operand->reg == isa->stack_pointer || operand->base == isa->stack_pointer;
        sets_frame_pointer |= operand->role & ROLE_WRITTEN &&
                              (operand->reg == isa->frame_pointer || operand->reg == isa->frame_pointer_low);
    }
    if (!(classes & (BIT(MAIN_CLASSES) - 1)))
        classes |= BIT(CLASS_OTHER);
    instruction->classes = (uint16_t)classes;
    instruction->reuses_frame_pointer = sets_frame_pointer && !uses_stack_pointer;
}

bool instruction_drop_frame(const struct isa *isa, struct instruction *instruction)
{
    bool changed = false;

    for (unsigned n = 0; n < instruction->operand_count; n++) {
        if (instruction->operands[n].by_frame_pointer) {
            instruction->operands[n].area = AREA_OTHER;
            instruction->operands[n].by_frame_pointer = false;
            changed = true;
        }
    }
    instruction_finish(isa, instruction);
    return changed;
}
