#include "runtime/calls/stack.h"

#include "runtime/calls/spill.h"

static uint64_t path_of(const struct node *node)
{
    uint32_t method = (uint32_t)node->tally.what;

    return method ? tally_path(node->tally.stored_key, method) : 0;
}

static struct call_stack *make_stack(struct iprof_context *context)
{
    struct tally *open = tally_get(context, TALLY_OPEN_FRAME, 0, 0);
    struct tally *root =
        open ? tally_add(context, &(struct tally){.what = tally_what(TALLY_FRAME, 0), .key = 1},
                         sizeof(struct node))
             : NULL;
    struct call_stack *stack = root ? tally_allocate(context, sizeof *stack) : NULL;

    if (stack) {
        stack->context = context;
        stack->clock = context->counters;
        stack->open = open->entries;
        stack->ring[0] = (struct activation){UINTPTR_MAX, (struct node *)root};
    }
    return stack;
}

struct call_stack *stack_of(struct iprof_context *context)
{
    struct seclusion seclusion;

    if (!context->stack && !context->tallies.full) {
        seclusion_begin(&seclusion);
        if (!context->stack)
            context->stack = make_stack(context);
        seclusion_end(&seclusion);
    }
    return context->stack;
}

static bool is_active(const struct node *caller, uint64_t what)
{
    const struct node *node = caller->outermost;

    while (node && node->tally.what != what)
        node = node->earlier;
    return node;
}

static struct node *make_node(struct iprof_context *context, struct node *caller, iprof_method_id method)
{
    struct tally model = {tally_what(TALLY_FRAME, method), caller->place, .stored_key = path_of(caller)};
    struct node *node = (struct node *)tally_find(&context->tallies, model.what, model.key);

    if (!node && (node = (struct node *)tally_add(context, &model, sizeof *node))) {
        node->earlier = caller->outermost;
        node->outermost = is_active(caller, model.what) ? caller->outermost : node;
        node->place = tally_path((uintptr_t)node->outermost, method);
    }
    return node;
}

struct node *stack_add_node(struct call_stack *stack, struct node *caller, iprof_method_id method)
{
    struct seclusion seclusion;

    if (stack->context->tallies.full)
        return NULL;
    seclusion_begin(&seclusion);

    struct node *node = make_node(stack->context, caller, method);

    seclusion_end(&seclusion);
    return node;
}

/* The floor is a multiple of SPILL_SIZE, so these are contiguous. */
static struct activation *oldest(struct call_stack *stack)
{
    return (struct activation *)stack_at(stack, stack->floor);
}

bool stack_spill(struct call_stack *stack)
{
    struct seclusion seclusion;
    bool ok = true;

    seclusion_begin(&seclusion);
    if (stack->depth - stack->floor >= RING_SIZE - 1) {
        if ((ok = spill_push(&stack->spill, oldest(stack))))
            stack->floor += SPILL_SIZE;
        else
            host_lose(LOSS_MEMORY);
    }
    seclusion_end(&seclusion);
    return ok;
}

static void refill(struct call_stack *stack)
{
    struct seclusion seclusion;

    seclusion_begin(&seclusion);
    if (stack->depth <= stack->floor) {
        stack->floor -= SPILL_SIZE;
        spill_pop(&stack->spill, oldest(stack));
    }
    seclusion_end(&seclusion);
}

void stack_unwind(struct call_stack *stack, uintptr_t frame)
{
    stack_charge(stack, stack_at(stack, stack->depth)->node);
    while (stack->depth && stack_at(stack, stack->depth)->frame <= frame) {
        if (stack->depth <= stack->floor)
            refill(stack);
        stack->depth--;
    }
    stack_open(stack, stack_at(stack, stack->depth)->node);
}

void stack_after_fork(struct iprof_context *context)
{
    struct call_stack *stack = context->stack;

    if (stack && context->tallies.writable_bytes)
        stack_open(stack, stack_at(stack, stack->depth)->node);
}

void stack_clear(struct iprof_context *context)
{
    if (context->stack)
        spill_free(&context->stack->spill);
    context->stack = NULL;
}
