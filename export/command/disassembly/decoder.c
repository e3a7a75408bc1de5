/*
 * Real code repeats itself, and on x86 mostly differs in displacements and immediates, which no filter sees.
 * So a cache of stems, the leading bytes that decide the rest, answers for most instructions.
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
struct engine {
    const struct isa *isa;
    csh handle;
    cs_insn *insn;
    uint32_t shadow; /* Instructions left in a Thumb IT block, which Capstone remembers too. */

    ARRAY(uint32_t) traits; /* By mnemonic; 0 until worked out. */
    struct register_names *registers;
    struct cache_entry cache[1 << CACHE_BITS];
};

static const struct isa *const isas[ISAS] = {
    [IPROF_ISA_X86] = &isa_x86,     [IPROF_ISA_X86_64] = &isa_x86_64,   [IPROF_ISA_ARM] = &isa_arm,
    [IPROF_ISA_THUMB] = &isa_thumb, [IPROF_ISA_AARCH64] = &isa_aarch64,
};

static void close_capstone(struct engine *engine)
{
    if (engine->insn)
        cs_free(engine->insn, 1);
    if (engine->handle)
        cs_close(&engine->handle);
    engine->insn = NULL;
    engine->shadow = 0;
}

static bool open_capstone(struct engine *engine, struct error *error)
{
    cs_err status = cs_open(engine->isa->arch, engine->isa->mode, &engine->handle);

    if (status != CS_ERR_OK)
        return fail_input(error, "Capstone cannot decode %s: %s", engine->isa->name, cs_strerror(status));
    cs_option(engine->handle, CS_OPT_DETAIL, CS_OPT_ON);
    engine->insn = cs_malloc(engine->handle);
    return engine->insn || fail_memory(error);
}

static bool open_engine(struct engine *engine, const struct isa *isa, struct error *error)
{
    engine->isa = isa;

    engine->registers = calloc(isa->register_limit, sizeof *engine->registers);
    if (!engine->registers)
        return fail_memory(error);
    if (!open_capstone(engine, error))
        return false;
    for (unsigned reg = 1; reg < isa->register_limit; reg++) {
        const char *name = cs_reg_name(engine->handle, reg);

        word_set(&engine->registers[reg].name, name ? name : "");
        isa->name_register(isa, &engine->registers[reg]);
    }
    return true;
}

bool decoder_start(struct decoder *decoder, uint32_t isa, struct error *error)
{
    if (isa >= ISAS || !isas[isa])
        return fail_input(error, "the profile holds code for an unknown instruction set (%u)", isa);

    struct engine *engine = decoder->engines[isa];

    if (!engine) {
        engine = decoder->engines[isa] = calloc(1, sizeof *engine);
        return engine ? open_engine(engine, isas[isa], error) : fail_memory(error);
    }
    if (!engine->shadow)
        return true;
    close_capstone(engine);
    return open_capstone(engine, error);
}

static bool disassemble(struct engine *engine, const uint8_t *bytes, size_t size, int64_t address)
{
    uint64_t at = (uint64_t)address;

    if (!cs_disasm_iter(engine->handle, &bytes, &size, &at, engine->insn))
        return false;
    engine->shadow -= engine->shadow > 0;
    return true;
}

static uint32_t add_word(struct decoder *decoder, const struct word *word)
{
    return words_add(&decoder->mnemonics, word->text, strlen(word->text));
}

static uint32_t traits_of(struct decoder *decoder, struct engine *engine, uint32_t mnemonic)
{
    if (decoder->mnemonics.out_of_memory ||
        (mnemonic >= engine->traits.count &&
         !array_append(&engine->traits, NULL, mnemonic + 1 - engine->traits.count))) {
        decoder->mnemonics.out_of_memory = true;
        return 0;
    }

    uint32_t *traits = &engine->traits.at[mnemonic];

    if (!*traits) {
        *traits = TRAITS_KNOWN;
        for (const struct isa_rule *rule = engine->isa->rules; rule->patterns; rule++)
            if (word_listed(decoder_word(decoder, mnemonic), rule->patterns))
                *traits |= rule->traits;
    }
    return *traits;
}

