/* Adds counters and hooks to a function that has been read. rewrite_body() calls the other steps. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_REWRITE_H
#define JIT_HOOKS_ADAPTERS_LLVM_REWRITE_H

#include "jit-hooks/adapters/llvm/body.h"

/* False, with the function as it was, if memory ran out. */
bool rewrite_body(struct job *job, struct body *body);

/*
 * In pending.c. The first sums each piece's instructions for IPROF_CALLS=1; call it before any edge is split.
 * The second puts a fast path at a piece's `looping`.
 */
void pending_sum(struct job *job, const struct body *body);
void pending_limit(struct job *job, const struct piece *piece);

/*
 * In stacks.c. Call the first before anything is counted, and the second after. The third adds instructions
 * to the current stack, and returns its call to a hook, if it made one. The last gives the hooks their fast
 * paths.
 */
void stacks_arrive(struct job *job, struct body *body);
void stacks_depart(struct job *job, const struct body *body);
LLVMValueRef stacks_charge(struct job *job, LLVMValueRef instructions);
void stacks_speed_up(struct job *job, const struct body *body);

/* In stacks.c. Marks the profile if the module may run several native stacks in one context. */
void stacks_notice_fibers(const struct job *job);

/* In indirect.c. The first counts a call against its target, on a fast path. Call the second last of all. */
void indirect_count(struct job *job, LLVMValueRef call, iprof_block_id from);
void indirect_end(struct job *job);

/*
 * In unfinished.c. The first decides whether the module has traps or needs the others, once its callees are
 * known. Call the second before anything is counted, and the third after. Where unfinished_on_edge() is true,
 * add 1 to job->arrivals on that edge.
 */
void unfinished_prepare(struct job *job);
void unfinished_enter(struct job *job, const struct body *body);
void unfinished_leave(struct job *job, const struct body *body);
bool unfinished_on_edge(const struct job *job, const struct body *body, const iprof_plan_edge *edge);

#endif
