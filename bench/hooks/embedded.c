/* The hooks as a VM that vendors iprof_embed.h compiles them. Its loader finds the library that is linked. */
#define IPROF_IMPLEMENTATION
#include <iprof_embed.h>

#include "bench/hooks/loops.h"

DEFINE_LOOP(hook_call, iprof_block_enter(ID(i)))
DEFINE_LOOP(hook_inline, iprof_block_enter_inline(ID(i)))

const struct embedded_forms embedded = {hook_call, hook_inline, iprof_emit_block_enter};
