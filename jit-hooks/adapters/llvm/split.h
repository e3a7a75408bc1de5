/* Puts a new basic block on each of some edges. LLVM's C API has no call for it. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_SPLIT_H
#define JIT_HOOKS_ADAPTERS_LLVM_SPLIT_H

#include "jit-hooks/adapters/llvm/ir.h"

struct split {
    LLVMBasicBlockRef from, to;
    LLVMBasicBlockRef between; /* Already ends with a branch to `to`. */
    LLVMValueRef last_phi;     /* For splits_apply() to use. */
};

typedef ARRAY(struct split) split_list;

/* Sends each edge through its new block. All at once, so that a wide switch or phi is visited once. */
void splits_apply(split_list *splits, LLVMBuilderRef builder, LLVMValueRef function);

#endif
