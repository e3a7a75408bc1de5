/* What instrumented code calls under IPROF_CALLS=1, where the fast paths of stacks.c fail. */
#include <iprof/calls_inline.h>
#include <iprof/llvm.h>

void iprof_llvm_enter(iprof_method_id method, uintptr_t frame, uint64_t **counts)
{
    static uint64_t unrecorded[2];

    iprof_method_enter(method, frame);

    const struct iprof_call_stack *stack = iprof_thread_stack();

    *counts = stack && stack->top->frame == frame ? stack->top->node->counts : unrecorded;
}

void iprof_llvm_enter_leaf(iprof_method_id method, uintptr_t frame, uint64_t **counts)
{
    iprof_llvm_enter(method, frame, counts);
    iprof_method_leave(frame);
}

void iprof_llvm_charge(uintptr_t frame, uint64_t instructions)
{
    iprof_method_resume(frame);

    const struct iprof_call_stack *stack = iprof_thread_stack();

    if (stack)
        iprof_plain_add(&stack->top->node->counts[1], instructions);
}

void iprof_llvm_leave(uintptr_t frame, uint64_t instructions)
{
    if (instructions)
        iprof_llvm_charge(frame, instructions);
    iprof_method_leave(frame);
}
