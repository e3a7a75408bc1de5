/* iprof-lli: compiles a C or C++ program's IR with ORC, and runs it with counting. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_LLI_LLI_H
#define JIT_HOOKS_ADAPTERS_LLVM_LLI_LLI_H

#include "jit-hooks/adapters/llvm/lli/versions.h"

#include <llvm-c/LLJIT.h>

#include <stdbool.h>

/* The status for a program that could not be started, as env and timeout have it. */
#define STATUS_FAILED 125

/* Lists of functions by priority, each ended by NULL. */
#define CONSTRUCTORS_SYMBOL "lli.constructors"
#define DESTRUCTORS_SYMBOL "lli.destructors"

/* Prints one line, and exits with STATUS_FAILED. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
void must(LLVMErrorRef error);

/* Reads bitcode or text, and gives it what the C library's start-up files would. */
LLVMModuleRef program_read(LLVMContextRef context, const char *path);

/* Renames the functions that the next call defines. After instrumenting, so that reports show real names. */
void program_use_start_up_aliases(LLVMModuleRef module);
void program_define_start_up_symbols(LLVMOrcLLJITRef jit);

/* Makes a JIT that holds the module, which it takes. `cache` is a folder for machine code, or NULL. */
LLVMOrcLLJITRef jit_start(LLVMModuleRef module, LLVMOrcThreadSafeContextRef context, const char *cache);

/* The first of these compiles and links the module. */
void *jit_find(LLVMOrcLLJITRef jit, const char *symbol);

#endif
