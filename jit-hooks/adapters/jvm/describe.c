/* Tells iprof of a method: its name, source, blocks, lines and opcodes. */
#include "jit-hooks/adapters/jvm/agent.h"

#include <stdio.h>

static void write_type(struct sink *out, const char *type)
{
    static const char letters[] = "BCDFIJSZ";
    static const char *const names[] = {"byte", "char", "double", "float", "int", "long", "short", "boolean"};
    size_t dimensions = strspn(type, "[");
    const char *letter = strchr(letters, type[dimensions]);

    if (letter)
        sink_text(out, names[letter - letters]);
    else
        write_dotted(out, type + dimensions + 1, strcspn(type + dimensions + 1, ";"));
    while (dimensions--)
        sink_text(out, "[]");
}

void describe_name(struct sink *out, struct member_reference method)
{
    const char *separator = "";

    write_dotted(out, method.owner, strlen(method.owner));
    sink_char(out, '.');
    sink_text(out, method.name);
    sink_char(out, '(');
    descriptor_each_parameter (type, method.descriptor) {
        sink_text(out, separator);
        write_type(out, type);
        separator = ", ";
    }
    sink_bytes(out, ")", sizeof ")");
}

/* The source file is where javac would look for it, under a folder of sources. */
static void describe_source(iprof_method_id method, const struct class_file *class)
{
    const char *slash = strrchr(class->name, '/');
    struct sink path = SINK_IN_MEMORY;

    sink_bytes(&path, class->name, slash ? (size_t)(slash + 1 - class->name) : 0);
    sink_bytes(&path, class->source_file, strlen(class->source_file) + 1);
    if (*class->source_file && !path.error)
        iprof_method_set_source(method, path.bytes);
    sink_finish(&path);
}

/* Whether the JVM may run a class loader or an initialiser for it. A static field may be an interface's. */
static bool may_need_class(const struct class_file *class, const struct jvm_instruction *instruction)
{
    unsigned opcode = instruction->opcode;
    bool has_constant = opcode == OP_LDC || opcode == OP_LDC_W ||
                        (opcode >= OP_GETSTATIC && opcode <= OP_MULTIANEWARRAY && opcode != OP_NEWARRAY);
    uint16_t index = has_constant ? instruction->operand : 0;
    const char *name = class_tag(class, index) == CONSTANT_CLASS ? class_name_at(class, index)
                                                                 : class_reference(class, index).owner;

    return opcode == OP_GETSTATIC || (*name && strcmp(name, class->name) != 0);
}

static void describe_tags(iprof_method_id method, const struct method_code *code)
{
    bool needs_classes =
        array_any(instruction, &code->instructions, may_need_class(code->class, instruction)) ||
        array_any(range, &code->ranges, range->catch_type);
    char tags[sizeof " static synchronized implicit-calls"];

    snprintf(tags, sizeof tags, "%s%s%s", code->method->access & ACC_STATIC ? " static" : "",
             code->method->access & ACC_SYNCHRONIZED ? " synchronized" : "",
             needs_classes ? " implicit-calls" : "");
    if (*tags)
        iprof_method_set_tags(method, tags + 1);
}

/* All of them, so that a filter may name one that the program happens not to use. */
static const iprof_opcode_id *opcode_ids(void)
{
    static iprof_opcode_id ids[OPCODE_COUNT];

    for (size_t i = 0; !ids[OPCODE_COUNT - 1] && i < OPCODE_COUNT; i++)
        ids[i] = iprof_opcode_register(jvm_opcodes[i].name);
    return ids;
}

/* `opcodes` has room for the block's. */
static iprof_block_id describe_block(iprof_method_id method, const struct method_code *code, struct span span,
                                     iprof_opcode_id *opcodes)
{
    const struct jvm_instruction *instructions = &code->instructions.at[span.first];
    const iprof_opcode_id *ids = opcode_ids();
    iprof_block_id block = iprof_block_register(method, span.count);

    iprof_block_set_offset(block, instructions->offset);
    iprof_block_set_line(block, instructions->line);
    for (uint32_t i = 0; i < span.count; i++) {
        opcodes[i] = ids[instructions[i].opcode];
        if (i && instructions[i].line != instructions[i - 1].line)
            iprof_block_set_position(block, i, 0, instructions[i].line);
    }
    iprof_block_set_opcodes(block, opcodes, span.count);
    return block;
}

iprof_method_id describe_method(struct method_graph *graph, const char *name)
{
    const struct method_code *code = graph->code;
    iprof_opcode_id *opcodes = calloc(code->instructions.count, sizeof *opcodes);
    iprof_method_id method = agent_need(opcodes) ? iprof_method_register(name) : 0;
    iprof_plan plan = {graph->plan_blocks.at, graph->plan_edges.at, graph->plan_blocks.count,
                       graph->plan_edges.count, ""};

    describe_source(method, code->class);
    describe_tags(method, code);
    iprof_method_set_bytecode_size(method, (uint32_t)code->bytes.left);
    for (uint32_t i = 0; opcodes && i < plan.block_count; i++)
        plan.blocks[i].id = describe_block(method, code, graph->blocks.at[i].instructions, opcodes);
    if (plan.block_count > 1)
        iprof_plan_make(method, &plan);
    else
        plan.blocks->counter = plan.blocks->id;
    free(opcodes);
    return method;
}
