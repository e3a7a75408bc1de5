/** Hand over machine code, for the instruction mix, `--counter` filters and `iprof annotate`. */
#ifndef IPROF_CODE_H
#define IPROF_CODE_H

#include <iprof/emit.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Append `size_bytes` of code, which runs at `address`, to what the block executes on each run. The profile
 * keeps a copy, less any sequence from <iprof/emit.h>. Call it once jumps are patched.
 */
IPROF_API void iprof_block_add_code(iprof_block_id block, iprof_isa isa, uint64_t address, const void *bytes,
                                    size_t size_bytes);

/** The first byte of its block's code that an exit skips. Not needed when the unit is "machine". */
IPROF_API void iprof_exit_set_address(iprof_exit_id exit, uint64_t address);

#ifdef IPROF_DISABLE
#include <iprof/disabled/code.h>
#endif

#ifdef __cplusplus
}
#endif

#endif
