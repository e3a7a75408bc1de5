/*
 * Counts executed instructions for IPROF_CALLS=1. An add to one word in every block would make a chain of
 * dependent stores. So the sum is kept as a register plus a constant, which changes the register only where
 * paths meet. It is flushed before anything that reads the clock, and once in each iteration of a loop.
 */
#include "jit-hooks/adapters/llvm/build.h"
#include "jit-hooks/adapters/llvm/rewrite.h"

void clock_add(struct job *job, LLVMValueRef instructions)
{
    if (job->leaf_counts)
        build_add(job, job->leaf_counts, sizeof(uint64_t), instructions);
    else
        build_counter_add(job, constant_64(job, 0), instructions);
}

static bool must_flush(const struct job *job, const struct body *body, uint32_t index)
{
    const struct piece *piece = &body->pieces.at[index];

    span_each (e, piece->edges)
        if (body->edges.at[e].to <= index) /* Every cycle has such an edge. */
            return true;
    if (piece->reads_clock || job->options.traps)
        return true;
    return !piece->edges.count && (job->leaf_counts || !LLVMIsAReturnInst(piece->last));
}

static LLVMValueRef build_sum(struct job *job, struct pending sum)
{
    LLVMValueRef constant = constant_64(job, sum.constant);

    return !sum.variable   ? constant
           : !sum.constant ? sum.variable
                           : LLVMBuildAdd(job->builder, sum.variable, constant, "");
}

/* A block with one way in takes its sum from there. Others need a phi, whose constant the first way in
 * decides. */
static void pass_on(struct job *job, const struct body *body, uint32_t from, struct pending sum)
{
    LLVMValueRef terminator = body->pieces.at[from].last;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(terminator);

    span_each (e, body->pieces.at[from].edges) {
        struct piece *to = &body->pieces.at[body->edges.at[e].to];

        if (to->ways_in == 1) {
            to->pending = sum;
            continue;
        }
        if (!LLVMCountIncoming(to->pending.variable) && body->edges.at[e].to > from)
            to->pending.constant = sum.variable ? sum.constant : 0;
        LLVMPositionBuilderBefore(job->builder, terminator);
        to->arriving = build_sum(job, (struct pending){sum.variable, sum.constant - to->pending.constant});
    }
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator);
         i++) { /* A switch may have several to one block. */
        struct piece *to =
            &body->pieces.at[ir_number_of(&body->first_pieces, LLVMGetSuccessor(terminator, i))];

        if (to->ways_in > 1)
            LLVMAddIncoming(to->pending.variable, &to->arriving, &block, 1);
    }
}

void clock_advance(struct job *job, const struct body *body)
{
    array_each (piece, &body->pieces) {
        if (piece->ways_in > 1) {
            LLVMPositionBuilderBefore(job->builder,
                                      LLVMGetFirstInstruction(LLVMGetInstructionParent(piece->top)));
            piece->pending.variable = LLVMBuildPhi(job->builder, job->i64, "");
        }
    }
    for (uint32_t i = 0; i < body->pieces.count; i++) {
        struct piece *piece = &body->pieces.at[i];
        struct pending sum = {piece->pending.variable, piece->pending.constant + piece->instructions};

        LLVMPositionBuilderBefore(job->builder, piece->top);
        if (must_flush(job, body, i)) {
            clock_add(job, build_sum(job, sum));
            sum = (struct pending){0};
        }
        if (LLVMIsAReturnInst(piece->last))
 piece->unflushed = sum.constant || sum.variable ? build_sum(job, sum) : NULL;
        else if (LLVMIsATerminatorInst(piece->last))
            pass_on(job, body, i, sum);
    }
}
