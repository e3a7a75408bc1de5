#include "runtime/calls/stack.h"

#include "runtime/calls/spill.h"

_Static_assert(sizeof(struct iprof_tally) == 32 && sizeof(struct iprof_tally_index) == 16 &&
                   sizeof(struct iprof_activation) == 16 && sizeof(struct iprof_call_stack) == 32,
               "compiled hosts read these");

static uint64_t path_of(const struct stack_node *node)
{
    return node->tally.id ? keyed_path(node->tally.key, node->tally.id) : 0;
}

static struct call_stack *make_stack(struct iprof_context *context)
{
    struct keyed_counter *open =
        keyed_get(context, KEYED_OPEN_FRAME, 0, (uintptr_t)&shards_keyed_area(context)->at[0].value);
    struct stack_node *root = open ? (struct stack_node *)keyed_add(
                                         context, &(struct keyed_counter){.kind = KEYED_FRAME}, sizeof *root)
                                   : NULL;
    struct call_stack *stack =
        root ? keyed_allocate(context, sizeof *stack + 3 * IPROF_STACK_SEGMENT_BYTES) : NULL;

    if (!stack)
        return NULL;
    root->tally.head.place = keyed_path(0, 0);
    stack->context = context;
    stack->ring = (struct iprof_activation *)(((uintptr_t)(stack + 1) | (IPROF_STACK_SEGMENT_BYTES - 1)) + 1);
    stack->ring[0] = (struct iprof_activation){UINTPTR_MAX, &root->tally.head};
    stack->head =
        (struct iprof_call_stack){stack->ring, context->counters, open->head.counts, &context->keyed.index};
    return stack;
}

struct call_stack *stack_of(struct iprof_context *context)
{
    struct signal_state signals;

    if (!context->stack && !context->keyed.full) {
        signals_block(&signals);
        if (!context->stack)
            context->stack = make_stack(context);
        signals_restore(&signals);
    }
    return context->stack;
}

/* A first call needs no search, which keeps a long chain of distinct methods linear. */
static bool is_active(struct iprof_context *context, const struct stack_node *caller, iprof_method_id method)
{
    if (!keyed_find(&context->keyed, KEYED_EVER_ENTERED, method, 0)) {
        keyed_get(context, KEYED_EVER_ENTERED, method, 0);
        return false;
    }

    const struct stack_node *node = caller->outermost;

    while (node && node->tally.id != method)
        node = node->earlier;
    return node;
}

static struct stack_node *add_node(struct call_stack *stack, struct stack_node *caller,
                                   iprof_method_id method)
{
    struct keyed_counter model = {
        {.hash = caller->tally.head.place + method}, path_of(caller), method, KEYED_FRAME};
    struct signal_state signals;

    if (stack->context->keyed.full)
        return NULL;
    signals_block(&signals);

    struct stack_node *node =
        (struct stack_node *)iprof_stack_find(&stack->head, &caller->tally.head, method);

    if (!node && (node = (struct stack_node *)keyed_add(stack->context, &model, sizeof *node))) {
        node->earlier = caller->outermost;
        node->outermost = is_active(stack->context, caller, method) ? caller->outermost : node;
        node->tally.head.place = keyed_path((uintptr_t)node->outermost, method);
    }
    signals_restore(&signals);
    return node;
}

static struct iprof_activation *oldest_segment(const struct call_stack *stack)
{
    return stack->ring + stack->spilled % 2 * SEGMENT_SIZE;
}

static volatile struct iprof_activation *beside_top(const struct call_stack *stack, int step)
{
    return stack->ring + (size_t)(stack->head.top - stack->ring + step) % RING_SIZE;
}

static bool spill_if_full(struct call_stack *stack)
{
    struct signal_state signals;
    bool ok = true;

    if (beside_top(stack, 1) != oldest_segment(stack))
        return true;
    signals_block(&signals);
    if (beside_top(stack, 1) == oldest_segment(stack) &&
        (ok = spill_push(&stack->spill, oldest_segment(stack))))
        stack->spilled++;
    if (!ok)
        host_lose(LOSS_MEMORY);
    signals_restore(&signals);
    return ok;
}

/* False if only the host is left. */
static bool refill_if_empty(struct call_stack *stack)
{
    struct signal_state signals;

    if (stack->head.top != oldest_segment(stack))
        return true;
    if (!stack->spilled)
        return false;
    signals_block(&signals);
    stack->spilled--;
    spill_pop(&stack->spill, oldest_segment(stack));
    signals_restore(&signals);
    return true;
}

static void settle(struct call_stack *stack)
{
    uint64_t *counts = stack->head.top->tally->counts;

    iprof_stack_switch(&stack->head, counts, counts);
}

void stack_unwind(struct call_stack *stack, uintptr_t frame)
{
    settle(stack); /* First, or a signal handler's hooks might give the clock to a caller. */
    while (stack->head.top->frame <= frame && refill_if_empty(stack))
        stack->head.top = beside_top(stack, -1);
    settle(stack);
}

void stack_enter(struct call_stack *stack, iprof_method_id method, uintptr_t frame)
{
    stack_unwind(stack, frame);

    struct iprof_tally *caller = stack->head.top->tally,
                       *tally = iprof_stack_find(&stack->head, caller, method);

    if (!tally)
        tally = (struct iprof_tally *)add_node(stack, (struct stack_node *)caller, method);
    if (tally && spill_if_full(stack))
        iprof_stack_push(&stack->head, beside_top(stack, 1), caller, tally, frame);
}

void stack_after_fork(struct iprof_context *context)
{
    if (context->stack && context->keyed.writable_bytes)
        *context->stack->head.open = (uintptr_t)context->stack->head.top->tally->counts;
}

void stack_clear(struct iprof_context *context)
{
    if (context->stack)
        spill_free(&context->stack->spill);
    context->stack = NULL;
}
