/*
 * Follows a guest's call stack, for IPROF_CALLS=1.
 *
 * A call pushes an activation. A return, longjmp or exception lands in the nearest activation of that
 * function that the stack pointer shows to be alive. A function that ends in a tail call stays on the stack,
 * since it is the reason that its callee runs.
 */
#include "jit-hooks/adapters/qemu/plugin.h"

#include <iprof/calls_inline.h>

enum arrival {
    BY_CALL,
    BY_SIGNAL,
    BY_JUMP,
    BY_COMPUTED_JUMP
};

struct guest_activation {
    const struct guest_function *function;
    uint64_t base;                   /* The stack pointer from before the call. */
    const struct block *interrupted; /* BY_SIGNAL only. */
    enum arrival arrival;
    bool forwards; /* A PLT stub or the lazy binder, whose place the real callee takes. */
};

static struct guest_activation *top_of(const struct guest_stack *stack)
{
    return &stack->activations.at[stack->activations.count - 1];
}

static uintptr_t frame_at(uint32_t depth)
{
    return UINTPTR_MAX - 1 - depth;
}

static void push(struct guest_stack *stack, struct guest_activation activation)
{
    if (array_push(&stack->activations, activation))
        iprof_method_enter_inline(activation.function->compilation, frame_at(stack->activations.count - 1));
    else
        guest_out_of_memory();
}

static void pop_to(struct guest_stack *stack, uint32_t count)
{
    if (count < stack->activations.count)
        iprof_method_leave_inline(frame_at(count));
    stack->activations.count = count;
}

/* The `base` of a function that is being entered. An x86 call has pushed its return address. */
static uint64_t base_at_entry(void)
{
    bool pushed = plugin.isa == IPROF_ISA_X86_64 || plugin.isa == IPROF_ISA_X86;

    return machine_stack_pointer() + (pushed ? plugin.word_size : 0);
}

static struct guest_activation activation_of(const struct block *block, uint64_t base, enum arrival arrival)
{
    return (struct guest_activation){block->function, base, NULL, arrival, block->role == ROLE_STUB};
}

/* The depth of the latest activation that no jump began. */
static uint32_t latest_called(const struct guest_stack *stack)
{
    uint32_t depth = stack->activations.count - 1;

    while (stack->activations.at[depth].arrival >= BY_JUMP)
        depth--;
    return depth;
}

/* A stub jumps to its target. If that is not bound yet it jumps to a second stub, and that to the binder. */
static void forward(struct guest_stack *stack, const struct block *to)
{
    struct guest_activation next = *top_of(stack);

    next.function = to->function;
    next.forwards = stack->binding;
    stack->binding = false;
    stack->activations.count--;
    push(stack, next);
}

/*
 * A jump back to a function in the current chain of tail calls ends the rest of the chain. An interpreter's
 * handlers reach each other by computed jumps, so each of those takes the place of the one before.
 */
static void jump(struct guest_stack *stack, const struct block *from, const struct block *to)
{
    const struct guest_activation *top = top_of(stack);
    bool computed = from->branch == BRANCH_INDIRECT && !from->target;
    bool from_branch = from->branch != BRANCH_NONE; /* Within a translation, the registers may be stale. */
    uint64_t base = to->role == ROLE_ENTRY && from_branch ? base_at_entry() : top->base;

    for (uint32_t depth = latest_called(stack); depth < stack->activations.count; depth++)
        if (stack->activations.at[depth].function == to->function) {
            pop_to(stack, depth + 1);
            return;
        }
    if (computed && top->arrival == BY_COMPUTED_JUMP)
        stack->activations.count--;
    push(stack, activation_of(to, base, computed ? BY_COMPUTED_JUMP : BY_JUMP));
}

static bool pop_to_live(struct guest_stack *stack, const struct guest_function *function, uint64_t pointer)
{
    for (uint32_t depth = stack->activations.count; depth--;) {
        const struct guest_activation *activation = &stack->activations.at[depth];

        if (activation->function == function && activation->base > pointer) {
            pop_to(stack, depth + 1);
            return true;
        }
    }
    return false;
}

static void land(struct guest_stack *stack, const struct block *from, const struct block *to)
{
    uint64_t pointer = machine_stack_pointer();
    const struct guest_activation *called = &stack->activations.at[latest_called(stack)];
    bool leaves_handler = called->arrival == BY_SIGNAL && called->base == pointer;

    if (!leaves_handler && pop_to_live(stack, to->function, pointer))
        return;

    /* No activation of it is open: it is a signal's trampoline, or on another coroutine's stack. */
    uint32_t count = stack->activations.count;

    while (count > 1 && stack->activations.at[count - 1].base <= pointer &&
           stack->activations.at[count - 1].arrival != BY_SIGNAL)
        count--;
    pop_to(stack, count);
    jump(stack, from, to);
}

static void branch(struct guest_stack *stack, const struct block *from, const struct block *to)
{
    /* An Arm call or return may have a condition. */
    bool taken = to->address != from->address + from->size || to->role == ROLE_ENTRY;
    bool elsewhere = to->function != top_of(stack)->function;

    if (from->links && taken)
        push(stack, activation_of(to, base_at_entry(), BY_CALL));
    else if (from->branch == BRANCH_RETURN && (taken || elsewhere))
        land(stack, from, to);
    else if (!elsewhere)
        stack->binding |= to->role == ROLE_STUB && from->branch != BRANCH_NONE;
    else if (top_of(stack)->forwards)
        forward(stack, to);
    else if (from->branch == BRANCH_INDIRECT && (to->role == ROLE_INNER || to->role == ROLE_UNNAMED))
        land(stack, from, to);
    else
        jump(stack, from, to);
}

void stacks_arrive(struct guest_stack *stack, const struct block *to)
{
    const struct block *from = stack->previous;

    if (!stack->activations.count) {
        push(stack, activation_of(to, UINT64_MAX, BY_CALL));
    } else if (to->handles_signals && !guest_leads_to(from, to)) {
        struct guest_activation handler = activation_of(to, base_at_entry(), BY_SIGNAL);

        handler.interrupted = from;
        push(stack, handler);
    } else {
        branch(stack, from, to);
    }
}

void stacks_leave_handler(struct guest_stack *stack)
{
    for (uint32_t depth = stack->activations.count; depth--;)
        if (stack->activations.at[depth].arrival == BY_SIGNAL) {
            stack->previous = stack->activations.at[depth].interrupted;
            pop_to(stack, depth);
            return;
        }
}
