/*
 * Tracks call stacks for IPROF_CALLS=1, with fast paths like those of <iprof/abi/call_stack.h>. Instructions
 * go straight to their stack's counts, since adds to the clock would make one long chain of dependent stores.
 * A leaf pushes nothing.
 */
#include "jit-hooks/adapters/llvm/build.h"
#include "jit-hooks/adapters/llvm/rewrite.h"

#include <iprof/abi/call_stack.h>

#define FRAME_INTRINSIC (ON_X86_64 ? "llvm.addressofreturnaddress" : "llvm.sponentry")
#define ACTIVATION ((int64_t)sizeof(struct iprof_activation))
#define FIELD(job, base, type, field) build_load(job, (job)->i64, base, offsetof(struct type, field))

/* An address that identifies the current activation. It does not change within one, and a tail call keeps it.
 */
static LLVMValueRef build_frame(struct job *job)
{
    unsigned id = LLVMLookupIntrinsicID(FRAME_INTRINSIC, strlen(FRAME_INTRINSIC));
    LLVMValueRef intrinsic = LLVMGetIntrinsicDeclaration(job->module, id, &job->pointer, 1);
    LLVMValueRef pointer =
        LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(intrinsic), intrinsic, NULL, 0, "");

    return LLVMBuildPtrToInt(job->builder, pointer, job->i64, "");
}

void stacks_notice_fibers(const struct job *job)
{
    static const char *const switches[] = {"swapcontext", "setcontext", "jump_fcontext", NULL};

    if (ir_uses_any(job->module, switches) && !LLVMGetNamedFunction(job->module, "iprof_context_switch"))
        iprof_mark_inexact(
            "The code switches between fibers that have no contexts, so its call stacks are estimates. "
            "Its other counts are exact; run it without IPROF_CALLS=1 for bounds on inclusive costs.");
}

/* ---- Calls to the hooks ---- */

static LLVMValueRef call_hook(struct job *job, const char *name, LLVMValueRef *arguments, unsigned count)
{
    return (job->by_hook ? build_hook : build_cold_hook)(job, name, arguments, count);
}

static LLVMValueRef call_resume_hook(struct job *job, LLVMValueRef before)
{
    LLVMPositionBuilderBefore(job->builder, before);
    return call_hook(job, "iprof_method_resume", (LLVMValueRef[]){build_frame(job)}, 1);
}

static LLVMValueRef call_leave_hook(struct job *job, LLVMValueRef before, LLVMValueRef instructions)
{
    LLVMPositionBuilderBefore(job->builder, before);
    return call_hook(job, "iprof_llvm_leave",
                     (LLVMValueRef[]){build_frame(job), instructions ? instructions : constant_64(job, 0)},
                     2);
}

static void add_instructions(struct job *job, LLVMValueRef counts, LLVMValueRef instructions)
{
    build_add(job, counts, sizeof(uint64_t), instructions);
}

LLVMValueRef stacks_charge(struct job *job, LLVMValueRef instructions)
{
    if (!job->is_leaf)
        return call_hook(job, "iprof_llvm_charge", (LLVMValueRef[]){build_frame(job), instructions}, 2);
    add_instructions(job, job->counts, instructions);
    return NULL;
}

/* The hook stores its result, since before LLVM 17 a function that keeps every register can return nothing.
 */
static LLVMValueRef call_enter_hook(struct job *job, const struct callee *callee)
{
    LLVMValueRef arguments[] = {constant_32(job, callee->id), NULL, NULL};

    if (!job->by_hook)
        arguments[2] = LLVMBuildAlloca(job->builder, job->i64, "");
    arguments[1] = build_frame(job);
    if (job->by_hook)
        return call_hook(job, "iprof_method_enter", arguments, 2);

    LLVMValueRef hook =
        call_hook(job, callee->is_leaf ? "iprof_llvm_enter_leaf" : "iprof_llvm_enter", arguments, 3);

    job->counts = LLVMBuildLoad2(job->builder, job->i64, arguments[2], "");
    return hook;
}

