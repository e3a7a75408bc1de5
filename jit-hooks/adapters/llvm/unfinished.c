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

#include <iprof/control.h>

#include <pthread.h>

static _Atomic iprof_stat_id arrivals, departures;

void iprof_llvm_ending(void)
{
    if (iprof_counter_read(arrivals) != iprof_counter_read(departures))
        iprof_mark_inexact(
            "A signal, or the end of the process, cut some LLVM blocks short. They count in full.");
}

/* After iprof has started, so that this exit handler runs before the profile is written. */
static void start_watching(void)
{
    arrivals = iprof_stat_register("LLVM code entered");
    departures = iprof_stat_register("LLVM code left");
    atexit(iprof_llvm_ending);
}

static bool may_be_handler_that_leaves(const struct callee *callee)
{
    LLVMValueRef number = LLVMGetFirstParam(callee->function);

    return callee->address_taken && !callee->returns &&
           (!number || LLVMGetTypeKind(LLVMTypeOf(number)) == LLVMIntegerTypeKind);
}

void unfinished_prepare(struct job *job)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bool needed = job->options.traps;

    array_each (callee, &job->callees)
        needed |= job->installs_handlers && may_be_handler_that_leaves(callee);
    if (!needed)
        return;
    pthread_once(&once, start_watching);
    job->arrivals = arrivals;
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
    add_before(job, body->pieces.at[0].top, arrivals);
    array_each (piece, &body->pieces) {
        if (piece->catches)
            add_before(job, piece->top, arrivals);
        if (!piece->ends_in_call || !piece->edges.count)
            continue;

        const struct piece *next = &body->pieces.at[body->edges.at[piece->edges.first].to];

        if (next->ways_in == 1)
            add_before(job, next->top, arrivals);
    }
}

/* These end the process, and run no exit handler. */
static bool ends_at_once(LLVMValueRef call)
{
    static const char *const names[] = {"_exit",  "_Exit",  "quick_exit", "abort",  "__assert_fail", "execl",
                                        "execle", "execlp", "execv",      "execve", "execvp"};
    LLVMValueRef function = ir_is_call(call) ? ir_called_function(call) : NULL;

    for (size_t i = 0; function && i < COUNT_OF(names); i++)
        if (!strcmp(ir_name(function), names[i]))
            return true;
    return false;
}

void unfinished_leave(struct job *job, const struct body *body)
{
    if (!is_watched(job, body->callee))
        return;
    array_each (piece, &body->pieces) {
        LLVMValueRef last = piece->jump ? piece->jump : piece->last;

        if (piece->jump || piece->ends_in_call || LLVMIsAReturnInst(last) || LLVMIsAResumeInst(last))
            add_before(job, last, departures);
        if (ends_at_once(last))
            build_ending_hook(job);
    }
}
