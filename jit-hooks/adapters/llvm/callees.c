#include "jit-hooks/adapters/llvm/callees.h"

#include <iprof/calls.h>

char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

static uint32_t number_of(const struct job *job, LLVMValueRef call)
{
    LLVMValueRef function = ir_called_function(call);

    return function && !LLVMGetIntrinsicID(function) ? ir_number_of(&job->callee_numbers, function) : NONE;
}

const struct callee *callee_of(const struct job *job, LLVMValueRef call)
{
    uint32_t number = number_of(job, call);

    return number == NONE ? NULL : &job->callees.at[number];
}

bool calls_generated(const struct job *job, LLVMValueRef call)
{
    const struct callee *callee = callee_of(job, call);

    return callee && callee->generated;
}

bool call_is_indirect(LLVMValueRef call)
{
    return !ir_called_function(call) && !LLVMIsAInlineAsm(LLVMGetCalledValue(call));
}

/* For a call to anything but a generated function. */
static bool promises_return(LLVMValueRef call)
{
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        return ir_has_attribute(call, "readnone") || ir_has_attribute(call, "memory");
    return ir_has_attribute(call, "willreturn") && ir_has_attribute(call, "nounwind");
}

static bool returns(const struct job *job, LLVMValueRef call)
{
    const struct callee *callee = callee_of(job, call);

    if (job->options.traps && !LLVMIsAIntrinsicInst(call))
        return false;
    return callee && callee->generated ? callee->returns : promises_return(call);
}

enum call_fate call_fate_of(const struct job *job, LLVMValueRef call)
{
    if (returns(job, call)) /* Then only the hook for leaving would come between it and a return. */
        return iprof_calls_enabled() && ir_tail_return(call) && ir_must_tail_call(call) ? CALL_JUMPS
                                                                                        : CALL_RETURNS;
    if (!ir_tail_return(call))
        return CALL_MAY_LEAVE;

    const struct callee *callee = callee_of(job, call);
    bool may_circle = callee ? !callee->tails_stop : call_is_indirect(call);

    return may_circle || ir_must_tail_call(call) ? CALL_JUMPS : CALL_MAY_LEAVE;
}

/* ---- Proofs that hold for a function once they hold for those that it depends on. Recursion has none. ----
 */

struct claim {
    uint32_t doubts; /* Dependencies not yet proved, and objections, which never are. */
    uint32_t first_dependent;
};

struct dependent {
    uint32_t claim, next;
};

struct proof {
    struct claim *claims; /* One per callee. */
    ARRAY(struct dependent) dependents;
};

static void depend(struct proof *proof, uint32_t claim, uint32_t on)
{
    proof->claims[claim].doubts++;
    if (array_push(&proof->dependents, (struct dependent){claim, proof->claims[on].first_dependent}))
        proof->claims[on].first_dependent = proof->dependents.count - 1;
}

/* A loop that reads such memory may wait for another thread for good. */
static bool may_wait(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

    if (opcode == LLVMLoad)
        return LLVMGetVolatile(instruction) || LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
    return opcode == LLVMAtomicCmpXchg || opcode == LLVMAtomicRMW;
}

static void examine_call(const struct job *job, uint32_t caller, LLVMValueRef call, struct proof *returning,
                         struct proof *stopping)
{
    uint32_t callee = number_of(job, call);

    if (callee != NONE && job->callees.at[callee].generated)
        depend(returning, caller, callee);
    else
        returning->claims[caller].doubts += !promises_return(call);
    if (!ir_tail_return(call))
        return;
    if (callee != NONE)
        depend(stopping, caller, callee);
    else
        stopping->claims[caller].doubts += call_is_indirect(call);
}