/* Native code may have caught a longjmp or an exception from activations that never said that they left. */
static void resume_after(struct job *job, const struct body *body, const struct piece *piece)
{
    if (!piece->ends_in_call || !piece->edges.count || calls_generated(job, piece->last))
        return;

    struct piece *next = &body->pieces.at[body->edges.at[piece->edges.first].to];

    if (!next->resume_hook)
        next->resume_hook = call_resume_hook(job, next->top);
}

void stacks_arrive(struct job *job, struct body *body)
{
    const struct callee *callee = body->callee;

    if (!ir_has_attribute(callee->function, "alwaysinline"))
        ir_add_attribute(callee->function, "noinline"); /* Inlined, it would share its caller's frame. */
    LLVMPositionBuilderBefore(job->builder, body->pieces.at[0].top);
    body->enter_hook = call_enter_hook(job, callee);
    array_each (piece, &body->pieces)
        if (piece->catches && !callee->is_leaf)
            piece->resume_hook = call_resume_hook(job, piece->top);
    array_each (piece, &body->pieces)
        resume_after(job, body, piece);
}

/* A tail call that returns is tracked as a call, unless it has to stay next to its return. */
void stacks_depart(struct job *job, const struct body *body)
{
    array_each (piece, &body->pieces)
        if (!body->callee->is_leaf && (piece->jump || LLVMIsAReturnInst(piece->last)))
            piece->leave_hook =
                call_leave_hook(job, piece->jump ? piece->jump : piece->last, piece->uncharged);
}

/* ---- Their fast paths ---- */

struct stack_view {
    struct fast_path path;
    LLVMValueRef stack, top;
};

/* Requires the thread to have a stack. */
static struct stack_view view_stack(struct job *job, struct fast_path path)
{
    intptr_t offset = (char *)&iprof_this_stack[IPROF_STACK_LAYOUT] - (char *)__builtin_thread_pointer();
    struct stack_view view = {path, build_thread_load(job, job->i64, (int32_t)offset), NULL};

    fast_path_require(&path, view.stack, LLVMIntNE, constant_64(job, 0));
    view.top = FIELD(job, view.stack, iprof_call_stack, top);
    return view;
}

static void require_top_frame(struct job *job, const struct stack_view *view, LLVMIntPredicate predicate,
                              LLVMValueRef frame)
{
    fast_path_require(&view->path, FIELD(job, view->top, iprof_activation, frame), predicate, frame);
}

static void require_no_edge(struct job *job, const struct stack_view *view, LLVMValueRef activation)
{
    LLVMValueRef mask = FIELD(job, view->stack, iprof_call_stack, edge_mask);

    fast_path_require(&view->path, LLVMBuildAnd(job->builder, activation, mask, ""), LLVMIntNE,
                      constant_64(job, 0));
}

static LLVMValueRef find_node(struct job *job, const struct stack_view *view, LLVMValueRef caller,
                              iprof_method_id method)
{
    LLVMValueRef identity = constant_64(job, (int64_t)iprof_stack_identity(method));
    LLVMValueRef key = LLVMBuildAdd(job->builder, FIELD(job, caller, iprof_stack_node, salt), identity, "");
    LLVMValueRef index = LLVMBuildAnd(job->builder, key, FIELD(job, view->stack, iprof_call_stack, mask), "");
    LLVMValueRef cache = FIELD(job, view->stack, iprof_call_stack, cache);
    LLVMValueRef offset = LLVMBuildShl(job->builder, index, constant_64(job, 3), "");
    LLVMValueRef node = build_load(job, job->i64, LLVMBuildAdd(job->builder, cache, offset, ""), 0);

    fast_path_require(&view->path, FIELD(job, node, iprof_stack_node, key), LLVMIntEQ, key);
    return node;
}

static void store_activation(struct job *job, LLVMValueRef next, LLVMValueRef frame, LLVMValueRef node)
{
    build_store(job, frame, next, offsetof(struct iprof_activation, frame));
    build_store(job, node, next, offsetof(struct iprof_activation, node));
}

