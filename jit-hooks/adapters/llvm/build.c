/* Builds the IR of counter increments, calls to hooks, and the check that a thread is attached. */
#include "jit-hooks/adapters/llvm/build.h"

#include <llvm-c/DebugInfo.h>

/* LLVM's address spaces for the segments of x86. */
#define SPACE_GS 256
#define SPACE_FS 257

#define FRAME_INTRINSIC (ON_X86_64 ? "llvm.addressofreturnaddress" : "llvm.sponentry")
#define MOST_ARGUMENTS 3
#define LIKELY_WEIGHT 2000

LLVMBasicBlockRef build_block(struct job *job, LLVMValueRef function, LLVMBasicBlockRef next)
{
    LLVMBasicBlockRef block = next ? LLVMInsertBasicBlockInContext(job->context, next, "")
                                   : LLVMAppendBasicBlockInContext(job->context, function, "");

    LLVMPositionBuilderAtEnd(job->builder, block);
    LLVMSetCurrentDebugLocation2(job->builder, NULL);
    return block;
}

static void add_attribute(struct job *job, LLVMValueRef function, const char *name)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));

    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(job->context, kind, 0));
}

static void call_hook(struct job *job, const char *name, LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef types[MOST_ARGUMENTS] = {0};

    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);

    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), types, count, false);
    LLVMValueRef hook = LLVMGetNamedFunction(job->module, name);

    if (!hook) {
        hook = LLVMAddFunction(job->module, name, type);
        add_attribute(job, hook, "nounwind");
        add_attribute(job, hook, "nonlazybind");
    }
    LLVMBuildCall2(job->builder, type, LLVMConstPointerCast(hook, LLVMPointerType(type, 0)), arguments, count,
                   "");
}

/* `base` may be NULL. */
static LLVMValueRef pointer_to(struct job *job, LLVMTypeRef type, unsigned space, LLVMValueRef base,
                               int64_t offset)
{
    LLVMValueRef address = LLVMConstInt(job->i64, (uint64_t)offset, true);

    if (base)
        address = LLVMBuildAdd(job->builder, base, address, "");
    return LLVMBuildIntToPtr(job->builder, address, LLVMPointerType(type, space), "");
}

/* A JIT's linker cannot reach the host's thread-local variables, so this goes by offset. */
static LLVMValueRef load_thread_word(struct job *job, LLVMTypeRef type, int32_t offset)
{
    return LLVMBuildLoad2(job->builder, type, pointer_to(job, type, SPACE_FS, NULL, offset), "");
}

LLVMValueRef build_shift(struct job *job)
{
    return job->layout.gs ? NULL : load_thread_word(job, job->i64, job->layout.shift_offset);
}

/* Keeps later passes from holding a count in a register, where no snapshot would see it. */
static void pin_access(LLVMValueRef access)
{
    LLVMSetAlignment(access, 8);
    LLVMSetVolatile(access, true);
}

/* The load, add and store become one instruction, which a signal cannot split. */
static void add_to_counter(struct job *job, uint32_t id, LLVMValueRef step)
{
    LLVMValueRef shift = job->shift ? job->shift : build_shift(job);
    LLVMValueRef counter =
        pointer_to(job, job->i64, shift ? 0 : SPACE_GS, shift, job->layout.bias + 8 * (int64_t)id);

    if (job->layout.atomic) {
        LLVMBuildAtomicRMW(job->builder, LLVMAtomicRMWBinOpAdd, counter, step, LLVMAtomicOrderingMonotonic,
                           false);
        return;
    }

    LLVMValueRef load = LLVMBuildLoad2(job->builder, job->i64, counter, "");
    LLVMValueRef store = LLVMBuildStore(job->builder, LLVMBuildAdd(job->builder, load, step, ""), counter);

    pin_access(load);
    pin_access(store);
}

void build_count(struct job *job, const char *hook, uint32_t id)
{
    if (id && job->by_hook)
        call_hook(job, hook, (LLVMValueRef[]){LLVMConstInt(job->i32, id, false)}, 1);
    else if (id)
        add_to_counter(job, id, LLVMConstInt(job->i64, 1, false));
}

