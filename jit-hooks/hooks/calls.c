/* The hooks of <iprof/calls.h>. Each handles the usual case itself, and leaves the rest to runtime/calls/. */
#include <iprof/calls.h>

#include "runtime/calls/stack.h"
#include "runtime/host/options.h"
#include "runtime/registry/registry.h"
#include "runtime/threads/threads.h"

#define SLOW __attribute__((noinline)) static
#define HOOK __attribute__((aligned(64)))

SLOW void count_new_call(iprof_block_id from, iprof_method_id callee)
{
    if (registry_counter(from).kind != COUNTER_BLOCK ||
        (ID_CLASS(callee) != ID_METHOD && ID_CLASS(callee) != ID_HELPER))
        return;

    struct iprof_context *context = thread_attached_context();
    struct keyed_counter *tally = context ? keyed_get(context, KEYED_INDIRECT_CALLS, from, callee) : NULL;

    if (tally)
        iprof_plain_add(tally->head.counts, 1);
}

void iprof_call_indirect(iprof_block_id from, iprof_method_id callee)
{
    struct iprof_context *context = thread_context();
    struct keyed_counter *tally =
        context ? keyed_find(&context->keyed, KEYED_INDIRECT_CALLS, from, callee) : NULL;

    if (tally)
        iprof_plain_add(tally->head.counts, 1);
    else if (from)
        count_new_call(from, callee);
}

bool iprof_calls_enabled(void)
{
    return options_enabled() && host.settings.calls;
}

static struct call_stack *remember(struct call_stack *stack)
{
    iprof_this_stack = stack ? &stack->head : NULL;
    return stack;
}

SLOW void enter_slowly(iprof_method_id method, uintptr_t frame)
{
    if ((ID_CLASS(method) != ID_METHOD && ID_CLASS(method) != ID_HELPER) || host.stage < HOST_RUNNING ||
        !host.settings.calls)
        return;

    struct iprof_context *context = thread_attached_context();

    if (context && remember(stack_of(context)))
        stack_enter(context->stack, method, frame);
}

HOOK void iprof_method_enter(iprof_method_id method, uintptr_t frame)
{
    if (!iprof_stack_try_enter(method, frame))
        enter_slowly(method, frame);
}

SLOW void leave_slowly(uintptr_t frame)
{
    struct iprof_context *context = thread_context();

    if (context && remember(context->stack))
        stack_unwind(context->stack, frame);
}

HOOK void iprof_method_leave(uintptr_t frame)
{
    if (!iprof_stack_try_leave(frame))
        leave_slowly(frame);
}

void iprof_method_resume(uintptr_t frame)
{
    if (__builtin_expect(!iprof_this_stack || iprof_this_stack->top->frame < frame, 0) && frame)
        leave_slowly(frame - 1);
}
