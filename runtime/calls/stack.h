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

#include "runtime/threads/shards.h"

struct stack_node {
    struct keyed_counter tally;   /* Its `place` is a hash of its method and `outermost`. */
    struct stack_node *outermost; /* The latest such node on its path, which may be itself. */
    struct stack_node *earlier;   /* The same for its parent. */
};

/* The latest activations are in a ring of two segments. The oldest of all is the host, and never ends. */
enum {
    SEGMENT_SIZE = IPROF_STACK_SEGMENT_BYTES / sizeof(struct iprof_activation),
    RING_SIZE = 2 * SEGMENT_SIZE
};

/* Segments too old for the ring, with repeats stored once. */
struct spill {
    char *bytes;
    size_t size, room;
};

struct call_stack {
    struct iprof_call_stack head;
    struct iprof_context *context;
    struct iprof_activation *ring;
    volatile size_t spilled; /* Segments. */
    struct spill spill;
};

/* NULL if there is no room, with the profile marked incomplete. */
struct call_stack *stack_of(struct iprof_context *context);

/* Ends the activations at or below `frame`. */
void stack_unwind(struct call_stack *stack, uintptr_t frame);

/* The same, and then begins one there. */
void stack_enter(struct call_stack *stack, iprof_method_id method, uintptr_t frame);

void stack_after_fork(struct iprof_context *context);
void stack_clear(struct iprof_context *context);

#endif
