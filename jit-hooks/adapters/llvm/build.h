/*
 * The IR that instrumented code is made of. Each is inserted at the position of the job's builder. Addresses
 * are 64-bit integers, which suits both the typed pointers of LLVM 14 and the opaque ones of later versions.
 */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_BUILD_H
#define JIT_HOOKS_ADAPTERS_LLVM_BUILD_H

#include "jit-hooks/adapters/llvm/job.h"

static inline LLVMValueRef constant_32(const struct job *job, uint32_t value)
{
    return LLVMConstInt(job->i32, value, false);
}

static inline LLVMValueRef constant_64(const struct job *job, int64_t value)
{
    return LLVMConstInt(job->i64, (uint64_t)value, true);
}

/* ---- Memory, in memory.c. Every access is volatile, so that none is moved, merged or dropped. ---- */

LLVMValueRef build_load(struct job *job, LLVMTypeRef type, LLVMValueRef base, int64_t offset);
void build_store(struct job *job, LLVMValueRef value, LLVMValueRef base, int64_t offset);

/* One of the library's thread-local words, by its offset from the thread pointer. */
LLVMValueRef build_thread_load(struct job *job, LLVMTypeRef type, int32_t offset);

/* No signal handler can split this. */
void build_add(struct job *job, LLVMValueRef base, int64_t offset, LLVMValueRef step);

/* Loads the thread's shift (see iprof_layout). NULL where %gs stands for it. */
LLVMValueRef build_shift(struct job *job);

/* `id` is 64 bits wide, and need not be a constant. */
void build_counter_add(struct job *job, LLVMValueRef id, LLVMValueRef step);

/* ---- Hooks, in hooks.c ---- */

/* Calls a function of the library that returns nothing. The cold form keeps the caller's registers. */
LLVMValueRef build_hook(struct job *job, const char *name, LLVMValueRef *arguments, unsigned count);
LLVMValueRef build_cold_hook(struct job *job, const char *name, LLVMValueRef *arguments, unsigned count);

/* Adds 1 to a counter, inline or by calling the hook of that name. Does nothing for id 0. */
void build_count(struct job *job, const char *hook, uint32_t id);

void build_stat_count(struct job *job, iprof_stat_id stat);

/* Gives the function a new entry that attaches the thread if need be. This one needs no position. */
void build_thread_check(struct job *job, LLVMValueRef function);

/* ---- Control flow, in build.c ---- */

/* Adds a basic block before `next`, or last if that is NULL, and moves the builder into it. */
LLVMBasicBlockRef build_block(struct job *job, LLVMValueRef function, LLVMBasicBlockRef next);

/* Code that does what a call to a hook would, in the usual case. */
struct fast_path {
    struct job *job;
    LLVMBasicBlockRef slow, rest;
};

/*
 * Moves the instructions from `first` to `last` aside, as the slow path, and leaves the builder where they
 * were. This splits their basic block, so it comes after every step that goes by blocks.
 */
struct fast_path fast_path_begin(struct job *job, LLVMValueRef first, LLVMValueRef last);

/* Goes on if the comparison holds, and otherwise takes the slow path. */
void fast_path_require(const struct fast_path *path, LLVMValueRef left, LLVMIntPredicate predicate,
                       LLVMValueRef right);

/* The second form gives a value that is `fast` or `slow` according to the path taken. */
void fast_path_end(const struct fast_path *path);
LLVMValueRef fast_path_join(const struct fast_path *path, LLVMValueRef fast, LLVMValueRef slow);

#endif
