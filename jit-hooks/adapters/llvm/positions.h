/* Gives iprof the source position of each instruction, with its chain of inlined functions. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_POSITIONS_H
#define JIT_HOOKS_ADAPTERS_LLVM_POSITIONS_H

#include "export/base/lookup.h"
#include "jit-hooks/adapters/llvm/body.h"

/* One inlined copy of a function, or of the part of it that is written in one file. */
struct inlined_copy {
    struct inlined_key {
        LLVMMetadataRef subprogram, file, call;
    } key;
    iprof_inline_id id;
};

/* For one function. */
struct source_positions {
    const struct job *job;
    iprof_method_id method;
    LLVMMetadataRef subprogram; /* NULL without debug information. */
    ARRAY(struct inlined_copy) copies;
    struct lookup index;
    bool out_of_memory;
};

/* Also sets the method's source file. */
void positions_begin(struct source_positions *positions, const struct job *job, const struct callee *callee);

void positions_add(struct source_positions *positions, iprof_block_id block, const struct piece *piece);

/* False if memory ran out. */
bool positions_end(struct source_positions *positions);

#endif
