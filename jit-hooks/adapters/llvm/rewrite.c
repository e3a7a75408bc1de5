/*
 * Inserts counters and hooks into one function. Code inserted before the same instruction runs in the order
 * of insertion, so the order of the steps in rewrite_body() matters.
 */
#include "jit-hooks/adapters/llvm/rewrite.h"

#include "jit-hooks/adapters/llvm/build.h"
#include "jit-hooks/adapters/llvm/map.h"
#include "jit-hooks/adapters/llvm/split.h"

#include <iprof/calls.h>
#include <iprof/sampling.h>

static void insert_before(struct job *job, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(job->builder, instruction);
}

/* Where there are hooks, they do it. */
static bool charges_stacks(const struct job *job)
{
    return job->layout.clock && !job->by_hook;
}

/* Counting writes memory, so calls may no longer be merged, moved or dropped. */
static void remove_purity_attributes(LLVMValueRef value)
{
    static const char *const promises[] = {"readnone",
                                           "readonly",
                                           "writeonly",
                                           "argmemonly",
                                           "inaccessiblememonly",
                                           "inaccessiblemem_or_argmemonly",
                                           "memory",
                                           "speculatable"};
    LLVMAttributeIndex whole = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;

    if (!LLVMIsAFunction(value) && !LLVMGetCallSiteAttributeCount(value, whole))
        return;
    for (size_t i = 0; i < COUNT_OF(promises); i++) {
        unsigned kind = LLVMGetEnumAttributeKindForName(promises[i], strlen(promises[i]));

        if (kind && LLVMIsAFunction(value))
            LLVMRemoveEnumAttributeAtIndex(value, whole, kind);
        else if (kind)
            LLVMRemoveCallSiteEnumAttribute(value, whole, kind);
    }
}

/*
 * Loads the thread's shift once for the whole function, or returns NULL if it may change. A call that may not
 * return may also switch the thread or its context.
 */
static LLVMValueRef shared_shift(struct job *job, const struct body *body)
{
    if (job->by_hook)
        return NULL;
    array_each (call, &body->calls)
        if (call->kind == CALL_MAY_LEAVE && body->pieces.at[call->piece].edges.count)
            return NULL;
    insert_before(job, body->pieces.at[0].top);
    return build_shift(job);
}

static void count_pieces(struct job *job, const struct body *body)
{
    for (uint32_t i = 0; i < body->pieces.count; i++) {
        insert_before(job, body->pieces.at[i].top);
        if (iprof_time_enabled())
            map_mark(job, body, i);
        build_count(job, "iprof_block_enter", body->blocks.at[i].counter);
    }
}

/* Adds a block on the edge, and moves the builder into it. The list must have room. */
static void split_edge(struct job *job, const struct body *body, const iprof_plan_edge *edge,
                       split_list *splits)
{
    struct split split = {.from = LLVMGetInstructionParent(body->pieces.at[edge->from].last),
                          .to = LLVMGetInstructionParent(body->pieces.at[edge->to].last)};

    split.between = build_block(job, body->callee->function, LLVMGetNextBasicBlock(split.from));
    insert_before(job, LLVMBuildBr(job->builder, split.to));
    (void)array_push(splits, split);
}

static void count_edge(struct job *job, const struct body *body, const iprof_plan_edge *edge,
                       split_list *splits)
{
    const struct piece *from = &body->pieces.at[edge->from], *to = &body->pieces.at[edge->to];

    if (from->jump) { /* The block that returns is counted here, and then bypassed. */
        insert_before(job, from->jump);
        build_count(job, "iprof_edge_take", edge->counter);
        build_count(job, "iprof_block_enter", body->blocks.at[edge->to].counter);

        split_edge(job, body, edge, splits);
        return;
    }

    bool resumes = unfinished_on_edge(job, body, edge);

    if (!edge->counter && !resumes)
        return;
    if (to->ways_in == 1)
        insert_before(job, to->top);
    else if (from->edges.count == 1)
        insert_before(job, from->last);
    else
        split_edge(job, body, edge, splits);
    if (resumes)
        build_stat_count(job, job->arrivals);
    build_count(job, "iprof_edge_take", edge->counter);
}

/*
 * Puts a return right after a tail call. LLVM's code generator would do so itself, but not once the shared
 * return has a counter before it.
 */
static void return_after_jump(struct job *job, const struct body *body, const struct piece *piece)
{
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(body->callee->function));

    insert_before(job, piece->last);
    if (LLVMGetTypeKind(result) == LLVMVoidTypeKind)
        LLVMBuildRetVoid(job->builder);
    else
        LLVMBuildRet(job->builder, piece->jump);
    LLVMInstructionEraseFromParent(piece->last);
}

static bool needs_thread_check(const struct job *job, const struct callee *callee)
{
    if (job->all_by_hook)
        return false;
    return callee->address_taken || (ir_is_exported(callee->function) && !job->options.callers_attach);
}

bool rewrite_body(struct job *job, struct body *body)
{
    LLVMValueRef function = body->callee->function;
    split_list splits = {0};

    if (!array_reserve(&splits, body->edges.count))
        return false;
    job->by_hook = body->callee->by_hook;
    job->is_leaf = body->callee->is_leaf;
    remove_purity_attributes(function);
    if (iprof_calls_enabled())
        stacks_arrive(job, body);
    job->shift = shared_shift(job, body);
    unfinished_enter(job, body);
    count_pieces(job, body);
    if (charges_stacks(job))
        pending_sum(job, body);
    array_each (edge, &body->edges)
        count_edge(job, body, edge, &splits);
    if (iprof_calls_enabled())
        stacks_depart(job, body);
    unfinished_leave(job, body);
    splits_apply(&splits, job->builder, function);
    array_each (piece, &body->pieces)
        if (piece->jump && piece->edges.count)
            return_after_jump(job, body, piece);
    array_each (call, &body->calls) {
        bool indirect = call_is_indirect(call->instruction);

        if (indirect || calls_generated(job, call->instruction))
            remove_purity_attributes(call->instruction);
        if (indirect)
            indirect_count(job, call->instruction, body->blocks.at[call->piece].id);
    }
    if (charges_stacks(job))
        stacks_speed_up(job, body);
    if (needs_thread_check(job, body->callee))
        build_thread_check(job, function);
    array_free(&splits);
    return true;
}
