/**
 * Instrument an LLVM module in one call (`pkg-config iprof-llvm`).
 *
 *     LLVMRunPasses(module, "default<O2>", machine, pass_options);
 *     iprof_llvm_instrument(module, NULL);
 *     ... compile and run it in this process ...
 *
 * Each defined function becomes a method, and each function that is only declared a helper. An instruction
 * is one of the IR as it was handed over. The code refers to iprof_* symbols, so let the JIT's linker find
 * those of the process. After iprof_use_gs(), the adds go through %gs, which is cheaper.
 */
#ifndef IPROF_LLVM_H
#define IPROF_LLVM_H

#include <iprof/plan.h>

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum iprof_llvm_counting {
    IPROF_LLVM_PLANNED,     /**< Inline adds in a few places. The cheapest, and it also gives every edge. */
    IPROF_LLVM_EVERY_BLOCK, /**< An inline add in every block. */
    IPROF_LLVM_BY_CALL,     /**< A call to iprof_block_enter() in every block. */
    IPROF_LLVM_PLANNED_BY_CALL, /**< Calls to the hooks, where the plan has a counter. */
} iprof_llvm_counting;

/** Zero is the default for each. */
typedef struct iprof_llvm_options {
    uint32_t size; /**< sizeof(iprof_llvm_options), so that it can grow. */
    iprof_llvm_counting counting;
    const char *module; /**< For reports. By default, the module's source file. */
    const char *tier;
    const iprof_history *history; /**< An earlier profile, to plan from. */
    const char *map_symbol;       /**< A name to export, for iprof_llvm_loaded(). */

    bool callers_attach; /**< Whoever calls an exported function has called iprof_thread_attach(). */
    bool traps;          /**< A signal handler may leave the code by longjmp, an exception or exit. */
} iprof_llvm_options;

/**
 * Register the module's functions and add counting to them. Call it after optimising, and with the same
 * exclusive use of the module's context that any pass needs. NULL options are the defaults.
 *
 * IPROF_OFF, or IPROF_INVALID for bad options or a module that is instrumented already, leaves it as it was.
 * After IPROF_NO_MEMORY it still runs, and the profile is marked incomplete.
 */
IPROF_API iprof_status iprof_llvm_instrument(LLVMModuleRef module, const iprof_llvm_options *options);

/**
 * Say where a module was linked, before it runs: `map` is the address of its `map_symbol`. Time sampling
 * needs this, and so does naming the target of an indirect call from another module. NULL does nothing.
 */
IPROF_API void iprof_llvm_loaded(void *map);

/** Retire the module's methods (see iprof_method_retire()). Call it before freeing the code. */
IPROF_API void iprof_llvm_unloaded(void *map);

/** The hooks that instrumented code calls where its fast paths fail. */

IPROF_API void iprof_llvm_call_indirect(void *map, iprof_block_id from, const void *target, void *entry);
IPROF_API void iprof_llvm_enter(iprof_method_id method, uintptr_t frame, uint64_t **counts);
IPROF_API void iprof_llvm_enter_leaf(iprof_method_id method, uintptr_t frame, uint64_t **counts);
IPROF_API void iprof_llvm_charge(uintptr_t frame, uint64_t instructions);
IPROF_API void iprof_llvm_leave(uintptr_t frame, uint64_t instructions);

#ifdef IPROF_DISABLE
#include <iprof/disabled/llvm.h>
#endif

#ifdef __cplusplus
}
#endif

#endif
