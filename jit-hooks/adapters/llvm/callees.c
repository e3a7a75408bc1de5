/* Registers a module's functions as methods or helpers, and proves which of them always return. */
#include "jit-hooks/adapters/llvm/callees.h"

#include <iprof/calls.h>
#include <llvm-c/DebugInfo.h>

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

/* Library functions that LLVM does not mark, although they neither wait, call back, throw nor can be
 * cancelled. */
static bool is_known_to_return(LLVMValueRef function)
{
    static const char *const names[] = {"_ZdlPv",
                                        "_ZdlPvm",
                                        "_ZdaPv",
                                        "_ZdaPvm",
                                        "snprintf",
                                        "vsnprintf",
                                        "sprintf",
                                        "vsprintf",
                                        "signal",
                                        "sigaction",
                                        "clock",
                                        "clock_gettime",
                                        "gettimeofday",
                                        "time",
                                        "pthread_getspecific",
                                        "pthread_mutex_unlock"};

    for (size_t i = 0; function && i < COUNT_OF(names); i++)
        if (!strcmp(ir_name(function), names[i]))
            return true;
    return false;
}

/* For a call to anything but a generated function. */
static bool promises_return(LLVMValueRef call)
{
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        return ir_has_attribute(call, "readnone") || ir_has_attribute(call, "memory");
    if (ir_has_attribute(call, "willreturn") && ir_has_attribute(call, "nounwind"))
        return true;
    return is_known_to_return(ir_called_function(call));
}

static bool returns(const struct job *job, LLVMValueRef call)
{
    const struct callee *callee = callee_of(job, call);

    if (job->options.traps && !LLVMIsAIntrinsicInst(call))
        return false;
    return callee && callee->generated ? callee->returns : promises_return(call);
}

enum call_kind call_kind_of(const struct job *job, LLVMValueRef call)
{
    const struct callee *callee = callee_of(job, call);
    bool may_circle = callee ? !callee->tails_stop : call_is_indirect(call);

    if (ir_tail_return(call) && (may_circle || ir_must_tail_call(call)))
        return CALL_JUMPS;
    return returns(job, call) ? CALL_RETURNS : CALL_MAY_LEAVE;
}

static bool is_leaf(const struct job *job, const struct callee *callee)
{
    if (!callee->generated || callee->by_hook || !iprof_calls_enabled())
        return false;
    ir_blocks (block, callee->function) {
        ir_instructions (instruction, block) {
            if (ir_is_call(instruction) &&
                (calls_generated(job, instruction) || call_kind_of(job, instruction) != CALL_RETURNS))
                return false;
        }
    }
    return true;
}

/*
 * Two properties are proved for each function. It returns unless something that it calls may not, so
 * recursion is no bar. Its tail calls cannot form a cycle once that holds for each function that they reach.
 */

struct proof_goal {
    uint32_t unproved; /* Reasons why it cannot be, and for tail calls, dependencies not yet proved. */
    uint32_t first_dependent;
};

struct dependent {
    uint32_t goal, next;
};

struct proof {
    struct proof_goal *goals; /* One per callee. */
    ARRAY(struct dependent) dependents;
};

static void depend(struct proof *proof, uint32_t goal, uint32_t on)
{
    if (array_push(&proof->dependents, (struct dependent){goal, proof->goals[on].first_dependent}))
        proof->goals[on].first_dependent = proof->dependents.count - 1;
    else
        proof->goals[goal].unproved++;
}

/* A loop that reads such memory may wait for another thread for good. */
static bool may_wait(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

    if (opcode == LLVMLoad)
        return LLVMGetVolatile(instruction) || LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
    return opcode == LLVMAtomicCmpXchg ||
           (opcode == LLVMAtomicRMW && LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpXchg);
}

static void examine_call(const struct job *job, uint32_t caller, LLVMValueRef call, struct proof *returning,
                         struct proof *stopping)
{
    uint32_t callee = number_of(job, call);

    if (callee != NONE && job->callees.at[callee].generated)
        depend(returning, caller, callee);
    else
        returning->goals[caller].unproved += !promises_return(call);
    if (!ir_tail_return(call))
        return;
    stopping->goals[caller].unproved += callee != NONE || call_is_indirect(call);
    if (callee != NONE)
        depend(stopping, caller, callee);
}

