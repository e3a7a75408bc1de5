/* Counts an indirect call against its target. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_INDIRECT_H
#define JIT_HOOKS_ADAPTERS_LLVM_INDIRECT_H

#include "jit-hooks/adapters/llvm/job.h"

/* This splits the call's basic block, so it comes after everything that goes by blocks. */
void indirect_count(struct job *job, LLVMValueRef call, iprof_block_id from);

#endif
