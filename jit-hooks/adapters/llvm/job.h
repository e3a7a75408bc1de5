/* What the steps of instrumenting one module share. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_JOB_H
#define JIT_HOOKS_ADAPTERS_LLVM_JOB_H

#include "jit-hooks/adapters/llvm/ir.h"

#include <iprof/emit.h>
#include <iprof/llvm.h>

#if defined(__x86_64__) || defined(__aarch64__)
#define CAN_INLINE true
#else
#define CAN_INLINE false
#endif

/* A function that the module defines or uses. Intrinsics have none. */
struct callee {
    LLVMValueRef function;
    uint32_t id; /* A method if it is generated, else a helper. */
    iprof_block_id entry;
    bool generated;
    bool address_taken;
    bool by_hook;    /* It counts by calling hooks, and not inline. */
    bool is_leaf;    /* It counts inline, and nothing that it calls can reach a hook. */
    bool returns;    /* It returns to its caller exactly once for each call. */
    bool tails_stop; /* No chain of tail calls from it can go round in a circle. */
};

struct job {
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTypeRef i32, i64, pointer;
    iprof_llvm_options options;
    iprof_layout layout;
    bool all_by_hook; /* The options ask for that, or there are no inline forms for this machine. */

    ARRAY(struct callee) callees;
    ir_numbering callee_numbers;
    ir_numbering subprograms; /* The callees, by their debug information. */

    iprof_stat_id arrivals, departures; /* 0 unless a signal may cut a block short; see unfinished.c. */
    iprof_opcode_id opcodes[128];
    LLVMValueRef map;        /* The global that holds a struct module_map. */
    LLVMValueRef call_cache; /* The global for indirect calls, or NULL; see indirect.c. */
    uint32_t cached_calls;

    /* Of the function being rewritten. */
    bool by_hook, is_leaf;
    LLVMValueRef shift;  /* Its one load of the thread's shift, or NULL if each add needs its own. */
    LLVMValueRef counts; /* With IPROF_CALLS=1: the address of its stack's counts, as they were on entry. */
};

#endif
