/*
 * Sums executed instructions for IPROF_CALLS=1. The sum is a register plus a constant, so the register
 * changes only where paths meet. It is charged to the current stack on return, before a call that may not
 * return, and in a loop once it has grown large.
 */
#include "jit-hooks/adapters/llvm/build.h"
#include "jit-hooks/adapters/llvm/rewrite.h"

/* So much, and one pass through a method, is how far a stack's count can lag. */
#define MOST_PENDING 4096

static bool closes_loop(const struct body *body, uint32_t index)
{
    span_each (e, body->pieces.at[index].edges)
        if (body->edges.at[e].to <= index) /* Every cycle has such an edge. */
            return true;
    return false;
}

static LLVMValueRef build_sum(struct job *job, struct pending sum)
{
    LLVMValueRef constant = constant_64(job, sum.constant);

    return !sum.variable   ? constant
           : !sum.constant ? sum.variable
                           : LLVMBuildAdd(job->builder, sum.variable, constant, "");
}

/* A block that only an earlier one leads to takes its sum from there. Others need a phi. */
static void add_phis(struct job *job, const struct body *body)
{
    array_each (edge, &body->edges) {
        struct piece *to = &body->pieces.at[edge->to];

        if (to->has_phi || (to->ways_in == 1 && edge->from < edge->to))
            continue;
        LLVMPositionBuilderBefore(job->builder, LLVMGetFirstInstruction(LLVMGetInstructionParent(to->top)));
        to->pending.variable = LLVMBuildPhi(job->builder, job->i64, "");
        to->has_phi = true;
    }
}

/* The first way in decides a phi's constant, and so needs no add. */
static void pass_on(struct job *job, const struct body *body, uint32_t from, struct pending sum)
{
    LLVMValueRef terminator = body->pieces.at[from].last;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(terminator);

    span_each (e, body->pieces.at[from].edges) {
        struct piece *to = &body->pieces.at[body->edges.at[e].to];

        if (!to->has_phi) {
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

        if (to->has_phi)
            LLVMAddIncoming(to->pending.variable, &to->arriving, &block, 1);
    }
}

/* Returns what is left of the sum after the piece. */
static struct pending charge(struct job *job, const struct body *body, uint32_t index, struct pending sum)
{
    struct piece *piece = &body->pieces.at[index];
    bool returns = piece->jump || LLVMIsAReturnInst(piece->last);

    if (piece->jump && piece->edges.count) /* The block that returns is bypassed. */
        sum.constant += body->pieces.at[body->edges.at[piece->edges.first].to].instructions;
    if (returns && !body->callee->is_leaf && !job->options.traps) {
        piece->uncharged = build_sum(job, sum);
    } else if (returns || piece->ends_in_call || !piece->edges.count || job->options.traps) {
        piece->charge_hook = stacks_charge(job, build_sum(job, sum));
    } else if (closes_loop(body, index)) {
        piece->looping =
            LLVMBuildFreeze(job->builder, build_sum(job, sum), ""); /* A place for pending_limit(). */
        return (struct pending){piece->looping, 0};
    } else {
        return sum;
    }
    return (struct pending){0};
}

void pending_sum(struct job *job, const struct body *body)
{
    add_phis(job, body);
    for (uint32_t i = 0; i < body->pieces.count; i++) {
        struct piece *piece = &body->pieces.at[i];
        struct pending sum = {piece->pending.variable, piece->pending.constant + piece->instructions};

        LLVMPositionBuilderBefore(job->builder, piece->top);
        sum = charge(job, body, i, sum);
        if (LLVMIsATerminatorInst(piece->last))
            pass_on(job, body, i, sum);
    }
}

void pending_limit(struct job *job, LLVMValueRef looping)
{
    LLVMValueRef sum = LLVMGetOperand(looping, 0);
    struct fast_path path = fast_path_begin(job, looping, looping);

    fast_path_require(&path, sum, LLVMIntULT, constant_64(job, MOST_PENDING));
    LLVMReplaceAllUsesWith(looping, fast_path_join(&path, sum, constant_64(job, 0)));
    LLVMPositionBuilderBefore(job->builder, looping);
    stacks_charge(job, sum);
    LLVMInstructionEraseFromParent(looping);
}
