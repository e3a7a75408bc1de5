/* What the steps of instrumenting one module share. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_JOB_H
#define JIT_HOOKS_ADAPTERS_LLVM_JOB_H

#include "jit-hooks/adapters/llvm/ir.h"

#include <iprof/emit.h>
#include <iprof/llvm.h>

#if defined(__x86_64__)
#define ON_X86_64 true
#else
#define ON_X86_64 false
#endif

/* A function that the module defines or uses. Intrinsics have none. */
struct callee {
    LLVMValueRef function;
    uint32_t id; /* A method if it is generated, else a helper. */
    iprof_block_id entry;
    bool generated;
    bool address_taken;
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
    bool all_by_hook; /* Count by calling hooks rather than inline, as on every machine but x86-64. */

    ARRAY(struct callee) callees;
    ir_numbering callee_numbers;
    ir_numbering targets;     /* The callees whose address is taken, by their type. */
    ir_numbering subprograms; /* The callees, by their debug information. */
    bool installs_handlers;
    iprof_stat_id arrivals, departures; /* 0 unless a signal may cut a block short; see unfinished.c. */
    iprof_opcode_id opcodes[128];
    bool by_hook;        /* As all_by_hook, for the function being rewritten. */
    LLVMValueRef shift;  /* Its one load of the thread's shift, or NULL if each add needs its own. */
    LLVMValueRef map;    /* The global that holds a struct module_map. */
    LLVMValueRef attach; /* The function that attaches a thread. It is made on first use. */
};

#endif
