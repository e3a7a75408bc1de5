/* Queries on LLVM IR, and a sorted table that numbers LLVM's objects. */
#include "jit-hooks/adapters/llvm/ir.h"

#include "export/base/search.h"

#include <llvm-c/DebugInfo.h>

static int compare_numbers(const void *left, const void *right)
{
    const struct ir_number *a = left, *b = right;

    return a->object != b->object ? COMPARE((uintptr_t)a->object, (uintptr_t)b->object)
                                  : COMPARE(a->number, b->number);
}

void ir_numbering_sort(ir_numbering *numbering)
{
    array_sort(numbering, compare_numbers);
}

uint32_t ir_number_of(const ir_numbering *numbering, const void *object)
{
    uint32_t at = search_first(i, numbering->count, (uintptr_t)numbering->at[i].object >= (uintptr_t)object);

    return at < numbering->count && numbering->at[at].object == object ? numbering->at[at].number : NONE;
}

const char *ir_name(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);

    return length ? name : "";
}

const char *ir_opcode_name(LLVMOpcode opcode)
{
    // clang-format off
    static const char *const names[] = {
        [LLVMRet] = "ret", [LLVMBr] = "br", [LLVMSwitch] = "switch", [LLVMIndirectBr] = "indirectbr",
        [LLVMInvoke] = "invoke", [LLVMUnreachable] = "unreachable", [LLVMCallBr] = "callbr",
        [LLVMFNeg] = "fneg", [LLVMAdd] = "add", [LLVMFAdd] = "fadd", [LLVMSub] = "sub", [LLVMFSub] = "fsub",
        [LLVMMul] = "mul", [LLVMFMul] = "fmul", [LLVMUDiv] = "udiv", [LLVMSDiv] = "sdiv", [LLVMFDiv] = "fdiv",
        [LLVMURem] = "urem", [LLVMSRem] = "srem", [LLVMFRem] = "frem", [LLVMShl] = "shl", [LLVMLShr] = "lshr",
        [LLVMAShr] = "ashr", [LLVMAnd] = "and", [LLVMOr] = "or", [LLVMXor] = "xor", [LLVMAlloca] = "alloca",
        [LLVMLoad] = "load", [LLVMStore] = "store", [LLVMGetElementPtr] = "getelementptr",
        [LLVMTrunc] = "trunc", [LLVMZExt] = "zext", [LLVMSExt] = "sext", [LLVMFPToUI] = "fptoui",
        [LLVMFPToSI] = "fptosi", [LLVMUIToFP] = "uitofp", [LLVMSIToFP] = "sitofp", [LLVMFPTrunc] = "fptrunc",
        [LLVMFPExt] = "fpext", [LLVMPtrToInt] = "ptrtoint", [LLVMIntToPtr] = "inttoptr",
        [LLVMBitCast] = "bitcast", [LLVMAddrSpaceCast] = "addrspacecast", [LLVMICmp] = "icmp",
        [LLVMFCmp] = "fcmp", [LLVMPHI] = "phi", [LLVMCall] = "call", [LLVMSelect] = "select",
        [LLVMVAArg] = "va_arg", [LLVMExtractElement] = "extractelement", [LLVMInsertElement] = "insertelement",
        [LLVMShuffleVector] = "shufflevector", [LLVMExtractValue] = "extractvalue",
        [LLVMInsertValue] = "insertvalue", [LLVMFreeze] = "freeze", [LLVMFence] = "fence",
        [LLVMAtomicCmpXchg] = "cmpxchg", [LLVMAtomicRMW] = "atomicrmw", [LLVMResume] = "resume",
        [LLVMLandingPad] = "landingpad",
    };
    // clang-format on

    return opcode < COUNT_OF(names) && names[opcode] ? names[opcode] : "other";
}

bool ir_is_call(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

    return opcode == LLVMCall || opcode == LLVMInvoke;
}

LLVMValueRef ir_called_function(LLVMValueRef call)
{
    LLVMValueRef value = LLVMGetCalledValue(call);

    while (LLVMIsAGlobalAlias(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMBitCast))
        value = LLVMGetOperand(value, 0);
    return LLVMIsAFunction(value);
}

