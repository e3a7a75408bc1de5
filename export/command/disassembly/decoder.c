/*
 * Decodes machine code with Capstone.
 *
 * Real code repeats itself, and on x86 it mostly differs in displacements and immediates, which no filter
 * sees. So results are cached by stem, meaning the leading bytes that decide everything a filter can see, and
 * most instructions never reach Capstone.
 */
#include "export/command/disassembly/decoder.h"

#include <endian.h>

#include "export/base/hash.h"

enum {
    CACHE_BITS = 17,
    LONGEST_STEM = 7,
    TRAITS_KNOWN = BIT(30),
};

struct cache_entry {
    uint64_t key; /* A stem, with its length in the top byte. */
    struct decoded decoded;
};

/* Capstone, opened for one instruction set. */
struct disassembler {
    const struct isa *isa;
    csh handle;
    cs_insn *insn;
    uint32_t it_remaining; /* Instructions left in a Thumb IT block, which Capstone remembers too. */

    ARRAY(uint32_t) traits; /* By mnemonic; 0 until worked out. */
    struct register_names *registers;
    struct cache_entry cache[1 << CACHE_BITS];
};

static const struct isa *const isas[ISAS] = {
    [IPROF_ISA_X86] = &isa_x86,     [IPROF_ISA_X86_64] = &isa_x86_64,   [IPROF_ISA_ARM] = &isa_arm,
    [IPROF_ISA_THUMB] = &isa_thumb, [IPROF_ISA_AARCH64] = &isa_aarch64,
};

static void close_capstone(struct disassembler *disassembler)
{
    if (disassembler->insn)
        cs_free(disassembler->insn, 1);
    if (disassembler->handle)
        cs_close(&disassembler->handle);
    disassembler->insn = NULL;
    disassembler->it_remaining = 0;
}

static bool open_capstone(struct disassembler *disassembler, struct error *error)
{
    cs_err status = cs_open(disassembler->isa->arch, disassembler->isa->mode, &disassembler->handle);

    if (status != CS_ERR_OK)
        return fail_input(error, "Capstone cannot decode %s: %s", disassembler->isa->name,
                          cs_strerror(status));
    cs_option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON);
    disassembler->insn = cs_malloc(disassembler->handle);
    return disassembler->insn || fail_memory(error);
}

static bool open_disassembler(struct disassembler *disassembler, const struct isa *isa, struct error *error)
{
    disassembler->isa = isa;
    disassembler->registers = calloc(isa->register_limit, sizeof *disassembler->registers);
    if (!disassembler->registers)
        return fail_memory(error);
    if (!open_capstone(disassembler, error))
        return false;
    for (unsigned reg = 1; reg < isa->register_limit; reg++) {
        const char *name = cs_reg_name(disassembler->handle, reg);

        word_set(&disassembler->registers[reg].name, name ? name : "");
        isa->name_register(isa, &disassembler->registers[reg]);
    }
    return true;
}

bool decoder_start(struct decoder *decoder, uint32_t isa, struct error *error)
{
    if (isa >= ISAS || !isas[isa])
        return fail_input(error, "the profile holds code for an unknown instruction set (%u)", isa);

    struct disassembler *disassembler = decoder->disassemblers[isa];

    if (!disassembler) {
        disassembler = decoder->disassemblers[isa] = calloc(1, sizeof *disassembler);
        return disassembler ? open_disassembler(disassembler, isas[isa], error) : fail_memory(error);
    }
    if (!disassembler->it_remaining)
        return true;
    /* Reopening is the only way to make Capstone forget an unfinished IT block. */
    close_capstone(disassembler);
    return open_capstone(disassembler, error);
}

static bool disassemble(struct disassembler *disassembler, const uint8_t *bytes, size_t size, int64_t address)
{
    uint64_t at = (uint64_t)address;

    if (!cs_disasm_iter(disassembler->handle, &bytes, &size, &at, disassembler->insn))
        return false;
    disassembler->it_remaining -= disassembler->it_remaining > 0;
    return true;
}

static uint32_t add_word(struct decoder *decoder, const struct word *word)
{
    return words_add(&decoder->mnemonics, word->text, strlen(word->text));
}

static uint32_t traits_of(struct decoder *decoder, struct disassembler *disassembler, uint32_t mnemonic)
{
    uint32_t known = disassembler->traits.count;

    if (mnemonic >= known && !array_append(&disassembler->traits, NULL, mnemonic + 1 - known))
        decoder->mnemonics.out_of_memory = true;
    if (decoder->mnemonics.out_of_memory)
        return 0;

    uint32_t *traits = &disassembler->traits.at[mnemonic];

    if (!*traits) {
        *traits = TRAITS_KNOWN;
        for (const struct isa_rule *rule = disassembler->isa->rules; rule->patterns; rule++)
            if (word_listed(decoder_word(decoder, mnemonic), rule->patterns))
                *traits |= rule->traits;
    }
    return *traits;
}

