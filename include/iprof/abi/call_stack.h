/**
 * ABI: what the inline hooks of <iprof/calls_inline.h> read and write. Use nothing here directly.
 *
 * The layout has a number. A library fills in the thread's pointer only for the layout that it has itself, so
 * hooks that were compiled for another find NULL there, and call the library instead.
 */
#ifndef IPROF_ABI_CALL_STACK_H
#define IPROF_ABI_CALL_STACK_H

#include <iprof/abi/thread.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    IPROF_STACK_LAYOUT = 1,
    IPROF_STACK_LAYOUTS = 4
};

/** One distinct call stack. */
struct iprof_stack_node {
    uint64_t key;     /**< Its caller's `salt` plus its method's identity. */
    uint64_t *counts; /**< Its entries, and its instructions. */
    uint64_t salt;
    uint64_t name; /**< How readers of the profile know it. */
};

struct iprof_activation {
    uintptr_t frame;
    struct iprof_stack_node *node;
};

struct iprof_call_stack {
    volatile struct iprof_activation *volatile top;
    uintptr_t edge_mask;    /**< See iprof_stack_at_edge(). */
    uint64_t *clock;        /**< The instructions since the last hook. */
    uint64_t *open;         /**< The name of the node that those belong to. */
    volatile uint64_t mask; /**< Written after `cache` and read before, so it is never too large. */
    struct iprof_stack_node **volatile cache; /**< By `key & mask`: some node, often the one with that key. */
    const uint64_t *identities;               /**< Of the `method_count` methods from `first_method` on. */
    uint32_t first_method, method_count;
};

#ifndef IPROF_DISABLE

#ifndef IPROF_EMBED_H
/** By layout: the current context's stack, or NULL until the library has looked it up. */
IPROF_API extern __thread struct iprof_call_stack *iprof_this_stack[IPROF_STACK_LAYOUTS]
    __attribute__((tls_model("initial-exec")));

#define iprof_thread_stack() (iprof_this_stack[IPROF_STACK_LAYOUT])
#endif

/** Moves the clock's instructions to one node, and says that the next are another's. */
static inline void iprof_stack_switch(struct iprof_call_stack *stack, const struct iprof_stack_node *from,
                                      const struct iprof_stack_node *to)
{
    uint64_t *clock = stack->clock, *open = stack->open, *counts = from->counts, name = to->name;

    /* A signal handler's hooks may move the same ones meanwhile. The clock is then negative, and the next
     * trip gives them back. */
    for (uint64_t taken; (taken = __atomic_load_n(clock, __ATOMIC_RELAXED)) != 0;) {
        iprof_plain_add(clock, -taken);
        iprof_plain_add(&counts[1], taken);
    }
    __atomic_store_n(open, name, __ATOMIC_RELAXED);
}

static inline void iprof_stack_push(struct iprof_call_stack *stack, volatile struct iprof_activation *next,
                                    const struct iprof_stack_node *caller, struct iprof_stack_node *node,
                                    uintptr_t frame)
{
    uint64_t *counts = node->counts;

    if (node != caller)
        iprof_stack_switch(stack, caller, node);
    iprof_plain_add(counts, 1);

    /* A signal handler's calls must find it whole once it is on top, and may overwrite it until then. */
    next->frame = frame;
    next->node = node;
    stack->top = next;
    next->frame = frame;
    next->node = node;
}

/** Activations lie in aligned segments. Only the library pushes or pops the first of each. */
static inline bool iprof_stack_at_edge(const struct iprof_call_stack *stack,
                                       const volatile struct iprof_activation *activation)
{
    return !((uintptr_t)activation & stack->edge_mask);
}

/** Each handles the usual case, or does nothing and returns false. */
__attribute__((always_inline)) static inline bool iprof_stack_try_enter(uint32_t method, uintptr_t frame)
{
    struct iprof_call_stack *stack = iprof_thread_stack();

    if (__builtin_expect(!stack || method - stack->first_method >= stack->method_count, 0))
        return false;

    volatile struct iprof_activation *top = stack->top;
    struct iprof_stack_node *caller = top->node;
    uint64_t key =
        caller->salt + __atomic_load_n(&stack->identities[method - stack->first_method], __ATOMIC_RELAXED);
    uint64_t mask = stack->mask;
    struct iprof_stack_node *node = stack->cache[key & mask];

    if (__builtin_expect(node->key != key || top->frame <= frame || iprof_stack_at_edge(stack, top + 1), 0))
        return false;
    iprof_stack_push(stack, top + 1, caller, node, frame);
    return true;
}

__attribute__((always_inline)) static inline bool iprof_stack_try_leave(uintptr_t frame)
{
    struct iprof_call_stack *stack = iprof_thread_stack();

    if (__builtin_expect(!stack, 0))
        return false;

    volatile struct iprof_activation *top = stack->top;

    if (__builtin_expect(top->frame != frame || iprof_stack_at_edge(stack, top), 0))
        return false;

    const struct iprof_stack_node *node = top->node, *caller = top[-1].node;

    if (node != caller)
        iprof_stack_switch(stack, node, caller);
    stack->top = top - 1;
    return true;
}

#endif

#ifdef __cplusplus
}
#endif

#endif