bool ir_has_attribute(LLVMValueRef value, const char *name)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAttributeIndex whole = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;

    if (!kind)
        return false;
    if (!LLVMIsAFunction(value)) {
        if (LLVMGetCallSiteEnumAttribute(value, whole, kind))
            return true;
        value = ir_called_function(value);
    }
    return value && LLVMGetEnumAttributeAtIndex(value, whole, kind);
}

void ir_add_attribute(LLVMValueRef function, const char *name)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));

    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context, kind, 0));
}

bool ir_address_taken(LLVMValueRef function)
{
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);

        if (LLVMIsABlockAddress(user))
            continue;
        if (!ir_is_call(user) || use != LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1))
            return true;
    }
    return false;
}

bool ir_is_exported(LLVMValueRef function)
{
    LLVMLinkage linkage = LLVMGetLinkage(function);

    return linkage != LLVMInternalLinkage && linkage != LLVMPrivateLinkage;
}

/*
 * Only the printed form tells `musttail` from `tail`. This prints a copy that refers to nothing in the
 * module, or LLVM would first number everything in it.
 */
bool ir_must_tail_call(LLVMValueRef call)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(call)));
    LLVMValueRef copy = LLVMInstructionClone(call);

    LLVMInstructionSetDebugLoc(copy, NULL);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(copy); i++)
        if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(copy, i))) != LLVMMetadataTypeKind)
            LLVMSetOperand(copy, i, LLVMGetUndef(LLVMTypeOf(LLVMGetOperand(copy, i))));

    char *text = LLVMPrintValueToString(copy);
    bool must = text && strstr(text, " musttail call ");

    LLVMDisposeMessage(text);
    LLVMPositionBuilderBefore(builder, call);
    LLVMInsertIntoBuilder(builder, copy);
    LLVMInstructionEraseFromParent(copy);
    LLVMDisposeBuilder(builder);
    return must;
}

static bool is_note(LLVMValueRef instruction)
{
    return LLVMIsADbgInfoIntrinsic(instruction) ||
           (LLVMIsAIntrinsicInst(instruction) &&
            !strncmp(ir_name(LLVMGetCalledValue(instruction)), "llvm.lifetime.", strlen("llvm.lifetime.")));
}

static LLVMValueRef skip_notes(LLVMValueRef instruction)
{
    while (is_note(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

LLVMValueRef ir_next_real(LLVMValueRef instruction)
{
    return skip_notes(LLVMGetNextInstruction(instruction));
}

/* Whether `call` is what `phi` takes from the call's block. A call has fewer users than a phi has inputs. */
static bool feeds(LLVMValueRef call, LLVMValueRef phi)
{
    LLVMUseRef use = LLVMGetFirstUse(call);

    return use && !LLVMGetNextUse(use) && LLVMGetUser(use) == phi && LLVMIsAPHINode(phi);
}

LLVMValueRef ir_tail_return(LLVMValueRef call)
{
    if (!LLVMIsACallInst(call) || !LLVMIsTailCall(call))
        return NULL;

    LLVMValueRef result = call, next = ir_next_real(call);

    if (LLVMIsABitCastInst(next) && LLVMGetOperand(next, 0) == call) {
        result = next;
        next = ir_next_real(next);
    } else if (LLVMIsABranchInst(next) && !LLVMIsConditional(next)) {
        next = skip_notes(ir_block_top(LLVMGetSuccessor(next, 0)));
    }
    if (!LLVMIsAReturnInst(next))
        return NULL;
    if (LLVMGetNumOperands(next) == 0 || LLVMGetOperand(next, 0) == result)
        return next;

    LLVMValueRef phi = LLVMGetOperand(next, 0);

    return feeds(call, phi) && LLVMGetInstructionParent(phi) == LLVMGetInstructionParent(next) ? next : NULL;
}

LLVMValueRef ir_block_top(LLVMBasicBlockRef block)
{
    LLVMValueRef instruction = LLVMGetFirstInstruction(block);

    while (LLVMIsAPHINode(instruction) || LLVMIsALandingPadInst(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

bool ir_uses_any(LLVMModuleRef module, const char *const *names)
{
    for (; *names; names++)
        if (LLVMGetNamedFunction(module, *names))
            return true;
    return false;
}
