/** The stack hooks of <iprof/calls.h> without the call, for interpreters written in C or C++. */
#ifndef IPROF_CALLS_INLINE_H
#define IPROF_CALLS_INLINE_H

#include <iprof/calls.h>
#include <iprof/inline.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef IPROF_DISABLE
#pragma GCC system_header
// clang-format off
static inline void iprof_method_enter_inline(iprof_method_id method, uintptr_t frame) {}
static inline void iprof_method_leave_inline(uintptr_t frame) {}
// clang-format on
#else

/* ---- ABI: the hooks at the end are compiled into hosts. Use nothing here directly. ---- */

/** Counts that are found by a hash. Each distinct call stack has one. */
struct iprof_tally {
    uint64_t hash;    /**< For a call stack: its caller's `place` plus its method. */
    uint64_t *counts; /**< For a call stack: its entries, and at IPROF_SECOND_COUNT its instructions. */
    struct iprof_tally *chain;
    uint64_t place;
};

struct iprof_tally_index {
    volatile uint64_t mask; /**< Written after `buckets` and read before, so it is never too large. */
    struct iprof_tally **volatile buckets;
};

struct iprof_activation {
    uintptr_t frame;
    struct iprof_tally *tally;
};

struct iprof_call_stack {
    volatile struct iprof_activation *volatile top;
    uint64_t *clock; /**< Counter 0: the instructions since the last hook. */
    uint64_t *open;  /**< Tells readers whose those are. */
    const struct iprof_tally_index *index;
};

enum {
    IPROF_SECOND_COUNT = 3,
    IPROF_STACK_SEGMENT_BYTES =
        4096 /**< Activations lie in aligned segments, which only the library crosses. */
};

/** The current context's, or NULL until the library has looked it up. */
IPROF_API extern __thread struct iprof_call_stack *iprof_this_stack
    __attribute__((tls_model("initial-exec")));

static inline struct iprof_tally *iprof_stack_find(const struct iprof_call_stack *stack,
                                                   const struct iprof_tally *caller, iprof_method_id method)
{
    uint64_t hash = caller->place + method, mask = stack->index->mask;
    struct iprof_tally *tally = stack->index->buckets[hash & mask];

    while (tally && __builtin_expect(tally->hash != hash, 0))
        tally = tally->chain;
    return tally;
}

/** Move the clock's instructions to one call stack, and say that the next are another's. */
static inline void iprof_stack_switch(struct iprof_call_stack *stack, uint64_t *from_counts,
                                      const uint64_t *to_counts)
{
    uint64_t *clock = stack->clock, *open = stack->open;
#if defined(__x86_64__)
    uint64_t taken = __atomic_load_n(clock, __ATOMIC_RELAXED);

    /* No signal handler can split this, and unlike xchg it does not lock. */
    __asm__("1: cmpxchgq %2, %0; jne 1b" : "+m"(*clock), "+&a"(taken) : "r"(0UL) : "cc");
#else
    uint64_t taken = __atomic_exchange_n(clock, 0, __ATOMIC_RELAXED);
#endif
    iprof_plain_add(&from_counts[IPROF_SECOND_COUNT], taken);
    __atomic_store_n(open, (uintptr_t)to_counts, __ATOMIC_RELAXED);
}

static inline void iprof_stack_push(struct iprof_call_stack *stack, volatile struct iprof_activation *next,
                                    const struct iprof_tally *caller, struct iprof_tally *tally,
                                    uintptr_t frame)
{
    uint64_t *counts = tally->counts;

    if (tally != caller)
        iprof_stack_switch(stack, caller->counts, counts);
    iprof_plain_add(counts, 1);

    /* A signal handler's calls must find it whole once it is on top, and may overwrite it until then. */
    next->frame = frame;
    next->tally = tally;
    stack->top = next;
    next->frame = frame;
    next->tally = tally;
}

/** Each handles the usual case, or does nothing and returns false. */
__attribute__((always_inline)) static inline bool iprof_stack_try_enter(iprof_method_id method,
                                                                        uintptr_t frame)
{
    struct iprof_call_stack *stack = iprof_this_stack;

    if (__builtin_expect(!stack, 0))
        return false;

    volatile struct iprof_activation *top = stack->top;
    struct iprof_tally *caller = top->tally, *tally = iprof_stack_find(stack, caller, method);

    if (__builtin_expect(!tally || top->frame <= frame || !((uintptr_t)(top + 1) % IPROF_STACK_SEGMENT_BYTES),
                         0))
        return false;
    iprof_stack_push(stack, top + 1, caller, tally, frame);
    return true;
}

__attribute__((always_inline)) static inline bool iprof_stack_try_leave(uintptr_t frame)
{
    struct iprof_call_stack *stack = iprof_this_stack;

    if (__builtin_expect(!stack, 0))
        return false;

    volatile struct iprof_activation *top = stack->top;

    if (__builtin_expect(top->frame != frame || !((uintptr_t)top % IPROF_STACK_SEGMENT_BYTES), 0))
        return false;

    const struct iprof_tally *tally = top->tally, *caller = top[-1].tally;

    if (tally != caller)
        iprof_stack_switch(stack, tally->counts, caller->counts);
    stack->top = top - 1;
    return true;
}

/* ---- The hooks ---- */

__attribute__((always_inline)) static inline void iprof_method_enter_inline(iprof_method_id method,
                                                                            uintptr_t frame)
{
    if (!iprof_stack_try_enter(method, frame))
        iprof_method_enter(method, frame);
}

__attribute__((always_inline)) static inline void iprof_method_leave_inline(uintptr_t frame)
{
    if (!iprof_stack_try_leave(frame))
        iprof_method_leave(frame);
}

#endif

#ifdef __cplusplus
}
#endif

#endif