void build_stat_count(struct job *job, iprof_stat_id stat)
{
    LLVMValueRef step = LLVMConstInt(job->i64, 1, false);

    if (job->by_hook)
        call_hook(job, "iprof_stat_add", (LLVMValueRef[]){LLVMConstInt(job->i32, stat, false), step}, 2);
    else
        add_to_counter(job, stat, step);
}

void build_clock_add(struct job *job, LLVMValueRef instructions)
{
    if (job->layout.clock && !job->by_hook) /* The hook does it. */
        add_to_counter(job, 0, instructions);
}

/* Calls iprof_thread_attach() and keeps the caller's registers, so that the usual path saves none. */
static LLVMValueRef attach_function(struct job *job, LLVMTypeRef type)
{
    if (job->attach)
        return job->attach;
    job->attach = LLVMAddFunction(job->module, "iprof.attach", type);
    LLVMSetLinkage(job->attach, LLVMInternalLinkage);
    LLVMSetFunctionCallConv(job->attach, LLVMPreserveMostCallConv);
    add_attribute(job, job->attach, "noinline");
    add_attribute(job, job->attach, "nounwind");
    add_attribute(job, job->attach, "cold");
    build_block(job, job->attach, NULL);
    call_hook(job, "iprof_thread_attach", NULL, 0);
    LLVMBuildRetVoid(job->builder);
    return job->attach;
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

/* The old block keeps its end, so the phis of its successors stay right. */
LLVMBasicBlockRef build_head(struct job *job, LLVMValueRef instruction)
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

void build_likely_branch(struct job *job, LLVMValueRef condition, LLVMBasicBlockRef usual,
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

void build_thread_check(struct job *job, LLVMValueRef function)
{
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), NULL, 0, false);
    LLVMValueRef attach = attach_function(job, type);
    LLVMBasicBlockRef rest = LLVMGetEntryBasicBlock(function), slow = build_block(job, function, NULL);

    LLVMSetInstructionCallConv(LLVMBuildCall2(job->builder, type, attach, NULL, 0, ""),
                               LLVMPreserveMostCallConv);
    LLVMBuildBr(job->builder, rest);
    build_block(job, function, rest);
    move_allocas(job, rest);

    LLVMValueRef attached = load_thread_word(job, job->i32, job->layout.attached_offset);

    build_likely_branch(job, LLVMBuildIsNotNull(job->builder, attached, ""), rest, slow);
}

/*
 * An address that identifies the current activation. It does not change within one, and a tail call keeps its
 * caller's.
 */
static LLVMValueRef frame(struct job *job)
{
    unsigned id = LLVMLookupIntrinsicID(FRAME_INTRINSIC, strlen(FRAME_INTRINSIC));
    LLVMValueRef intrinsic = LLVMGetIntrinsicDeclaration(job->module, id, &job->pointer, 1);
    LLVMValueRef pointer =
        LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(intrinsic), intrinsic, NULL, 0, "");

    return LLVMBuildPtrToInt(job->builder, pointer, job->i64, "");
}

void build_method_enter(struct job *job, iprof_method_id method)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(job->builder));

    if (!ir_has_attribute(function, "alwaysinline"))
        add_attribute(job, function, "noinline"); /* Inlined, it would share its caller's frame. */
    call_hook(job, "iprof_method_enter", (LLVMValueRef[]){LLVMConstInt(job->i32, method, false), frame(job)},
              2);
}

void build_frame_hook(struct job *job, const char *hook)
{
    call_hook(job, hook, (LLVMValueRef[]){frame(job)}, 1);
}

void build_indirect_call_hook(struct job *job, iprof_block_id from, LLVMValueRef target)
{
    LLVMValueRef arguments[] = {LLVMConstPointerCast(job->map, job->pointer),
                                LLVMConstInt(job->i32, from, false),
                                LLVMBuildPointerCast(job->builder, target, job->pointer, "")};

    call_hook(job, "iprof_llvm_call_indirect", arguments, COUNT_OF(arguments));
}