static void push(struct job *job, const struct stack_view *view, LLVMValueRef frame, LLVMValueRef node)
{
    LLVMValueRef clock = FIELD(job, view->stack, iprof_call_stack, clock);
    LLVMValueRef next = LLVMBuildAdd(job->builder, view->top, constant_64(job, ACTIVATION), "");

    /* A caller that counts on the clock is owed what is there, which the hook sees to. */
    fast_path_require(&view->path, build_load(job, job->i64, clock, 0), LLVMIntEQ, constant_64(job, 0));
    require_no_edge(job, view, next);
    store_activation(job, next, frame, node); /* Twice, for the reason that iprof_stack_push() gives. */
    build_store(job, next, view->stack, offsetof(struct iprof_call_stack, top));
    store_activation(job, next, frame, node);
}

static void speed_up_enter(struct job *job, LLVMValueRef hook, iprof_method_id method)
{
    LLVMValueRef frame = LLVMGetOperand(hook, 1), stored = job->counts;
    struct stack_view view = view_stack(job, fast_path_begin(job, hook, stored));

    require_top_frame(job, &view, LLVMIntUGT, frame);

    LLVMValueRef node = find_node(job, &view, FIELD(job, view.top, iprof_activation, node), method);

    if (!job->is_leaf)
        push(job, &view, frame, node);

    LLVMValueRef counts = FIELD(job, node, iprof_stack_node, counts);

    build_add(job, counts, 0, constant_64(job, 1));
    job->counts = fast_path_join(&view.path, counts, stored);
    LLVMReplaceAllUsesWith(stored, job->counts);
    LLVMSetOperand(job->counts, 1, stored);
}

/*
 * The top's counts must still be those found on entry, which a fork or a change of context can upset. The add
 * then goes by that value, whose address a processor knows sooner.
 */
static void charge_top(struct job *job, const struct stack_view *view, LLVMValueRef instructions)
{
    LLVMValueRef node = FIELD(job, view->top, iprof_activation, node);

    fast_path_require(&view->path, FIELD(job, node, iprof_stack_node, counts), LLVMIntEQ, job->counts);
    add_instructions(job, job->counts, instructions);
}

static void speed_up_charge(struct job *job, LLVMValueRef hook)
{
    struct stack_view view = view_stack(job, fast_path_begin(job, hook, hook));

    charge_top(job, &view, LLVMGetOperand(hook, 1));
    fast_path_end(&view.path);
}

static void speed_up_leave(struct job *job, LLVMValueRef hook)
{
    struct stack_view view = view_stack(job, fast_path_begin(job, hook, hook));

    require_top_frame(job, &view, LLVMIntEQ, LLVMGetOperand(hook, 0));
    require_no_edge(job, &view, view.top);
    charge_top(job, &view, LLVMGetOperand(hook, 1));

    LLVMValueRef below = LLVMBuildSub(job->builder, view.top, constant_64(job, ACTIVATION), "");
    LLVMValueRef name = FIELD(job, FIELD(job, below, iprof_activation, node), iprof_stack_node, name);

    build_store(job, name, FIELD(job, view.stack, iprof_call_stack, open), 0);
    build_store(job, below, view.stack, offsetof(struct iprof_call_stack, top));
    fast_path_end(&view.path);
}

static void speed_up_resume(struct job *job, LLVMValueRef hook)
{
    struct stack_view view = view_stack(job, fast_path_begin(job, hook, hook));

    require_top_frame(job, &view, LLVMIntUGE, LLVMGetOperand(hook, 0));
    fast_path_end(&view.path);
}

void stacks_speed_up(struct job *job, const struct body *body)
{
    array_each (piece, &body->pieces) {
        if (piece->resume_hook)
            speed_up_resume(job, piece->resume_hook);
        if (piece->charge_hook)
            speed_up_charge(job, piece->charge_hook);
        if (piece->looping)
            pending_limit(job, piece);
        if (piece->leave_hook)
            speed_up_leave(job, piece->leave_hook);
    }
    speed_up_enter(job, body->enter_hook, body->callee->id);
}
