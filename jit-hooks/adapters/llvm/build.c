/* Splits basic blocks, to put a fast path in front of a call to a hook. */
#include "jit-hooks/adapters/llvm/build.h"

#include <llvm-c/DebugInfo.h>

#define LIKELY_WEIGHT 2000

LLVMBasicBlockRef build_block(struct job *job, LLVMValueRef function, LLVMBasicBlockRef next)
{
    LLVMBasicBlockRef block = next ? LLVMInsertBasicBlockInContext(job->context, next, "")
                                   : LLVMAppendBasicBlockInContext(job->context, function, "");

    LLVMPositionBuilderAtEnd(job->builder, block);
    LLVMSetCurrentDebugLocation2(job->builder, NULL);
    return block;
}

static void move_here(struct job *job, LLVMValueRef instruction)
{
    LLVMInstructionRemoveFromParent(instruction);
    LLVMInsertIntoBuilder(job->builder, instruction);
}

/* An alloca has a fixed place in the frame only while it is in the entry block. */
static void move_allocas(struct job *job, LLVMBasicBlockRef from)
{
    for (LLVMValueRef item = LLVMGetFirstInstruction(from), next; item; item = next) {
        next = LLVMGetNextInstruction(item);
        if (LLVMIsAAllocaInst(item) && LLVMIsAConstantInt(LLVMGetOperand(item, 0)))
            move_here(job, item);
    }
}

/*
 * Moves what precedes the instruction to a new block, and leaves the builder at that block's open end.
 * Returns the old block, which keeps its end, so that the phis of its successors stay right.
 */
static LLVMBasicBlockRef build_head(struct job *job, LLVMValueRef instruction)
{
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(instruction);
    LLVMValueRef function = LLVMGetBasicBlockParent(rest), terminator = LLVMGetBasicBlockTerminator(rest);
    LLVMBasicBlockRef head = build_block(job, function, rest);

    while (LLVMGetFirstInstruction(rest) != instruction)
        move_here(job, LLVMGetFirstInstruction(rest));
    if (head == LLVMGetEntryBasicBlock(function))
        move_allocas(job, rest);
    LLVMInstructionRemoveFromParent(terminator); /* Or replacing the block would change those phis too. */
    LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(rest), LLVMBasicBlockAsValue(head));
    LLVMPositionBuilderAtEnd(job->builder, rest);
    LLVMInsertIntoBuilder(job->builder, terminator);
    LLVMPositionBuilderAtEnd(job->builder, head);
    return rest;
}

static void build_likely_branch(struct job *job, LLVMValueRef condition, LLVMBasicBlockRef usual,
                                LLVMBasicBlockRef rare)
{
    LLVMMetadataRef weights[] = {
        LLVMMDStringInContext2(job->context, "branch_weights", strlen("branch_weights")),
        LLVMValueAsMetadata(LLVMConstInt(job->i32, LIKELY_WEIGHT, false)),
        LLVMValueAsMetadata(LLVMConstInt(job->i32, 1, false))};
    LLVMMetadataRef node = LLVMMDNodeInContext2(job->context, weights, COUNT_OF(weights));

    LLVMSetMetadata(LLVMBuildCondBr(job->builder, condition, usual, rare),
                    LLVMGetMDKindIDInContext(job->context, "prof", 4),
                    LLVMMetadataAsValue(job->context, node));
}

struct fast_path fast_path_begin(struct job *job, LLVMValueRef first, LLVMValueRef last)
{
    LLVMBasicBlockRef rest = build_head(job, first), head = LLVMGetInsertBlock(job->builder);
    LLVMBasicBlockRef slow = build_block(job, LLVMGetBasicBlockParent(rest), NULL);

    while (LLVMGetInstructionParent(last) == rest)
        move_here(job, LLVMGetFirstInstruction(rest));
    LLVMBuildBr(job->builder, rest);
    LLVMPositionBuilderAtEnd(job->builder, head);
    return (struct fast_path){job, slow, rest};
}

void fast_path_require(const struct fast_path *path, LLVMValueRef left, LLVMIntPredicate predicate,
                       LLVMValueRef right)
{
    struct job *job = path->job;
    LLVMBasicBlockRef next = LLVMInsertBasicBlockInContext(job->context, path->rest, "");

    build_likely_branch(job, LLVMBuildICmp(job->builder, predicate, left, right, ""), next, path->slow);
    LLVMPositionBuilderAtEnd(job->builder, next);
}

void fast_path_end(const struct fast_path *path)
{
    LLVMBuildBr(path->job->builder, path->rest);
}

LLVMValueRef fast_path_join(const struct fast_path *path, LLVMValueRef fast, LLVMValueRef slow)
{
    LLVMBuilderRef builder = path->job->builder;
    LLVMBasicBlockRef from[] = {LLVMGetInsertBlock(builder), path->slow};

    fast_path_end(path);
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(path->rest));

    LLVMValueRef either = LLVMBuildPhi(builder, LLVMTypeOf(fast), "");

    LLVMAddIncoming(either, (LLVMValueRef[]){fast, slow}, from, COUNT_OF(from));
    return either;
}
