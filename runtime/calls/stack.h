/*
 * A context's call stack, and the tree of the stacks that it has had. Each node of the tree is a keyed
 * counter.
 *
 * Counter 0 holds the instructions run since the last hook, which each hook moves to the node that was open.
 *
 * Recursion would make the tree endless, so it is folded. A node is outermost if its method was not active
 * already. Until the next outermost node, each pair of caller and callee gets one node, wherever it first
 * occurred. So a node's path always names exactly the active methods, and its parent is always its caller.
 * A node's `outermost` is the latest such node on its path, and its salt is a hash of that and of its method.
 */
#ifndef RUNTIME_CALLS_STACK_H
#define RUNTIME_CALLS_STACK_H

#include "runtime/host/buffer.h"
#include "runtime/threads/shards.h"

/* The latest activations are in a ring of two segments. The oldest of all is the host, and never ends. */
enum {
    SEGMENT_BYTES = 4096,
    SEGMENT_SIZE = SEGMENT_BYTES / sizeof(struct iprof_activation),
    RING_SIZE = 2 * SEGMENT_SIZE
};

struct call_stack {
    struct iprof_call_stack head; /* Inline hooks stay within one segment. */
    struct iprof_context *context;
    struct keyed_counter root; /* It stands for the host. */
    size_t node_count;
    struct iprof_activation *ring;
    volatile size_t spilled; /* How many segments were too old for the ring, and are in `spill`. */
    struct buffer spill;
    uint32_t forks; /* host.forks, when its nodes were last entered in the context's table. */
};

/* Makes the stack if need be. NULL if there is no room, with the profile marked incomplete. */
struct call_stack *stack_of(struct iprof_context *context);

/* Ends the activations at or below `frame`. */
void stack_unwind(struct call_stack *stack, uintptr_t frame);

/* The same, and then begins one there. `callee` is as ids_callee() gives it. */
void stack_enter(struct call_stack *stack, uint64_t callee, uintptr_t frame);

void stack_clear(struct iprof_context *context);

#endif