static void describe(struct decoder *decoder, struct disassembler *disassembler, struct decoding *decoding,
                     const uint8_t *bytes, size_t size)
{
    const struct isa *isa = disassembler->isa;
    struct instruction *instruction = &decoding->instruction;

    if (disassemble(disassembler, bytes, size, 0)) {
        decoding->insn = disassembler->insn;
        isa->name_instruction(disassembler->handle, decoding);
        instruction->mnemonic = add_word(decoder, &decoding->mnemonic);
        decoding->traits = traits_of(decoder, disassembler, instruction->mnemonic);
        decoding->size = decoding->stem = disassembler->insn->size;
        add_classes(decoding, decoding->traits);
        isa->describe(isa, decoding);
        disassembler->it_remaining += decoding->it_remaining;
    } else {
        isa->describe_undecoded(isa, decoding, bytes, size);
        if (!decoding->mnemonic.text[0]) {
            word_set(&decoding->mnemonic, class_names[CLASS_UNKNOWN]);
            add_classes(decoding, BIT(CLASS_UNKNOWN));
        }
        instruction->mnemonic = add_word(decoder, &decoding->mnemonic);
    }
    instruction->spelling =
        decoding->spelling.text[0] ? add_word(decoder, &decoding->spelling) : instruction->mnemonic;
    instruction_finish(isa, instruction);
}

static size_t used_size(const struct instruction *instruction)
{
    return offsetof(struct instruction, operands) + instruction->operand_count * sizeof(struct operand);
}

/* Returns the index of an equal instruction, adding it if it is new. NONE if memory ran out. */
static uint32_t intern(struct decoder *decoder, const struct instruction *instruction)
{
    size_t size = used_size(instruction);
    uint64_t hash = hash_bytes(instruction, size, 0);
    uint32_t index = lookup_find(&decoder->lookup, hash, i,
                                 used_size(decoder_instruction(decoder, i)) == size &&
                                     !memcmp(decoder_instruction(decoder, i), instruction, size));

    if (index != NONE)
        return index;

    struct known_instruction known = {malloc(size), decoder->known.count};
    struct instruction frameless = *instruction;

    index = decoder->known.count;
    if (!known.instruction || !array_push(&decoder->known, known)) {
        free(known.instruction);
        return NONE;
    }
    memcpy(known.instruction, instruction, size);
    if (!lookup_add(&decoder->lookup, hash, index))
        return NONE;
    if (instruction_drop_frame(isas[instruction->isa], &frameless))
        known.frameless = intern(decoder, &frameless);
    decoder->known.at[index] = known;
    return known.frameless == NONE ? NONE : index;
}

static uint64_t stem_key(uint64_t window, uint32_t stem)
{
    return (window & ((UINT64_C(1) << 8 * stem) - 1)) | (uint64_t)stem << 56;
}

static struct cache_entry *cache_slot(struct disassembler *disassembler, uint64_t key)
{
    return &disassembler->cache[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS)];
}

static struct decoded decode(struct decoder *decoder, uint32_t isa, const uint8_t *bytes, size_t size,
                             uint64_t window)
{
    struct disassembler *disassembler = decoder->disassemblers[isa];
    struct decoding decoding = {.instruction.isa = (uint8_t)isa};
    struct instruction *instruction = &decoding.instruction;
    bool in_it_block = disassembler->it_remaining;

    describe(decoder, disassembler, &decoding, bytes, size);

    struct decoded decoded = {decoder->mnemonics.out_of_memory ? NONE : intern(decoder, instruction),
                              (uint8_t)decoding.size, decoding.size_is_guess};

    if (decoding.stem && decoding.stem <= LONGEST_STEM && !in_it_block && !disassembler->it_remaining) {
        uint64_t key = stem_key(window, decoding.stem);

        *cache_slot(disassembler, key) = (struct cache_entry){key, decoded};
    }
    return decoded;
}

struct decoded decoder_next(struct decoder *decoder, uint32_t isa, const uint8_t *bytes, size_t size)
{
    struct disassembler *disassembler = decoder->disassemblers[isa];
    uint32_t step = disassembler->isa->alignment;
    uint64_t window = 0;

