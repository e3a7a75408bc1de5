#include "jit-hooks/adapters/jvm/classfile/code.h"

enum {
    FIRST_VERSION_WITH_FRAMES = 50,
    LINE_ENTRY_BYTES = 4,
    VARIABLE_ENTRY_BYTES = 10
};

/* Until every instruction is known, a target is an offset. */
static bool add_target(struct method_code *code, struct jvm_instruction *instruction, int32_t distance)
{
    instruction->targets.count++;
    return array_push(&code->targets, instruction->offset + (uint32_t)distance);
}

static bool read_switch(struct method_code *code, struct jvm_instruction *instruction, struct byte_reader *in)
{
    bool is_table = instruction->opcode == OP_TABLESWITCH;

    read_bytes(in, 3 - instruction->offset % 4);

    bool ok = add_target(code, instruction, (int32_t)read_u4(in));
    int64_t first = (int32_t)read_u4(in), cases = is_table ? (int32_t)read_u4(in) - first + 1 : first;

    for (; ok && cases > 0 && !in->failed; cases--) {
        read_bytes(in, is_table ? 0 : 4);
        ok = add_target(code, instruction, (int32_t)read_u4(in));
    }
    return ok && !cases;
}

static bool names_local(uint8_t opcode)
{
    return (opcode >= OP_ILOAD && opcode <= OP_ALOAD) || (opcode >= OP_ISTORE && opcode <= OP_ASTORE) ||
           opcode == OP_IINC || opcode == OP_RET;
}

static bool read_operands(struct method_code *code, struct jvm_instruction *instruction,
                          struct byte_reader *in)
{
    uint8_t opcode = instruction->opcode;

    if (opcode == OP_TABLESWITCH || opcode == OP_LOOKUPSWITCH)
        return read_switch(code, instruction, in);
    if (opcode == OP_WIDE) {
        instruction->opcode = read_u1(in);
        instruction->operand = read_u2(in);
        read_bytes(in, instruction->opcode == OP_IINC ? 2 : 0);
        return names_local(instruction->opcode);
    }

    struct byte_reader operands = read_bytes(in, jvm_opcodes[opcode].size_bytes - 1U);

    if (jvm_opcodes[opcode].flags & OPCODE_JUMPS)
        return add_target(code, instruction,
                          operands.left == 2 ? (int16_t)read_u2(&operands) : (int32_t)read_u4(&operands));
    instruction->operand = (uint16_t)read_number(&operands, opcode == OP_IINC ? 1 : MIN(operands.left, 2));
    return true;
}

static bool read_instructions(struct method_code *code)
{
    struct byte_reader in = code->bytes;

    if (!in.left || in.left > UINT16_MAX || !array_append(&code->index_at, NULL, in.left + 1))
        return false;
    memset(code->index_at.at, 0xff, code->index_at.count * sizeof *code->index_at.at);
    while (in.left) {
        struct jvm_instruction instruction = {.offset = (uint16_t)(in.at - code->bytes.at), .frame = NONE};

        instruction.targets.first = code->targets.count;
        instruction.opcode = read_u1(&in);
        if (instruction.opcode >= OPCODE_COUNT || !read_operands(code, &instruction, &in) || in.failed)
            return false;
        instruction.size_bytes = (uint16_t)(in.at - code->bytes.at - instruction.offset);
        code->index_at.at[instruction.offset] = code->instructions.count;
        if (!array_push(&code->instructions, instruction))
            return false;
    }
    code->index_at.at[code->bytes.left] = code->instructions.count;
    return jvm_opcodes[code->instructions.at[code->instructions.count - 1].opcode].flags & OPCODE_ENDS;
}

static bool resolve_targets(struct method_code *code)
{
    array_each (target, &code->targets)
        if ((*target = code_index(code, *target)) >= code->instructions.count)
            return false;
    return true;
}

static bool read_ranges(struct method_code *code, struct byte_reader *in)
{
    for (uint32_t left = read_u2(in); left; left--) {
        struct exception_range range;

        range.start = code_index(code, read_u2(in));
        range.end = code_index(code, read_u2(in));
        range.handler = code_index(code, read_u2(in));
        range.catch_type = read_u2(in);
        if (range.start >= range.end || range.end == NONE || range.handler >= code->instructions.count ||
            !array_push(&code->ranges, range))
            return false;
    }
    return true;
}

/* The size of an entry in the attribute of that name; 0 if it is not a table of lines or of local variables.
 */
