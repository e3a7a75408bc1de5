/*
 * One function as iprof sees it. A basic block is cut after each call that may not come back, and each piece
 * is an iprof block.
 */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_BODY_H
#define JIT_HOOKS_ADAPTERS_LLVM_BODY_H

#include "jit-hooks/adapters/llvm/callees.h"

/* Instructions that have run and are not charged to a stack yet; see pending.c. */
struct pending {
    LLVMValueRef variable; /* Or NULL. */
    int64_t constant;
};

struct piece {
    LLVMValueRef first, last;
    LLVMValueRef top;  /* Code inserted before this runs first. It follows any phi or landing pad. */
    LLVMValueRef jump; /* Its CALL_JUMPS call, or NULL. */
    bool catches;      /* It starts with a landing pad. */
    bool ends_in_call; /* One that may not return. */
    uint32_t instructions;
    uint32_t ways_in;
    struct span edges; /* Those that leave it: one for each distinct successor. */

    /* For IPROF_CALLS=1. */
    uint32_t rank;   /* Its place in the body's `order`. */
    bool heads_loop; /* An edge leads here from no earlier in that order. Every cycle has such an edge. */
    struct pending starting, ending; /* The sum before the piece, and after it. */
    LLVMValueRef phi;                /* The sum's register, where paths meet; or NULL. */
    LLVMValueRef arriving;           /* Scratch: what one predecessor gives the phi. */
    LLVMValueRef looping;   /* In a loop's head: a placeholder, where pending_limit() tests the sum. */
    LLVMValueRef uncharged; /* The sum, if that is left to the hook for leaving. */
    LLVMValueRef resume_hook, charge_hook, leave_hook;
};

struct body_call {
    LLVMValueRef instruction;
    uint32_t piece;
    enum call_kind kind;
};

struct body {
    struct callee *callee;
    ARRAY(struct piece) pieces;
    ARRAY(iprof_plan_block) blocks; /* One per piece. */
    ARRAY(iprof_plan_edge) edges;
    ARRAY(struct body_call) calls; /* Other than to intrinsics. */
    ARRAY(uint32_t) order;         /* The pieces in reverse postorder, for IPROF_CALLS=1. */
    ir_numbering first_pieces;     /* Of each basic block. */
    LLVMValueRef enter_hook;
};

/* Registers the function's blocks and chooses their counters, changing no IR. False if memory ran out. */
bool body_read(struct job *job, struct callee *callee, struct body *body);
void body_free(struct body *body);

#endif