static void examine(const struct job *job, uint32_t number, struct proof *returning, struct proof *stopping)
{
    const struct callee *callee = &job->callees.at[number];
    bool has_return = false;

    /* A convention other than C's marks another module's generated function, which may call back. */
    if (!callee->generated) {
        stopping->goals[number].unproved += LLVMGetFunctionCallConv(callee->function) != LLVMCCallConv;
        return;
    }
    ir_blocks (block, callee->function) {
        ir_instructions (instruction, block) {
            if (ir_is_call(instruction))
                examine_call(job, number, instruction, returning, stopping);
            else
                returning->goals[number].unproved += may_wait(instruction);
        }
        has_return |= LLVMGetInstructionOpcode(LLVMGetBasicBlockTerminator(block)) == LLVMRet;
    }

    LLVMLinkage linkage = LLVMGetLinkage(callee->function);
    bool replaceable = linkage == LLVMWeakAnyLinkage || linkage == LLVMLinkOnceAnyLinkage;

    returning->goals[number].unproved += !has_return || replaceable;
}

/* Passes success on from each goal to those that depend on it, or else failure. */
static void settle(struct proof *proof, uint32_t count, uint32_t *settled, bool success)
{
    uint32_t height = 0;

    for (uint32_t i = 0; i < count; i++)
        if (!proof->goals[i].unproved == success)
            settled[height++] = i;
    while (height && proof->dependents.at) {
        for (uint32_t d = proof->goals[settled[--height]].first_dependent; d != NONE;
             d = proof->dependents.at[d].next) {
            struct proof_goal *goal = &proof->goals[proof->dependents.at[d].goal];

            if (success ? !--goal->unproved : !goal->unproved++)
                settled[height++] = proof->dependents.at[d].goal;
        }
    }
}

static bool prove(struct job *job)
{
    uint32_t count = job->callees.count, *stack = calloc(count + 1, sizeof *stack);
    struct proof returning = {.goals = calloc(count + 1, sizeof(struct proof_goal))};
    struct proof stopping = {.goals = calloc(count + 1, sizeof(struct proof_goal))};
    bool ok = stack && returning.goals && stopping.goals;

    if (ok) {
        for (uint32_t i = 0; i < count; i++)
            returning.goals[i].first_dependent = stopping.goals[i].first_dependent = NONE;
        for (uint32_t i = 0; i < count; i++)
            examine(job, i, &returning, &stopping);
        settle(&returning, count, stack, false);
        settle(&stopping, count, stack, true);
        for (uint32_t i = 0; i < count; i++) {
            job->callees.at[i].returns = !returning.goals[i].unproved;
            job->callees.at[i].tails_stop = !stopping.goals[i].unproved;
        }
    }
    free(stack);
    free(returning.goals);
    free(stopping.goals);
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

char *symbol_demangle(const char *symbol)
{
    char *plain = strncmp(symbol, "_Z", 2) ? NULL : __cxa_demangle(symbol, NULL, NULL, NULL);

    return plain ? plain : strdup(*symbol ? symbol : "[unnamed]");
}

char *callee_name(const struct callee *callee)
{
    return symbol_demangle(ir_name(callee->function));
}

static bool add_callee(struct job *job, LLVMValueRef function)
{
    struct callee callee = {
        .function = function,
        .generated = is_generated(function),
        .address_taken = ir_address_taken(function),
        /* Unoptimised, an inline add is three instructions, and a signal handler could come between them. */
        .by_hook = job->all_by_hook || ir_has_attribute(function, "optnone")};
    char *name = callee_name(&callee);

    if (!name)
        return false;
    callee.id = callee.generated ? iprof_method_register(name) : iprof_helper_register(name);
    free(name);
    if (callee.generated && LLVMGetSubprogram(function) &&
        !array_push(&job->subprograms, (struct ir_number){LLVMGetSubprogram(function), job->callees.count}))
        return false;
    return array_push(&job->callee_numbers, (struct ir_number){function, job->callees.count}) &&
           array_push(&job->callees, callee);
}

bool callees_register(struct job *job)
{
    ir_functions (function, job->module) {
        bool needed = is_generated(function) || LLVMGetFirstUse(function);

        if (needed && !LLVMGetIntrinsicID(function) && !add_callee(job, function))
            return false;
    }
    ir_numbering_sort(&job->callee_numbers);

    ir_numbering_sort(&job->subprograms);
    return prove(job);
}

void callees_find_leaves(struct job *job)
{
    array_each (callee, &job->callees)
        callee->is_leaf = is_leaf(job, callee);
}
