/* The hooks of <iprof/calls.h>. Each handles the usual case itself, and leaves the rest to runtime/calls/. */
#include <iprof/calls.h>

#include "runtime/calls/stack.h"
#include "runtime/options.h"
#include "runtime/registry.h"
#include "runtime/threads.h"

#define SLOW __attribute__((noinline)) static
#define unlikely(condition) __builtin_expect(!!(condition), 0)

SLOW void count_new_call(iprof_block_id from, iprof_method_id callee)
{
    if (registry_counter(from).kind != COUNTER_BLOCK ||
        (ID_CLASS(callee) != ID_METHOD && ID_CLASS(callee) != ID_HELPER))
        return;

    struct iprof_context *context = thread_attached_context();
    struct tally *tally = context ? tally_get(context, TALLY_INDIRECT_CALLS, from, callee) : NULL;

    if (tally)
        iprof_plain_add(&tally->entries->value, 1);
}

void iprof_call_indirect(iprof_block_id from, iprof_method_id callee)
{
    struct iprof_context *context = thread_context();
    struct tally *tally =
        context ? tally_find(&context->tallies, tally_what(TALLY_INDIRECT_CALLS, from), callee) : NULL;

    if (tally)
        iprof_plain_add(&tally->entries->value, 1);
    else if (from)
        count_new_call(from, callee);
}

bool iprof_calls_enabled(void)
{
    return options_enabled() && host.settings.calls;
}

static inline void push(struct call_stack *stack, int64_t depth, const struct node *caller, struct node *node,
                        uintptr_t frame)
{
    volatile struct activation *next = stack_at(stack, depth + 1);

    stack_charge(stack, caller);

    /* A signal handler's calls must find it whole once it is on top, and may overwrite it until then. */
    next->frame = frame;
    next->node = node;
    stack->depth = depth + 1;
    next->frame = frame;
    next->node = node;
    stack_open(stack, node);
}

static struct call_stack *find_stack(void)
{
    struct iprof_context *context =
        host.stage >= HOST_RUNNING && host.settings.calls ? thread_attached_context() : NULL;

    return this_thread.stack = context ? stack_of(context) : NULL;
}

SLOW void enter_slowly(iprof_method_id method, uintptr_t frame)
{
    if (ID_CLASS(method) != ID_METHOD && ID_CLASS(method) != ID_HELPER)
        return;

    struct call_stack *stack = this_thread.stack ? this_thread.stack : find_stack();

    if (!stack)
        return;
    stack_unwind(stack, frame);
    if (stack->depth - stack->floor >= RING_SIZE - 1 && !stack_spill(stack))
        return;

    struct node *caller = stack_at(stack, stack->depth)->node;
    struct node *node =
        (struct node *)tally_find(&stack->context->tallies, tally_what(TALLY_FRAME, method), caller->place);

    if (node || (node = stack_add_node(stack, caller, method))) {
        iprof_plain_add(&node->tally.entries->value, 1);
        push(stack, stack->depth, caller, node, frame);
    }
}

void iprof_method_enter(iprof_method_id method, uintptr_t frame)
{
    struct call_stack *stack = this_thread.stack;

    if (unlikely(!stack)) {
        enter_slowly(method, frame);
        return;
    }

    int64_t depth = stack->depth;
    struct node *caller = stack_at(stack, depth)->node;
    struct node *node =
        (struct node *)tally_find(&stack->context->tallies, tally_what(TALLY_FRAME, method), caller->place);

    if (unlikely(!node || stack_at(stack, depth)->frame <= frame || depth - stack->floor >= RING_SIZE - 1)) {
        enter_slowly(method, frame);
        return;
    }
    iprof_plain_add(&node->tally.entries->value, 1);
    push(stack, depth, caller, node, frame);
}

SLOW void leave_slowly(uintptr_t frame)
{
    struct iprof_context *context = thread_context();

    if (context && context->stack)
        stack_unwind(this_thread.stack = context->stack, frame);
}

void iprof_method_leave(uintptr_t frame)
{
    struct call_stack *stack = this_thread.stack;
    int64_t depth = stack ? stack->depth : 0;

    if (unlikely(!stack || stack_at(stack, depth)->frame != frame || depth <= stack->floor)) {
        leave_slowly(frame);
        return;
    }
    stack_charge(stack, stack_at(stack, depth)->node);
    stack->depth = depth - 1;
    stack_open(stack, stack_at(stack, depth - 1)->node);
}

void iprof_method_resume(uintptr_t frame)
{
    struct call_stack *stack = this_thread.stack;

    if (unlikely(!stack || stack_at(stack, stack->depth)->frame < frame) && frame)
        leave_slowly(frame - 1);
}
