/* Adds counters and hooks to a function that has been read. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_REWRITE_H
#define JIT_HOOKS_ADAPTERS_LLVM_REWRITE_H

#include "jit-hooks/adapters/llvm/body.h"

/* False, with the function as it was, if memory ran out. */
bool rewrite_body(struct job *job, const struct body *body);

#endif
