/* What instrumenting needs from loaded.c, the part of the adapter that runs with the generated code. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_LOADED_H
#define JIT_HOOKS_ADAPTERS_LLVM_LOADED_H

/* Registers the helper that stands for unknown targets, which the hook could not do safely. */
void loaded_expect_indirect_calls(void);

#endif
