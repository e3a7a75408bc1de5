/** The stack hooks of <iprof/calls.h> without the call, for interpreters written in C or C++. */
#ifndef IPROF_CALLS_INLINE_H
#define IPROF_CALLS_INLINE_H

#include <iprof/abi/call_stack.h>
#include <iprof/calls.h>
#include <iprof/inline.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef IPROF_DISABLE
#include <iprof/disabled/calls_inline.h>
#else

__attribute__((always_inline)) static inline void iprof_method_enter_inline(iprof_method_id method,
                                                                            uintptr_t frame)
{
    if (IPROF_LOADED && !iprof_stack_try_enter(method, frame))
        iprof_method_enter(method, frame);
}

__attribute__((always_inline)) static inline void iprof_method_leave_inline(uintptr_t frame)
{
    if (IPROF_LOADED && !iprof_stack_try_leave(frame))
        iprof_method_leave(frame);
}

#endif

#ifdef __cplusplus
}
#endif

#endif
