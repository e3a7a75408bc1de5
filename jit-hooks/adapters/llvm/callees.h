/* Registers a module's functions, and works out which calls come back. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_CALLEES_H
#define JIT_HOOKS_ADAPTERS_LLVM_CALLEES_H

#include "jit-hooks/adapters/llvm/job.h"

enum call_kind {
    CALL_RETURNS,   /* Exactly once. */
    CALL_MAY_LEAVE, /* So whatever follows it is another block. */
    CALL_JUMPS,     /* A tail call that must stay one, so the return after it happens first. */
};

/* Fills job->callees. False if memory ran out. */
bool callees_register(struct job *job);

/* For IPROF_CALLS=1, once it is known whether there are traps. */
void callees_find_leaves(struct job *job);

/* Each gives a demangled name, which the caller frees. NULL if memory ran out. */
char *symbol_demangle(const char *symbol);
char *callee_name(const struct callee *callee);

/* NULL for an indirect call, an intrinsic or inline assembly. */
const struct callee *callee_of(const struct job *job, LLVMValueRef call);

bool calls_generated(const struct job *job, LLVMValueRef call);
bool call_is_indirect(LLVMValueRef call);
enum call_kind call_kind_of(const struct job *job, LLVMValueRef call);

#endif
