/*
 * Notices a block that a signal cuts short, in modules where a handler may not return.
 *
 * Control leaves a block only at its end. So one counter rises wherever control enters a function or comes
 * back from a call, and another wherever it leaves or makes a call that may not return. A handler that
 * returns adds equally to both. One that does not leaves the first ahead for good, but only if it interrupted
 * a block: in a call such as pause() or raise(), the block had ended.
 */
#include "jit-hooks/adapters/llvm/build.h"
#include "jit-hooks/adapters/llvm/rewrite.h"

static bool may_be_handler_that_leaves(const struct callee *callee)
{
    LLVMValueRef number = LLVMGetFirstParam(callee->function);

    return callee->address_taken && !callee->returns &&
           (!number || LLVMGetTypeKind(LLVMTypeOf(number)) == LLVMIntegerTypeKind);
}

static bool has_handler_that_may_leave(const struct job *job)
{
    static const char *const installers[] = {"signal",     "sigaction", "__sysv_signal",
                                             "bsd_signal", "sigset",    NULL};

    return ir_uses_any(job->module, installers) &&
           array_any(callee, &job->callees, may_be_handler_that_leaves(callee));
}

void unfinished_prepare(struct job *job)
{
    static const char *const jumps[] = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", NULL};
    static const char *const landings[] = {"sigsetjmp", "__sigsetjmp", NULL};
    bool may_leave = has_handler_that_may_leave(job);

    /* A landing with no jump is for a handler that is somewhere else. */
    job->options.traps |= ir_uses_any(job->module, jumps) ? may_leave : ir_uses_any(job->module, landings);
    if (!may_leave && !job->options.traps)
        return;
    job->arrivals = iprof_stat_register("LLVM code entered");
    job->departures = iprof_stat_register("LLVM code left");
    iprof_stat_expect_equal(
        job->arrivals, job->departures,
        "Some LLVM blocks had not finished, as when a signal cuts one short. They count in full.");
}

static void add_before(struct job *job, LLVMValueRef instruction, iprof_stat_id stat)
{
    LLVMPositionBuilderBefore(job->builder, instruction);
    build_stat_count(job, stat);
}

/* A function that always returns, and that only this module calls, runs within its caller's block. */
static bool is_watched(const struct job *job, const struct callee *callee)
{
    return job->arrivals && (job->options.traps || !callee->returns || callee->address_taken ||
                             ir_is_exported(callee->function));
}

bool unfinished_on_edge(const struct job *job, const struct body *body, const iprof_plan_edge *edge)
{
    const struct piece *from = &body->pieces.at[edge->from];

    return job->arrivals && from->ends_in_call && edge == &body->edges.at[from->edges.first] &&
           body->pieces.at[edge->to].ways_in > 1;
}

void unfinished_enter(struct job *job, const struct body *body)
{
    if (!is_watched(job, body->callee))
        return;
    add_before(job, body->pieces.at[0].top, job->arrivals);
    array_each (piece, &body->pieces) {
        if (piece->catches)
            add_before(job, piece->top, job->arrivals);
        if (!piece->ends_in_call || !piece->edges.count)
            continue;

        const struct piece *next = &body->pieces.at[body->edges.at[piece->edges.first].to];

        if (next->ways_in == 1)
            add_before(job, next->top, job->arrivals);
    }
}

void unfinished_leave(struct job *job, const struct body *body)
{
    if (!is_watched(job, body->callee))
        return;
    array_each (piece, &body->pieces) {
        LLVMValueRef last = piece->jump ? piece->jump : piece->last;

        if (piece->jump || piece->ends_in_call || LLVMIsAReturnInst(last) || LLVMIsAResumeInst(last))
            add_before(job, last, job->departures);
    }
}
