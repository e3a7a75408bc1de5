/*
 * A context's call stack, and the tree of the stacks that it has had.
 *
 * Counter 0 holds the instructions run since the last hook, which each hook moves to the node that was open.
 *
 * Recursion would make the tree endless, so it is folded. A node is outermost if its method was not active
 * already. Until the next outermost node, each pair of caller and callee gets one node, wherever it first
 * occurred. So a node's path always names exactly the active methods, and its parent is always its caller.
 */
#ifndef RUNTIME_CALLS_STACK_H
#define RUNTIME_CALLS_STACK_H

#include "runtime/shards.h"

#include <iprof/inline.h>

struct node {
    struct tally tally;     /* Found by its method and its caller's `place`. */
    uint64_t place;         /* A hash of its method and `outermost`. */
    struct node *outermost; /* The latest such node on its path, which may be itself. */
    struct node *earlier;   /* The same for its parent. */
};

struct activation {
    uintptr_t frame;
    struct node *node;
};

enum {
    RING_SIZE = 1024,
    SPILL_SIZE = RING_SIZE / 2
};

/* Activations too old for the ring, with repeats stored once. */
struct spill {
    char *bytes;
    size_t size, room;
};

struct call_stack {
    volatile int64_t depth; /* Activation 0 stands for the host, and never ends. */
    volatile int64_t floor; /* The oldest in the ring. */
    struct iprof_context *context;
    uint64_t *clock;
    struct entry *open; /* The TALLY_OPEN_FRAME. */
    struct spill spill;
    volatile struct activation ring[RING_SIZE];
};

/* Each returns NULL or false if there is no room, with the profile marked incomplete. */
struct call_stack *stack_of(struct iprof_context *context);
struct node *stack_add_node(struct call_stack *stack, struct node *caller, iprof_method_id method);
bool stack_spill(struct call_stack *stack);

/* Ends the activations at or below `frame`. */
void stack_unwind(struct call_stack *stack, uintptr_t frame);

void stack_after_fork(struct iprof_context *context);
void stack_clear(struct iprof_context *context);

static inline volatile struct activation *stack_at(struct call_stack *stack, int64_t depth)
{
    return &stack->ring[depth & (RING_SIZE - 1)];
}

/* Reads and zeroes the clock in a way that a signal handler cannot split. */
static inline uint64_t stack_take_clock(uint64_t *clock)
{
#if defined(__x86_64__)
    uint64_t taken = __atomic_load_n(clock, __ATOMIC_RELAXED);

    __asm__("1: cmpxchgq %2, %0; jne 1b"
            : "+m"(*clock), "+a"(taken)
            : "r"(0UL)
            : "cc"); /* xchg would lock. */
    return taken;
#else
    return __atomic_exchange_n(clock, 0, __ATOMIC_RELAXED);
#endif
}

static inline void stack_charge(struct call_stack *stack, const struct node *node)
{
    iprof_plain_add(&node->tally.entries[1].value, stack_take_clock(stack->clock));
}

/* Tells readers whose the clock is now. */
static inline void stack_open(struct call_stack *stack, const struct node *node)
{
    __atomic_store_n(&stack->open->value, (uint64_t)((char *)node->tally.entries - (char *)stack->open),
                     __ATOMIC_RELAXED);
}

#endif
