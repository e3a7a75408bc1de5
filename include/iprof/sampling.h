/** CPU time, sampled when IPROF_TIME=1. */
#ifndef IPROF_SAMPLING_H
#define IPROF_SAMPLING_H

#include <iprof/iprof.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Whether IPROF_TIME=1. If not, the rest of this header does nothing. */
IPROF_API bool iprof_time_enabled(void);

/**
 * These bytes now hold code of a block or, where blocks are not known, of a method. Whatever was placed
 * there before keeps the time that it earned. Interpreters place nothing: their C hooks name the block.
 * A generated stub may be placed as a helper. One call places at most 1 GiB.
 */
IPROF_API void iprof_code_place(uint32_t block_or_method, const void *start, size_t size_bytes);

/** These bytes no longer hold generated code. Retiring a method implies it. */
IPROF_API void iprof_code_remove(const void *start, size_t size_bytes);

/** The helper's entry point, so that time in it and in what it calls is charged to it. */
IPROF_API void iprof_helper_set_address(iprof_helper_id helper, const void *function);

/**
 * A function that interprets blocks; there may be several. Only time in these is then a block's own: what
 * they call is a helper's or native code's. Without this, all of a thread's time outside helpers goes to the
 * last block that it entered, until iprof_block_enter(0).
 */
IPROF_API void iprof_interpreter_set_address(const void *function);

/**
 * Hooks: measure one call of a helper by the clock on the wall, blocked time included. Pass what the first
 * returns to the second. They do not count the call.
 */
IPROF_API uint64_t iprof_helper_enter(void);
IPROF_API void iprof_helper_leave(iprof_block_id from, iprof_helper_id helper, uint64_t entered);

#ifdef IPROF_DISABLE
#include <iprof/disabled/sampling.h>
#endif

#ifdef __cplusplus
}
#endif

#endif
