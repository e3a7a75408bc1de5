/*
 * Keeps counter 0, the instruction clock, up to date. An add to that one word in every block would make a
 * chain of dependent stores. So instructions are summed in a register, and the sum is flushed to the counter
 * before anything that reads the clock and once in each iteration of a loop.
 */
#include "jit-hooks/adapters/llvm/build.h"
#include "jit-hooks/adapters/llvm/rewrite.h"

static bool must_flush(const struct job *job, const struct body *body, uint32_t index)
{
    const struct piece *piece = &body->pieces.at[index];

    span_each (e, piece->edges)
        if (body->edges.at[e].to <= index) /* Every cycle has such an edge. */
            return true;
    return piece->reads_clock || !piece->edges.count || job->options.traps;
}

/* Gives each piece the sum that is pending when it starts. That is zero at the entry and after a call. */
static void add_phis(struct job *job, const struct body *body)
{
    array_each (piece, &body->pieces)
        piece->pending = LLVMConstNull(job->i64);
    ir_blocks (block, body->callee->function) {
        struct piece *piece = &body->pieces.at[ir_number_of(&body->first_pieces, block)];

        if (piece->ways_in) {
            LLVMPositionBuilderBefore(job->builder, LLVMGetFirstInstruction(block));
            piece->pending = LLVMBuildPhi(job->builder, job->i64, "");
        }
    }
}

static void pass_on(const struct body *body, LLVMValueRef terminator, LLVMValueRef pending)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(terminator);

    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
        uint32_t next = ir_number_of(&body->first_pieces, LLVMGetSuccessor(terminator, i));

        LLVMAddIncoming(body->pieces.at[next].pending, &pending, &block, 1);
    }
}

void clock_advance(struct job *job, const struct body *body)
{
    add_phis(job, body);
    for (uint32_t i = 0; i < body->pieces.count; i++) {
        const struct piece *piece = &body->pieces.at[i];

        LLVMPositionBuilderBefore(job->builder, piece->top);

        LLVMValueRef size = LLVMConstInt(job->i64, piece->instructions, false);
        LLVMValueRef pending = LLVMBuildAdd(job->builder, piece->pending, size, "");

        if (must_flush(job, body, i)) {
            build_clock_add(job, pending);
            pending = LLVMConstNull(job->i64);
        }
        if (LLVMIsATerminatorInst(piece->last))
            pass_on(body, piece->last, pending);
    }
}
