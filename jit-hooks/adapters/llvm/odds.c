/* Static branch prediction: uses the IR's branch weights if it has them, and heuristics otherwise. */
#include "jit-hooks/adapters/llvm/ir.h"

#define FAILURE_ODDS 0.001F
#define EQUAL_ODDS 0.4F
#define CALL_ODDS 0.3F
#define DETOUR_ODDS 0.7F

/* From __builtin_expect, or from a profile that the front end had. */
static bool read_branch_weights(LLVMValueRef terminator, unsigned count, float *odds)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(terminator));
    LLVMValueRef node = LLVMGetMetadata(terminator, LLVMGetMDKindIDInContext(context, "prof", 4));
    unsigned operands = node ? LLVMGetMDNodeNumOperands(node) : 0;

    if (operands <= count)
        return false;
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef weight = LLVMGetOperand(node, operands - count + i);

        odds[i] = LLVMIsAConstantInt(weight) ? (float)LLVMConstIntGetZExtValue(weight) + 1 : 1;
    }
    return true;
}

static bool makes_call(LLVMBasicBlockRef block)
{
    ir_instructions (instruction, block) {
        if (ir_is_call(instruction) && !LLVMIsAIntrinsicInst(instruction))
            return true;
    }
    return false;
}

/* Failures are rare. A block that only this branch leads to is often a special case, more so if it calls. */
static float odds_of_block(LLVMBasicBlockRef block)
{
    if (LLVMIsAUnreachableInst(LLVMGetBasicBlockTerminator(block)) ||
        LLVMIsALandingPadInst(LLVMGetFirstInstruction(block)))
        return FAILURE_ODDS;
    if (LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(block))))
        return 1;
    return makes_call(block) ? DETOUR_ODDS * CALL_ODDS : DETOUR_ODDS;
}

/*
 * The odds of a condition being true, against 1 for false. Values are seldom equal or negative, and flags are
 * seldom set.
 */
static float odds_of_truth(LLVMValueRef condition)
{
    if (!LLVMIsAICmpInst(condition))
        return 1;

    LLVMValueRef left = LLVMGetOperand(condition, 0), right = LLVMGetOperand(condition, 1);
    bool near_zero = LLVMIsAConstantInt(right) && LLVMGetIntTypeWidth(LLVMTypeOf(right)) <= 64 &&
                     (uint64_t)LLVMConstIntGetSExtValue(right) + 1 <= 2;
    float equal =
        LLVMGetInstructionOpcode(left) == LLVMAnd && LLVMIsNull(right) ? 1 / EQUAL_ODDS : EQUAL_ODDS;

    switch (LLVMGetICmpPredicate(condition)) {
    case LLVMIntEQ:
        return equal;
    case LLVMIntNE:
        return 1 / equal;
    case LLVMIntSLT:
        return near_zero ? EQUAL_ODDS : 1;
    case LLVMIntSGT:
        return near_zero ? 1 / EQUAL_ODDS : 1;
    default:
        return 1;
    }
}

float *odds_of_successors(LLVMValueRef terminator, unsigned count)
{
    float *odds = calloc(count + 1, sizeof *odds);

    if (!odds || count < 2 || read_branch_weights(terminator, count, odds))
        return odds;
    for (unsigned i = 0; i < count; i++)
        odds[i] = odds_of_block(LLVMGetSuccessor(terminator, i));
    if (LLVMIsABranchInst(terminator))
        odds[0] *= odds_of_truth(LLVMGetCondition(terminator));
    return odds;
}