static void examine(const struct job *job, uint32_t number, struct proof *returning, struct proof *stopping)
{
    const struct callee *callee = &job->callees.at[number];
    bool has_return = false;

    /* A convention other than C's marks another module's generated function, which may call back. */
    if (!callee->generated) {
        stopping->claims[number].doubts += LLVMGetFunctionCallConv(callee->function) != LLVMCCallConv;
        return;
    }
    ir_blocks(block, callee->function)
    {
        ir_instructions(instruction, block)
        {
            if (ir_is_call(instruction))
                examine_call(job, number, instruction, returning, stopping);
            else
                returning->claims[number].doubts += may_wait(instruction);
        }
        has_return |= LLVMGetInstructionOpcode(LLVMGetBasicBlockTerminator(block)) == LLVMRet;
    }

    LLVMLinkage linkage = LLVMGetLinkage(callee->function);
    bool replaceable = linkage == LLVMWeakAnyLinkage || linkage == LLVMLinkOnceAnyLinkage;

    returning->claims[number].doubts += !has_return || replaceable;
}

static void settle(struct proof *proof, uint32_t count, uint32_t *proved)
{
    uint32_t height = 0;

    for (uint32_t i = 0; i < count; i++)
        if (!proof->claims[i].doubts)
            proved[height++] = i;
    while (height && proof->dependents.at)
        for (uint32_t d = proof->claims[proved[--height]].first_dependent; d != NONE;
             d = proof->dependents.at[d].next)
            if (!--proof->claims[proof->dependents.at[d].claim].doubts)
                proved[height++] = proof->dependents.at[d].claim;
}

static bool prove(struct job *job)
{
    uint32_t count = job->callees.count, *stack = calloc(count + 1, sizeof *stack);
    struct proof returning = {.claims = calloc(count + 1, sizeof(struct claim))};
    struct proof stopping = {.claims = calloc(count + 1, sizeof(struct claim))};
    bool ok = stack && returning.claims && stopping.claims;

    if (ok) {
        for (uint32_t i = 0; i < count; i++)
            returning.claims[i].first_dependent = stopping.claims[i].first_dependent = NONE;
        for (uint32_t i = 0; i < count; i++)
            examine(job, i, &returning, &stopping);
        settle(&returning, count, stack);
        settle(&stopping, count, stack);
        for (uint32_t i = 0; i < count; i++) {
            job->callees.at[i].returns = !returning.claims[i].doubts;
            job->callees.at[i].tails_stop = !stopping.claims[i].doubts;
        }
    }
    free(stack);
    free(returning.claims);
    free(stopping.claims);
    array_free(&returning.dependents);
    array_free(&stopping.dependents);
    return ok;
}

/* ---- Registration ---- */

static bool is_generated(LLVMValueRef function)
{
    return !LLVMIsDeclaration(function) && LLVMGetLinkage(function) != LLVMAvailableExternallyLinkage &&
           !ir_has_attribute(function, "naked");
}

char *callee_name(const struct callee *callee)
{
    const char *symbol = ir_name(callee->function);
    char *plain = strncmp(symbol, "_Z", 2) ? NULL : __cxa_demangle(symbol, NULL, NULL, NULL);

    return plain ? plain : strdup(*symbol ? symbol : "[unnamed]");
}

static bool add_callee(struct job *job, LLVMValueRef function)
{
    struct callee callee = {.function = function,
                            .generated = is_generated(function),
                            .address_taken = ir_address_taken(function)};
    char *name = callee_name(&callee);

    if (!name)
        return false;
    callee.id = callee.generated ? iprof_method_register(name) : iprof_helper_register(name);
    free(name);
    if (callee.address_taken &&
        !array_push(&job->targets, (struct ir_number){LLVMGlobalGetValueType(function), job->callees.count}))
        return false;
    return array_push(&job->callee_numbers, (struct ir_number){function, job->callees.count}) &&
           array_push(&job->callees, callee);
}

bool callees_register(struct job *job)
{
    ir_functions(function, job->module) if (!LLVMGetIntrinsicID(function) &&
                                            (is_generated(function) || LLVMGetFirstUse(function)) &&
                                            !add_callee(job, function)) return false;
    ir_numbering_sort(&job->callee_numbers);
    ir_numbering_sort(&job->targets);
    return prove(job);
}