static void describe(struct decoder *decoder, struct engine *engine, struct decoding *decoding,
                     const uint8_t *bytes, size_t size)
{
    const struct isa *isa = engine->isa;
    struct instruction *instruction = &decoding->instruction;

    if (disassemble(engine, bytes, size, 0)) {
        decoding->insn = engine->insn;
        isa->name_instruction(engine->handle, decoding);
        instruction->mnemonic = add_word(decoder, &decoding->mnemonic);
        decoding->traits = traits_of(decoder, engine, instruction->mnemonic);
        decoding->size = decoding->stem = engine->insn->size;
        add_classes(decoding, decoding->traits);
        isa->describe(isa, decoding);
        engine->shadow += decoding->shadow;
    } else {
        isa->salvage(isa, decoding, bytes, size);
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

/* Finds or adds it. NONE if memory ran out. */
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

static struct cache_entry *cache_slot(struct engine *engine, uint64_t key)
{
    return &engine->cache[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS)];
}

static struct decoded decode(struct decoder *decoder, uint32_t isa, const uint8_t *bytes, size_t size,
                             uint64_t window)
{
    struct engine *engine = decoder->engines[isa];
    struct decoding decoding = {.instruction.isa = (uint8_t)isa};
    struct instruction *instruction = &decoding.instruction;
    bool in_shadow = engine->shadow;

    describe(decoder, engine, &decoding, bytes, size);

    struct decoded decoded = {decoder->mnemonics.out_of_memory ? NONE : intern(decoder, instruction),
                              (uint8_t)decoding.size, decoding.size_is_guess};

    if (decoding.stem && decoding.stem <= LONGEST_STEM && !in_shadow && !engine->shadow) {
        uint64_t key = stem_key(window, decoding.stem);

        *cache_slot(engine, key) = (struct cache_entry){key, decoded};
    }
    return decoded;
}

struct decoded decoder_next(struct decoder *decoder, uint32_t isa, const uint8_t *bytes, size_t size)
{
    struct engine *engine = decoder->engines[isa];
    uint32_t step = engine->isa->alignment;
    uint64_t window = 0;

    if (size >= sizeof window)
        memcpy(&window, bytes, sizeof window);
    else
        memcpy(&window, bytes, size);
    window = le64toh(window);
    for (uint32_t stem = step; stem <= LONGEST_STEM && !engine->shadow && !decoder->bypass_cache;
         stem += step) {
        uint64_t key = stem_key(window, stem);
        const struct cache_entry *entry = cache_slot(engine, key);

        if (entry->key == key && entry->decoded.size <= size)
            return entry->decoded;
    }
    return decode(decoder, isa, bytes, size, window);
}

void decoder_print(struct decoder *decoder, struct sink *out, uint32_t instruction, const uint8_t *bytes,
                   size_t size, int64_t address)
{
    const struct instruction *known = decoder_instruction(decoder, instruction);
    struct engine *engine = decoder->engines[known->isa];
    const cs_insn *insn = engine->insn;

    if (disassemble(engine, bytes, size, address)) {
        sink_printf(out, "%s%s%s", insn->mnemonic, insn->op_str[0] ? " " : "", insn->op_str);
        if (engine->isa->arch == CS_ARCH_ARM && insn->id == ARM_INS_IT)
            engine->shadow = (uint32_t)strlen(insn->mnemonic) - 1;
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
    struct engine *engine = decoder->engines[known->isa];

    if (!(known->classes & (BIT(CLASS_BRANCH) | BIT(CLASS_CALL))) || instruction_is(known, CLASS_RETURN) ||
        instruction_is(known, CLASS_INDIRECT) || !disassemble(engine, bytes, size, address))
        return false;

    /* On every instruction set the target is printed last. */
    const char *text = engine->insn->op_str, *last = strrchr(text, '#');
    uint64_t printed = strtoull(last ? last + 1 : text, NULL, 0);

    *target = known->isa == IPROF_ISA_X86_64 || known->isa == IPROF_ISA_AARCH64 ? (int64_t)printed
                                                                                : (int32_t)(uint32_t)printed;
    return true;
}

const struct register_names *decoder_register(const struct decoder *decoder, uint32_t isa, unsigned reg)
{
    const struct engine *engine = decoder->engines[isa];

    return reg && reg < engine->isa->register_limit ? &engine->registers[reg] : NULL;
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
        const struct engine *engine = decoder->engines[isa];

        for (unsigned id = 1; engine && id < engine->isa->id_limit; id++)
            list_word(words, cs_insn_name(engine->handle, id));
        if (engine && engine->isa->add_mnemonics)
            engine->isa->add_mnemonics(words);
    }
}

void decoder_list_registers(const struct decoder *decoder, struct words *words)
{
    for (uint32_t isa = 0; isa < ISAS; isa++) {
        const struct engine *engine = decoder->engines[isa];

        for (unsigned reg = 1; engine && reg < engine->isa->register_limit; reg++) {
            list_word(words, engine->registers[reg].name.text);
            list_word(words, engine->registers[reg].alias.text);
        }
    }
}

void decoder_free(struct decoder *decoder)
{
    for (uint32_t isa = 0; isa < ISAS; isa++) {
        struct engine *engine = decoder->engines[isa];

        if (engine) {
            close_capstone(engine);
            array_free(&engine->traits);
            free(engine->registers);
            free(engine);
        }
    }
    array_each (known, &decoder->known)
        free(known->instruction);
    array_free(&decoder->known);
    lookup_free(&decoder->lookup);
    words_free(&decoder->mnemonics);
}