    if (size >= sizeof window)
        memcpy(&window, bytes, sizeof window);
    else
        memcpy(&window, bytes, size);
    window = le64toh(window);
    for (uint32_t stem = step; stem <= LONGEST_STEM && !disassembler->it_remaining && !decoder->bypass_cache;
         stem += step) {
        uint64_t key = stem_key(window, stem);
        const struct cache_entry *entry = cache_slot(disassembler, key);

        if (entry->key == key && entry->decoded.size <= size)
            return entry->decoded;
    }
    return decode(decoder, isa, bytes, size, window);
}

void decoder_print(struct decoder *decoder, struct sink *out, uint32_t instruction, const uint8_t *bytes,
                   size_t size, int64_t address)
{
    const struct instruction *known = decoder_instruction(decoder, instruction);
    struct disassembler *disassembler = decoder->disassemblers[known->isa];
    const cs_insn *insn = disassembler->insn;

    if (disassemble(disassembler, bytes, size, address)) {
        sink_printf(out, "%s%s%s", insn->mnemonic, insn->op_str[0] ? " " : "", insn->op_str);
        if (disassembler->isa->arch == CS_ARCH_ARM && insn->id == ARM_INS_IT)
            disassembler->it_remaining = (uint32_t)strlen(insn->mnemonic) - 1;
        return;
    }
    sink_printf(out, "%s (bytes", decoder_word(decoder, known->mnemonic));
    for (size_t n = 0; n < size; n++)
        sink_printf(out, " %02x", bytes[n]);
    sink_char(out, ')');
}

bool decoder_target(struct decoder *decoder, uint32_t instruction, const uint8_t *bytes, size_t size,
                    int64_t address, int64_t *target)
{
    const struct instruction *known = decoder_instruction(decoder, instruction);
    struct disassembler *disassembler = decoder->disassemblers[known->isa];
    bool branches = known->classes & (BIT(CLASS_BRANCH) | BIT(CLASS_CALL));
    bool direct = !(known->classes & (BIT(CLASS_RETURN) | BIT(CLASS_INDIRECT)));

    if (!branches || !direct || !disassemble(disassembler, bytes, size, address))
        return false;

    /* On every instruction set the target is printed last. */
    const char *text = disassembler->insn->op_str, *last = strrchr(text, '#');
    uint64_t printed = strtoull(last ? last + 1 : text, NULL, 0);

    *target = known->isa == IPROF_ISA_X86_64 || known->isa == IPROF_ISA_AARCH64 ? (int64_t)printed
                                                                                : (int32_t)(uint32_t)printed;
    return true;
}

const struct register_names *decoder_register(const struct decoder *decoder, uint32_t isa, unsigned reg)
{
    const struct disassembler *disassembler = decoder->disassemblers[isa];

    return reg && reg < disassembler->isa->register_limit ? &disassembler->registers[reg] : NULL;
}

static void list_word(struct words *words, const char *text)
{
    if (text && text[0])
        words_add(words, text, strlen(text));
}

void decoder_list_mnemonics(const struct decoder *decoder, struct words *words)
{
    array_each (seen, &decoder->mnemonics.list)
        list_word(words, seen->text);
    list_word(words, class_names[CLASS_UNKNOWN]);
    for (uint32_t isa = 0; isa < ISAS; isa++) {
        const struct disassembler *disassembler = decoder->disassemblers[isa];

        for (unsigned id = 1; disassembler && id < disassembler->isa->id_limit; id++)
            list_word(words, cs_insn_name(disassembler->handle, id));
        if (disassembler && disassembler->isa->add_mnemonics)
            disassembler->isa->add_mnemonics(words);
    }
}

void decoder_list_registers(const struct decoder *decoder, struct words *words)
{
    for (uint32_t isa = 0; isa < ISAS; isa++) {
        const struct disassembler *disassembler = decoder->disassemblers[isa];

        for (unsigned reg = 1; disassembler && reg < disassembler->isa->register_limit; reg++) {
            list_word(words, disassembler->registers[reg].name.text);
            list_word(words, disassembler->registers[reg].alias.text);
        }
    }
}

void decoder_free(struct decoder *decoder)
{
    for (uint32_t isa = 0; isa < ISAS; isa++) {
        struct disassembler *disassembler = decoder->disassemblers[isa];

        if (disassembler) {
            close_capstone(disassembler);
            array_free(&disassembler->traits);
            free(disassembler->registers);
            free(disassembler);
        }
    }
    array_each (known, &decoder->known)
        free(known->instruction);
    array_free(&decoder->known);
    lookup_free(&decoder->lookup);
    words_free(&decoder->mnemonics);
}
