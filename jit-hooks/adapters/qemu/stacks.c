/*
 * Follows a guest's call stack, for IPROF_CALLS=1.
 *
 * A call pushes an activation. A return, longjmp or exception lands in the nearest activation of that
 * function that the stack pointer shows to be alive. A function that ends in a tail call stays on the stack,
 * since it is the reason that its callee runs. A PLT stub is no activation: it is part of the branch that led
 * to it.
 */
#include "jit-hooks/adapters/qemu/plugin.h"

#include <iprof/calls_inline.h>

#define NEAR_BYTES UINT64_C(4096)

enum arrival {
    BY_CALL,
    BY_SIGNAL,
    BY_JUMP,
    BY_COMPUTED_JUMP
};

struct guest_activation {
    const struct guest_function *function;
    uint64_t base; /* The stack pointer from before the call. */
    enum arrival arrival;
    bool binds; /* It is the lazy binder, whose place the real callee takes. */
};

static struct guest_activation *top_of(const struct guest_stack *stack)
{
    return &stack->activations.at[stack->activations.count - 1];
}

static uintptr_t frame_at(uint32_t depth)
{
    return UINTPTR_MAX - 1 - depth;
}

/* NULL if memory ran out. */
static inline struct guest_activation *push(struct guest_stack *stack, const struct block *block,
                                            uint64_t base, enum arrival arrival)
{
    if (!array_reserve(&stack->activations, 1))
        return guest_out_of_memory();

    uint32_t depth = stack->activations.count++;
    struct guest_activation *activation = &stack->activations.at[depth];

    activation->function = block->function;
    activation->base = base;
    activation->arrival = arrival;
    activation->binds = false;
    iprof_method_enter_inline(block->function->compilation, frame_at(depth));
    return activation;
}

/* One at a time, since that is what the inline hook is quick at. */
static inline void pop_to(struct guest_stack *stack, uint32_t count)
{
    while (count < stack->activations.count)
        iprof_method_leave_inline(frame_at(--stack->activations.count));
}

/* The `base` of a function that is being entered. An x86 call has pushed its return address. */
static inline uint64_t base_at_entry(void)
{
    bool pushed = plugin.isa == IPROF_ISA_X86_64 || plugin.isa == IPROF_ISA_X86;

    return machine_stack_pointer() + (pushed ? plugin.word_size : 0);
}

/* The depth of the latest activation that no jump began. */
static uint32_t latest_called(const struct guest_stack *stack)
{
    uint32_t depth = stack->activations.count - 1;

    while (stack->activations.at[depth].arrival >= BY_JUMP)
        depth--;
    return depth;
}

static void replace_binder(struct guest_stack *stack, const struct block *to)
{
    struct guest_activation binder = *top_of(stack);

    pop_to(stack, stack->activations.count - 1);
    push(stack, to, binder.arrival == BY_CALL ? base_at_entry() : binder.base, binder.arrival);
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
        pop_to(stack, stack->activations.count - 1);
    push(stack, to, base, computed ? BY_COMPUTED_JUMP : BY_JUMP);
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

/* After a JIT rewrites a frame, the pointer is near some activation's. On another stack it is not. */
static void notice_switch(const struct guest_stack *stack, uint64_t pointer)
{
    static atomic_bool noticed;

    if (noticed ||
        array_any(activation, &stack->activations, activation->base - pointer + NEAR_BYTES < 2 * NEAR_BYTES))
        return;
    noticed = true;
    iprof_mark_inexact("The guest switched stacks, as coroutines do, so its call stacks are estimates. "
                       "Its other counts are exact; run it without --calls for bounds on inclusive costs.");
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

    if (!leaves_handler)
        notice_switch(stack, pointer);
    while (count > 1 && stack->activations.at[count - 1].base <= pointer &&
           stack->activations.at[count - 1].arrival != BY_SIGNAL)
        count--;
    pop_to(stack, count);
    jump(stack, from, to);
}

/* Unnamed code has no known entries, but a tail call to it leaves the stack as the caller found it. */
static bool is_entered(const struct guest_stack *stack, const struct block *to)
{
    return to->role == ROLE_ENTRY || (to->role == ROLE_UNNAMED && base_at_entry() == top_of(stack)->base);
}

static void branch(struct guest_stack *stack, const struct block *from, const struct block *to)
{
    /* An Arm call or return may have a condition. */
    bool taken = to->address != from->address + from->size || to->role == ROLE_ENTRY;
    bool elsewhere = to->function != top_of(stack)->function;
    bool returns = from->branch == BRANCH_RETURN && (taken || elsewhere);
    bool unwinds = from->branch == BRANCH_INDIRECT && elsewhere && !stack->stubs && !is_entered(stack, to);

    if (from->links && taken)
        push(stack, to, base_at_entry(), BY_CALL);
    else if (elsewhere && !returns && top_of(stack)->binds)
        replace_binder(stack, to);
    else if (returns || unwinds)
        land(stack, from, to);
    else if (elsewhere)
        jump(stack, from, to);
}

__attribute__((noinline)) static void arrive_slowly(struct guest_stack *stack, const struct block *from,
                                                    const struct block *to)
{
    if (!stack->activations.count) {
        push(stack, to, UINT64_MAX, BY_CALL);
    } else if (to->handles_signals && !guest_leads_to(from, to)) {
        push(stack, to, base_at_entry(), BY_SIGNAL);
    } else {
        branch(stack, from, to);

        /* A stub whose target is not bound yet jumps to a second stub, and that to the binder. */
        if (stack->stubs > 1)
            top_of(stack)->binds = true;
    }
}

void stacks_arrive(struct guest_stack *stack, const struct block *from, const struct block *to)
{
    uint32_t count = stack->activations.count;
    const struct guest_activation *end = stack->activations.at + count;
    bool usual =
        count > 1 && stack->stubs <= 1 && !atomic_load_explicit(&to->handles_signals, memory_order_relaxed);

    if (usual && from->links && to->role == ROLE_ENTRY)
        push(stack, to, base_at_entry(), BY_CALL);
    else if (usual && from->branch == BRANCH_RETURN && end[-2].function == to->function &&
             end[-1].arrival == BY_CALL && end[-1].base == machine_stack_pointer())
        pop_to(stack, count - 1);
    else
        arrive_slowly(stack, from, to);
    stack->stubs = 0;
}

void stacks_leave_handler(struct guest_stack *stack)
{
    for (uint32_t depth = stack->activations.count; depth--;)
        if (stack->activations.at[depth].arrival == BY_SIGNAL) {
            pop_to(stack, depth);
            return;
        }
}