static size_t debug_entry_bytes(const char *name)
{
    if (strcmp(name, "LocalVariableTable") == 0 || strcmp(name, "LocalVariableTypeTable") == 0)
        return VARIABLE_ENTRY_BYTES;
    return strcmp(name, "LineNumberTable") == 0 ? LINE_ENTRY_BYTES : 0;
}

/* An entry may point into an instruction, and then begins with the next. */
static uint32_t index_from(const struct method_code *code, uint32_t offset)
{
    while (offset < code->bytes.left && code->index_at.at[offset] == NONE)
        offset++;
    return code_index(code, offset);
}

static bool read_debug_table(struct method_code *code, struct byte_reader in, size_t entry_bytes)
{
    for (uint32_t left = read_u2(&in); left; left--) {
        struct byte_reader entry = read_bytes(&in, entry_bytes);
        uint32_t start = read_u2(&entry), line_or_length = read_u2(&entry), index = index_from(code, start);

        if (in.failed || index >= code->instructions.count)
            return false;
        if (entry_bytes == LINE_ENTRY_BYTES)
            code->instructions.at[index].line = (uint16_t)line_or_length;
        else if (start + line_or_length > code->bytes.left)
            return false;
    }
    return read_to_end(&in);
}

static bool read_attributes(struct method_code *code, struct byte_reader *in)
{
    bool ok = true;

    code->attributes = *in;
    for (uint32_t left = read_u2(in); ok && left && !in->failed; left--) {
        const char *name;
        struct byte_reader body = class_read_attribute(code->class, in, &name);

        if (debug_entry_bytes(name))
            ok = read_debug_table(code, body, debug_entry_bytes(name));
        else if (code->has_frames && strcmp(name, "StackMapTable") == 0)
            ok = !code->map.frames.count && frames_read(code, body);
    }
    for (uint32_t i = 1; i < code->instructions.count; i++)
        if (!code->instructions.at[i].line)
            code->instructions.at[i].line = code->instructions.at[i - 1].line;
    return ok && read_to_end(in);
}

bool code_read(struct method_code *code, struct class_file *class, const struct class_member *method)
{
    struct byte_reader in = method->code;

    *code =
        (struct method_code){class, method, .has_frames = class->major_version >= FIRST_VERSION_WITH_FRAMES};
    code->max_stack = read_u2(&in);
    code->max_locals = read_u2(&in);
    code->bytes = read_bytes(&in, read_u4(&in));
    if (!read_instructions(code) || !resolve_targets(code) || !read_ranges(code, &in) ||
        !read_attributes(code, &in))
        return false;

    /* Java 6 may leave the frames out, and HotSpot drops those of a class that it did not verify. */
    if (!code->map.frames.count && (code->targets.count || code->ranges.count))
        code->has_frames = false;
    array_each (range, &code->ranges)
        if (code->has_frames && code->instructions.at[range->handler].frame == NONE)
            return false;
    return true;
}

void code_free(struct method_code *code)
{
    array_free(&code->instructions);
    array_free(&code->index_at);
    array_free(&code->targets);
    array_free(&code->ranges);
    array_free(&code->map.frames);
    array_free(&code->map.types);
}

static void write_debug_table(struct sink *out, const struct method_code *code, const uint32_t *starts,
                              struct byte_reader in, size_t entry_bytes)
{
    write_u2(out, read_u2(&in));
    while (in.left) {
        struct byte_reader entry = read_bytes(&in, entry_bytes);
        uint32_t offset = read_u2(&entry), start = starts[index_from(code, offset)];

        write_u2(out, start);
        if (entry_bytes == VARIABLE_ENTRY_BYTES)
            write_u2(out, starts[index_from(code, offset + read_u2(&entry))] - start);
        write_bytes(out, entry);
    }
}

void code_write_debug_tables(struct sink *out, const struct method_code *code, const uint32_t *starts,
                             uint32_t more)
{
    struct byte_reader in = code->attributes;
    size_t count_position = out->size, count = more;

    write_u2(out, 0);
    for (uint32_t left = read_u2(&in); left; left--) {
        struct byte_reader name_index = in;
        const char *name;
        struct byte_reader body = class_read_attribute(code->class, &in, &name);

        if (!debug_entry_bytes(name))
            continue;

        size_t attribute = begin_attribute(out, read_u2(&name_index));

        write_debug_table(out, code, starts, body, debug_entry_bytes(name));
        end_attribute(out, attribute);
        count++;
    }
    patch_number(out, count_position, 2, count);
}
