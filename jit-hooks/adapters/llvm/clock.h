/* Adds executed instructions to counter 0, which IPROF_CALLS=1 charges to the current stack. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_CLOCK_H
#define JIT_HOOKS_ADAPTERS_LLVM_CLOCK_H

#include "jit-hooks/adapters/llvm/body.h"

/* Call this before any edge is split. */
void clock_advance(struct job *job, const struct body *body);

#endif
