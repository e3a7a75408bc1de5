/* The parts of ORC's C API that differ between LLVM 14 and 22. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_LLI_VERSIONS_H
#define JIT_HOOKS_ADAPTERS_LLVM_LLI_VERSIONS_H

#include <llvm-c/Core.h>
#include <llvm-c/Orc.h>
#include <llvm/Config/llvm-config.h>

#if LLVM_VERSION_MAJOR < 15
typedef LLVMJITCSymbolMapPair LLVMOrcCSymbolMapPair;
#endif

/* Makes a context, and returns the thread-safe one that owns it. */
static inline LLVMOrcThreadSafeContextRef orc_context_new(LLVMContextRef *context)
{
#if LLVM_VERSION_MAJOR < 21
    LLVMOrcThreadSafeContextRef owner = LLVMOrcCreateNewThreadSafeContext();

    *context = LLVMOrcThreadSafeContextGetContext(owner);
    return owner;
#else
    *context = LLVMContextCreate();
    return LLVMOrcCreateNewThreadSafeContextFromLLVMContext(*context);
#endif
}

#endif
