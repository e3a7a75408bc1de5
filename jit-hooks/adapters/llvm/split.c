/* Redirects branches and phis through the blocks that were added on edges. */
#include "jit-hooks/adapters/llvm/split.h"

static int compare_targets(const void *left, const void *right)
{
    const struct split *a = left, *b = right;

    return COMPARE((uintptr_t)a->to, (uintptr_t)b->to);
}

static int compare_splits(const void *left, const void *right)
{
    const struct split *a = left, *b = right;

    return a->to != b->to ? compare_targets(a, b) : COMPARE((uintptr_t)a->from, (uintptr_t)b->from);
}

static struct split *find(const split_list *splits, struct split key,
                          int (*compare)(const void *, const void *))
{
    return bsearch(&key, splits->at, splits->count, sizeof key, compare);
}

static void redirect(const split_list *splits, LLVMBasicBlockRef block)
{
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);

    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
        struct split *split = find(
            splits, (struct split){.from = block, .to = LLVMGetSuccessor(terminator, i)}, compare_splits);

        if (split)
            LLVMSetSuccessor(terminator, i, split->between);
    }
}

/* A phi's blocks cannot be changed, so this makes another. Cases that shared an edge become one input. */
static void replace_phi(const split_list *splits, LLVMBuilderRef builder, LLVMValueRef old)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(old);

    LLVMPositionBuilderBefore(builder, old);

    LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(old), "");

    for (unsigned i = 0; i < LLVMCountIncoming(old); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(old, i);
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(old, i);
        struct split *split = find(splits, (struct split){.from = from, .to = block}, compare_splits);

        if (!split || split->last_phi != phi)
            LLVMAddIncoming(phi, &value, split ? &split->between : &from, 1);
        if (split)
            split->last_phi = phi;
    }
    LLVMReplaceAllUsesWith(old, phi);
    LLVMInstructionEraseFromParent(old);
}

void splits_apply(split_list *splits, LLVMBuilderRef builder, LLVMValueRef function)
{
    if (!splits->count)
        return;
    array_sort(splits, compare_splits);
    ir_blocks (block, function) {
        redirect(splits, block);
        if (!find(splits, (struct split){.to = block}, compare_targets))
            continue;
        for (LLVMValueRef phi = LLVMGetFirstInstruction(block), next; LLVMIsAPHINode(phi); phi = next) {
            next = LLVMGetNextInstruction(phi);
            replace_phi(splits, builder, phi);
        }
    }
}
