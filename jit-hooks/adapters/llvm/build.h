/* The IR that instrumented code is made of. Each is inserted at the position of the job's builder. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_BUILD_H
#define JIT_HOOKS_ADAPTERS_LLVM_BUILD_H

#include "jit-hooks/adapters/llvm/job.h"

/* Adds a basic block before `next`, or last if that is NULL, and moves the builder into it. */
LLVMBasicBlockRef build_block(struct job *job, LLVMValueRef function, LLVMBasicBlockRef next);

/*
 * Moves what precedes the instruction to a new block, and leaves the builder at that block's open end.
 * Returns the block that holds the instruction.
 */
LLVMBasicBlockRef build_head(struct job *job, LLVMValueRef instruction);

void build_likely_branch(struct job *job, LLVMValueRef condition, LLVMBasicBlockRef usual,
                         LLVMBasicBlockRef rare);

/* Loads the thread's shift (see iprof_layout). NULL where %gs stands for it. */
LLVMValueRef build_shift(struct job *job);

/* Adds 1 to a counter, inline or by calling the hook of that name. Does nothing for id 0. */
void build_count(struct job *job, const char *hook, uint32_t id);

void build_stat_count(struct job *job, iprof_stat_id stat);

/* Adds to counter 0, the instruction clock, if the layout has one. */
void build_clock_add(struct job *job, LLVMValueRef instructions);

/* Gives the function a new entry that attaches the thread if need be. This one needs no position. */
void build_thread_check(struct job *job, LLVMValueRef function);

/* The hooks of <iprof/calls.h>. `hook` names the one that takes only a frame. */
void build_method_enter(struct job *job, iprof_method_id method);
void build_frame_hook(struct job *job, const char *hook);
void build_indirect_call_hook(struct job *job, iprof_block_id from, LLVMValueRef target);

#endif
