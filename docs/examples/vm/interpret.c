/* The interpreter. It counts with inline hooks: one for each block that it enters, and one for a trap. */
#include "vm.h"

#include <iprof/calls.h>
#include <iprof/inline.h>

bool tracking_calls;
iprof_stat_id native_calls;

value run_function(const struct function *function, const value *arguments, uint64_t depth_left)
{
    value result;

    if (!function->native)
        return interpret(function, arguments, depth_left);
    iprof_stat_add_inline(native_calls, 1);
    function->native(arguments, depth_left, &result);
    return result;
}

/* Leaves a block before its end. */
static const struct block *trap(const struct function *function, const struct instruction *in)
{
    iprof_exit_take_inline(function->blocks[in->target].exit);
    return &function->blocks[in->target];
}

value interpret(const struct function *function, const value *arguments, uint64_t depth_left)
{
    const struct block *block = function->blocks;
    value slots[MAX_SLOTS];

    if (tracking_calls)
        iprof_method_enter(function->id, depth_left); /* Like a stack pointer, it falls with each call. */
next_block:
    iprof_block_enter_inline(block->id);

    const struct instruction *in = &function->instructions[block->first];

    // NOLINTBEGIN(clang-analyzer-core.*): the compiler sees to it that a slot is set before it is read.
    for (const struct instruction *end = &function->instructions[block++->end]; in < end; in++) {
        // clang-format off
        switch (in->op) {
        case OP_CONST:   slots[in->to] = in->constant; break;
        case OP_MOVE:    slots[in->to] = slots[in->left]; break;
        case OP_ADD:     slots[in->to] = slots[in->left] + slots[in->right]; break;
        case OP_SUB:     slots[in->to] = slots[in->left] - slots[in->right]; break;
        case OP_MUL:     slots[in->to] = slots[in->left] * slots[in->right]; break;
        case OP_LESS:    slots[in->to] = slots[in->left] < slots[in->right]; break;
        case OP_AT_MOST: slots[in->to] = slots[in->left] <= slots[in->right]; break;
        case OP_EQUAL:   slots[in->to] = slots[in->left] == slots[in->right]; break;
        case OP_UNEQUAL: slots[in->to] = slots[in->left] != slots[in->right]; break;
        case OP_HELPER:  slots[in->to] = helpers[in->constant].run(&slots[in->left]); break;
        case OP_JUMP:    block = &function->blocks[in->target]; break;
        // clang-format on
        case OP_BRANCH:
            if (!slots[in->left])
                block = &function->blocks[in->target];
            break;
        case OP_DIV:
        case OP_MOD:
            if (!slots[in->right]) {
                block = trap(function, in);
                goto next_block;
            }
            slots[in->to] =
                in->op == OP_DIV ? slots[in->left] / slots[in->right] : slots[in->left] % slots[in->right];
            break;
        case OP_ENTER:
            if (depth_left == 1) {
                block = trap(function, in);
                goto next_block;
            }
            for (uint32_t i = 0; i < function->parameters; i++)
                slots[i] = arguments[i];
            break;
        case OP_CALL:
            slots[in->to] = run_function(&program.functions[in->constant], &slots[in->left], depth_left - 1);
            break;
        case OP_RETURN:
            if (tracking_calls)
                iprof_method_leave(depth_left);
            return slots[in->left];
        default:
            thread_trap(in);
        }
    }
    // NOLINTEND(clang-analyzer-core.*)
    goto next_block;
}
