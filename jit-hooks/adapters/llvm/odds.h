/* Guesses which way a branch goes, from what the planner cannot see in the graph. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_ODDS_H
#define JIT_HOOKS_ADAPTERS_LLVM_ODDS_H

#include <llvm-c/Types.h>

/* Odds for each of a terminator's `count` successors. The caller frees them. NULL if memory ran out. */
float *odds_of_successors(LLVMValueRef terminator, unsigned count);

#endif
