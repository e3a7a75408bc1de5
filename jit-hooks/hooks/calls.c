/* The hooks of <iprof/calls.h>. Each handles the usual case itself, and leaves the rest to runtime/calls/. */
#include <iprof/calls.h>

#include "runtime/calls/stack.h"
#include "runtime/host/messages.h"
#include "runtime/host/options.h"
#include "runtime/registry/registry.h"
#include "runtime/threads/threads.h"

#define SLOW __attribute__((noinline)) static
#define HOOK __attribute__((aligned(64)))

/* As ids_callee(), but 0 for anything other than a helper or a method that is in use. */
static uint64_t checked_callee(const char *call, uint32_t id)
{
    uint64_t callee = ids_callee(id);

    if (callee & IDENTITY_BIT || registry_is_helper(id))
        return callee;
    if (id)
        host_reject(call);
    return 0;
}

SLOW void count_new_call(iprof_block_id from, iprof_method_id id)
{
    static const char call[] = "iprof_call_indirect";
    uint64_t callee = checked_callee(call, id);

    if (ids_counter(from).kind != COUNTER_BLOCK) {
        host_reject(call);
        return;
    }

    struct iprof_context *context = callee ? thread_attached_context() : NULL;
    struct keyed_counter *counter =
        context ? keyed_get(context, WRITER_HOOKS, TAG(KEYED_INDIRECT_CALLS, from), callee) : NULL;

    if (counter)
        iprof_plain_add(counter->head.counts, 1);
    else if (callee && !context)
        host_reject(call);
}

HOOK void iprof_call_indirect(iprof_block_id from, iprof_method_id callee)
{
    struct iprof_context *context = this_thread.current;
    struct keyed_counter *counter = context ? keyed_find(&context->keyed[WRITER_HOOKS],
                                                         TAG(KEYED_INDIRECT_CALLS, from), ids_callee(callee))
                                            : NULL;

    if (counter)
        iprof_plain_add(counter->head.counts, 1);
    else if (from)
        count_new_call(from, callee);
}

bool iprof_calls_enabled(void)
{
    return options_enabled() && options_current()->calls;
}

/* Also lets inline hooks find it. */
static struct call_stack *look_up_stack(struct iprof_context *context)
{
    struct call_stack *stack = context ? stack_of(context) : NULL;

    iprof_this_stack[IPROF_STACK_LAYOUT] = stack ? &stack->head : NULL;
    return stack;
}

SLOW void enter_slowly(iprof_method_id method, uintptr_t frame)
{
    uint64_t callee = host.calls ? checked_callee("iprof_method_enter", method) : 0;
    struct call_stack *stack = callee ? look_up_stack(thread_attached_context()) : NULL;

    if (stack)
        stack_enter(stack, callee, frame);
}

HOOK void iprof_method_enter(iprof_method_id method, uintptr_t frame)
{
    if (!iprof_stack_try_enter(method, frame))
        enter_slowly(method, frame);
}

SLOW void leave_slowly(uintptr_t frame)
{
    struct iprof_context *context = this_thread.current;
    struct call_stack *stack = context && context->stack ? look_up_stack(context) : NULL;

    if (stack)
        stack_unwind(stack, frame);
}

HOOK void iprof_method_leave(uintptr_t frame)
{
    if (!iprof_stack_try_leave(frame))
        leave_slowly(frame);
}

void iprof_method_resume(uintptr_t frame)
{
    const struct iprof_call_stack *stack = iprof_this_stack[IPROF_STACK_LAYOUT];

    if (__builtin_expect(!stack || stack->top->frame < frame, 0) && frame)
        leave_slowly(frame - 1);
}
