/*
 * Counts indirect calls. A module seldom takes the address of more than a few functions of one type.
 * Comparing the target with each, and counting a call site for the one that matches, costs far less than the
 * hook, which handles any other target.
 */
#include "jit-hooks/adapters/llvm/build.h"
#include "jit-hooks/adapters/llvm/map.h"
#include "jit-hooks/adapters/llvm/rewrite.h"

#define MOST_GUESSES 8

/* Leaves the builder where the guess was wrong. */
static void guess(struct job *job, LLVMValueRef call, iprof_block_id from, const struct callee *callee)
{
    LLVMBasicBlockRef asking = LLVMGetInsertBlock(job->builder), rest = LLVMGetInstructionParent(call);
    LLVMValueRef function = LLVMGetBasicBlockParent(rest), target = LLVMGetCalledValue(call);
    LLVMValueRef same = LLVMBuildICmp(job->builder, LLVMIntEQ, target,
                                      LLVMConstPointerCast(callee->function, LLVMTypeOf(target)), "");
    LLVMBasicBlockRef right = build_block(job, function, rest);

    build_count(job, "iprof_site_call", iprof_site_register(from, callee->id));
    LLVMBuildBr(job->builder, rest);

    LLVMBasicBlockRef wrong = build_block(job, function, rest);

    LLVMPositionBuilderAtEnd(job->builder, asking);
    build_likely_branch(job, same, right, wrong);
    LLVMPositionBuilderAtEnd(job->builder, wrong);
}

void indirect_count(struct job *job, LLVMValueRef call, iprof_block_id from)
{
    struct span guesses = ir_numbers_of(&job->targets, LLVMGetCalledFunctionType(call));

    loaded_expect_indirect_calls();
    if (!guesses.count || guesses.count > MOST_GUESSES) {
        LLVMPositionBuilderBefore(job->builder, call);
        build_indirect_call_hook(job, from, LLVMGetCalledValue(call));
        return;
    }

    LLVMBasicBlockRef rest = build_head(job, call);

    span_each (row, guesses)
        guess(job, call, from, &job->callees.at[job->targets.at[row].number]);
    build_indirect_call_hook(job, from, LLVMGetCalledValue(call));
    LLVMBuildBr(job->builder, rest);
}
