/** Calls between methods. Direct calls need no hook: see iprof_block_always_calls(). */
#ifndef IPROF_CALLS_H
#define IPROF_CALLS_H

#include <iprof/iprof.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Hook: count one call from `from` to a method or helper that is known only at run time. */
IPROF_API void iprof_call_indirect(iprof_block_id from, iprof_method_id callee);

/**
 * For an inline cache: a new site whose count stands for that many iprof_call_indirect(from, callee), at the
 * cost of one add each. It is as safe as a hook, and so gives 0 where it would have to wait: use
 * iprof_call_indirect() this time. Read it by iprof_counter_read(), and not in a snapshot.
 */
IPROF_API iprof_site_id iprof_indirect_site_register(iprof_block_id from, iprof_method_id callee);

/** Whether IPROF_CALLS=1. If not, the hooks below do nothing, and a JIT can leave them out. */
IPROF_API bool iprof_calls_enabled(void);

/**
 * Hook: an activation begins, before its entry block is counted. `frame` orders the activations of one
 * context as a stack pointer does: deeper is lower. If frames are on the heap, pass UINTPTR_MAX - 1 - depth.
 * Activations at or below it are over, whether they ended by a tail call, longjmp or an exception.
 *
 * Each context has its own stack. Give each fiber one; its instructions are not included in its resumer's.
 */
IPROF_API void iprof_method_enter(iprof_method_id method, uintptr_t frame);

/** Hook: the activation at `frame` returns, and any below it are over. */
IPROF_API void iprof_method_leave(uintptr_t frame);

/** Hook: control is back in the activation at `frame`, in a catch handler or after setjmp. */
IPROF_API void iprof_method_resume(uintptr_t frame);

#ifdef IPROF_DISABLE
#include <iprof/disabled/calls.h>
#endif

#ifdef __cplusplus
}
#endif

#endif
