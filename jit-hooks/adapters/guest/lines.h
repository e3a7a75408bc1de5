/* Source lines and inlined functions, from a file's DWARF. Only one thread may use a file's at a time. */
#ifndef JIT_HOOKS_ADAPTERS_GUEST_LINES_H
#define JIT_HOOKS_ADAPTERS_GUEST_LINES_H

#include "jit-hooks/adapters/guest/image.h"

/* Gives the function's new compilation its source file. */
void lines_describe_function(struct guest_function *function);

/* Gives a new block its positions. `sizes` has the size of each of its instructions. */
void lines_describe_block(const struct guest_function *function, iprof_block_id block, uint32_t offset,
                          const uint8_t *sizes, uint32_t count);

void lines_free(struct debug_info *info);

#endif
