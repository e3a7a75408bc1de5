/* Tells iprof what the program is made of. With profiling off, every id is 0 and every call does nothing. */
#include "vm.h"

#include <iprof/sampling.h>

#include <stdlib.h>

static const char *const op_names[OP_COUNT] = {
    "enter",   "const", "move",    "add",    "sub",  "mul",    "div",  "mod",    "less",
    "at_most", "equal", "unequal", "helper", "call", "branch", "jump", "return", "trap",
};

static iprof_opcode_id opcode_ids[OP_COUNT];
static iprof_helper_id helper_ids[HELPER_COUNT];

static void describe_block(struct function *function, struct block *block)
{
    const struct instruction *instructions = &function->instructions[block->first];
    uint32_t count = block->end - block->first;
    iprof_opcode_id *opcodes = checked(calloc(count, sizeof *opcodes));

    block->id = iprof_block_register(function->id, count);
    iprof_block_set_offset(block->id, block->first);
    iprof_block_set_line(block->id, instructions[0].line);
    for (uint32_t at = 0; at < count; at++) {
        const struct instruction *in = &instructions[at];

        opcodes[at] = opcode_ids[in->op];
        if (at && in->line != in[-1].line)
            iprof_block_set_position(block->id, at, 0, in->line);
        /* A call that the block always makes needs no counter. */
        if (in->op == OP_HELPER)
            iprof_block_always_calls(block->id, at, helper_ids[in->constant]);
        if (in->op == OP_CALL)
            iprof_block_always_calls(block->id, at, program.functions[in->constant].id);
        /* A trap leaves the rest of the block unrun. */
        if (can_trap(in->op)) {
            function->blocks[in->target].exit = iprof_exit_register(block->id, at + 1);
            iprof_exit_set_reason(function->blocks[in->target].exit, trap_reason(in->op));
        }
    }
    iprof_block_set_opcodes(block->id, opcodes, count);
    free(opcodes);
}

void describe(void)
{
    struct function *end = program.functions + program.function_count;

    iprof_set_unit("bytecode");
    native_calls = iprof_stat_register("calls into native code");
    iprof_interpreter_set_address((const void *)interpret); /* For time samples, as are helpers' addresses. */
    for (uint32_t i = 0; i < OP_COUNT; i++)
        opcode_ids[i] = iprof_opcode_register(op_names[i]);
    for (uint32_t i = 0; i < HELPER_COUNT; i++) {
        helper_ids[i] = iprof_helper_register(helpers[i].name);
        iprof_helper_set_address(helper_ids[i], (const void *)helpers[i].run);
    }
    for (struct function *function = program.functions; function < end; function++) {
        function->id = iprof_method_register(function->name);
        iprof_method_set_tier(function->id, function->hot ? "jit" : "interpreter");
        iprof_method_set_source(function->id, program.path);
        iprof_method_set_bytecode_size(function->id,
                                       function->instruction_count * sizeof(struct instruction));
    }
    /* Blocks come second, because they name the methods that they call. */
    for (struct function *function = program.functions; function < end; function++)
        for (uint32_t i = 0; i < function->block_count; i++)
            describe_block(function, &function->blocks[i]);
}
