/*
 * Sums executed instructions for IPROF_CALLS=1. The sum is a register plus a constant, so the register
 * changes only where paths meet. It is charged to the current stack on
 * return, before a call that may not return, and in a loop once it has grown large. The constant is
 * MOST_PENDING or more, so the register's sign tells when that is.
 */
#include "jit-hooks/adapters/llvm/build.h"
#include "jit-hooks/adapters/llvm/rewrite.h"

/* So much, and two passes through a method, is how far a stack's count can lag. */
#define MOST_PENDING 4096

static LLVMValueRef build_sum(struct job *job, struct pending sum)
{
    LLVMValueRef constant = constant_64(job, sum.constant);

    return !sum.variable   ? constant
           : !sum.constant ? sum.variable
                           : LLVMBuildAdd(job->builder, sum.variable, constant, "");
}

/* A block that has one way in takes its sum from there. Others need a phi. */
static void add_phi(struct job *job, struct piece *piece)
{
    if (piece->ways_in < 2 && !piece->heads_loop)
        return;
    LLVMPositionBuilderBefore(job->builder, LLVMGetFirstInstruction(LLVMGetInstructionParent(piece->top)));
    piece->phi = LLVMBuildPhi(job->builder, job->i64, "");
    piece->starting = (struct pending){piece->phi, MOST_PENDING};
}

/* Returns what is left of the sum after the piece. */
static struct pending charge(struct job *job, const struct body *body, struct piece *piece)
{
    struct pending sum = {piece->starting.variable, piece->starting.constant + piece->instructions};
    bool returns = piece->jump || LLVMIsAReturnInst(piece->last);

    LLVMPositionBuilderBefore(job->builder, piece->top);
    if (piece->jump && piece->edges.count) /* The block that returns is bypassed. */
        sum.constant += body->pieces.at[body->edges.at[piece->edges.first].to].instructions;
    if (returns && !body->callee->is_leaf && !job->options.traps) {
        piece->uncharged = build_sum(job, sum);
    } else if (returns || piece->ends_in_call || !piece->edges.count || job->options.traps) {
        piece->charge_hook = stacks_charge(job, build_sum(job, sum));
    } else {
        if (piece->heads_loop) /* A place for pending_limit(). */
            sum.variable = piece->looping = LLVMBuildFreeze(job->builder, sum.variable, "");
        return sum;
    }
    return (struct pending){0};
}

/* Hands the sum to the pieces that come next. The first register to reach a phi decides its constant. */
static void pass_on(const struct body *body, const struct piece *from)
{
    span_each (e, from->edges) {
        struct piece *to = &body->pieces.at[body->edges.at[e].to];
        bool undecided = to->rank > from->rank && to->starting.constant == MOST_PENDING;

        if (!to->phi)
            to->starting = from->ending;
        else if (undecided && from->ending.variable)
            to->starting.constant = from->ending.constant;
    }
}

static void feed_phis(struct job *job, const struct body *body, const struct piece *from)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(from->last);

    LLVMPositionBuilderBefore(job->builder, from->last);
    span_each (e, from->edges) {
        struct piece *to = &body->pieces.at[body->edges.at[e].to];

        if (to->phi)
            to->arriving = build_sum(
                job, (struct pending){from->ending.variable, from->ending.constant - to->starting.constant});
    }
    for (unsigned i = 0; i < LLVMGetNumSuccessors(from->last); i++) { /* A switch may repeat a block. */
        struct piece *to =
            &body->pieces.at[ir_number_of(&body->first_pieces, LLVMGetSuccessor(from->last, i))];

        if (to->phi)
            LLVMAddIncoming(to->phi, &to->arriving, &block, 1);
    }
}

void pending_sum(struct job *job, const struct body *body)
{
    array_each (piece, &body->pieces)
        add_phi(job, piece);
    array_each (index, &body->order) {
        struct piece *piece = &body->pieces.at[*index];

        piece->ending = charge(job, body, piece);
        pass_on(body, piece);
    }
    array_each (piece, &body->pieces)
        if (LLVMIsATerminatorInst(piece->last))
            feed_phis(job, body, piece);
}

void pending_limit(struct job *job, const struct piece *piece)
{
    LLVMValueRef looping = piece->looping; /* Splitting edges may have replaced the piece's phi. */
    struct pending sum = {LLVMGetOperand(looping, 0), piece->starting.constant};
    struct fast_path path = fast_path_begin(job, looping, looping);

    fast_path_require(&path, sum.variable, LLVMIntSLT, constant_64(job, 0));
    LLVMReplaceAllUsesWith(looping, fast_path_join(&path, sum.variable, constant_64(job, -sum.constant)));
    LLVMPositionBuilderBefore(job->builder, looping);
    stacks_charge(job, build_sum(job, sum));
    LLVMInstructionEraseFromParent(looping);
}
