#include "runtime/calls/stack.h"

#include "runtime/calls/spill.h"
#include "runtime/host/guard.h"
#include "runtime/host/messages.h"
#include "runtime/registry/ids.h"

#include <iprof/emit.h>

__thread struct iprof_call_stack *iprof_this_stack[IPROF_STACK_LAYOUTS];

_Static_assert(IPROF_STACK_LAYOUT == 1 && sizeof(struct iprof_stack_node) == 32 &&
                   sizeof(struct iprof_activation) == 16 && sizeof(struct iprof_call_stack) == 64,
               "compiled hosts read these, so a change needs a new layout number");

enum {
    FIRST_CACHE_SIZE = 256,
    LARGEST_CACHE_SIZE = 1 << 16,
    CACHED_PER_NODE = 4
};

uint64_t iprof_stack_identity(iprof_method_id method)
{
    return ids_callee(method);
}

/* ---- The cache that hooks look in ---- */

/* A place that is empty holds the root, whose key no call has. */
static bool make_cache(struct call_stack *stack, size_t size)
{
    struct iprof_stack_node **cache =
        keyed_allocate(&stack->context->keyed[WRITER_HOOKS], size * sizeof *cache);

    if (!cache)
        return false;
    for (size_t i = 0; i < size; i++)
        cache[i] = &stack->root.head;
    stack->head.cache = cache;
    stack->head.mask = size - 1;
    return true;
}

static bool grow_cache_if_crowded(struct call_stack *stack)
{
    size_t size = stack->head.mask + 1;

    return ++stack->node_count * CACHED_PER_NODE <= size || size == LARGEST_CACHE_SIZE ||
           make_cache(stack, 4 * size);
}

static void put_in_cache(struct call_stack *stack, struct iprof_stack_node *node)
{
    uint64_t mask = stack->head.mask;

    stack->head.cache[node->key & mask] = node;
}

/* ---- The tree ---- */

static uint64_t callee_of(const struct keyed_counter *node)
{
    return node->parent ? node->head.key - node->parent->head.salt : 0;
}

static bool enter_node(struct iprof_context *context, struct keyed_counter *node)
{
    return keyed_get(context, WRITER_HOOKS, TAG(KEYED_EVER_ENTERED, callee_of(node)), 0) &&
           keyed_enter(context, WRITER_HOOKS, node, TAG(KEYED_FRAME, callee_of(node)),
                       node->parent ? node->parent->path : 0);
}

static struct keyed_counter *find_node(const struct call_stack *stack, const struct keyed_counter *caller,
                                       uint64_t callee)
{
    uint64_t key = caller->head.salt + callee;
    struct keyed_counter *node = keyed_bucket(&stack->context->keyed[WRITER_HOOKS].index, key);

    while (node && node->head.key != key)
        node = node->chain;
    return node;
}

/* A first call needs no search, which keeps a long chain of distinct methods linear. */
static bool is_active(const struct iprof_context *context, const struct keyed_counter *caller,
                      uint64_t callee)
{
    const struct keyed_counter *node =
        keyed_find(&context->keyed[WRITER_HOOKS], TAG(KEYED_EVER_ENTERED, callee), 0) ? caller->outermost
                                                                                      : NULL;

    while (node && callee_of(node) != callee)
        node = node->parent->outermost;
    return node;
}

static struct keyed_counter *add_node(struct call_stack *stack, struct keyed_counter *caller, uint64_t callee)
{
    struct keyed_table *table = &stack->context->keyed[WRITER_HOOKS];

    if (table->full || host.stage != HOST_RUNNING)
        return NULL;

    GUARD(guard, GUARD_NO_SIGNALS);
    struct keyed_counter *node = find_node(stack, caller, callee); /* A handler may have added it just now. */

    if (node || !(node = keyed_allocate(table, sizeof *node)))
        return node;
    node->head.key = caller->head.salt + callee;
    node->parent = caller;
    node->outermost = is_active(stack->context, caller, callee) ? caller->outermost : node;
    node->head.salt = keyed_path((uintptr_t)node->outermost, callee);
    node->path = keyed_path(caller->path, callee);
    return enter_node(stack->context, node) && grow_cache_if_crowded(stack) ? node : NULL;
}

/* ---- Making a stack ---- */

static struct call_stack *make_stack(struct iprof_context *context)
{
    struct call_stack *stack =
        keyed_allocate(&context->keyed[WRITER_HOOKS], sizeof *stack + 3 * SEGMENT_BYTES);

    if (!stack)
        return NULL;
    stack->root.head = (struct iprof_stack_node){.key = 1, .name = UINT64_MAX};
    stack->context = context;
    stack->forks = NONE;
    stack->ring = (struct iprof_activation *)(((uintptr_t)(stack + 1) | (SEGMENT_BYTES - 1)) + 1);
    stack->ring[0] = (struct iprof_activation){UINTPTR_MAX, &stack->root.head};
    stack->head = (struct iprof_call_stack){.top = stack->ring,
                                            .edge_mask = SEGMENT_BYTES - 1,
                                            .clock = context->shard.counters,
                                            .identities = (const uint64_t *)id_tables.identities,
                                            .first_method = ID_MAKE(ID_METHOD, 0),
                                            .method_count = id_tables.size};
    return stack;
}

static bool enter_with_callers(struct iprof_stack_node *head, void *context)
{
    for (struct keyed_counter *node = (struct keyed_counter *)head;
         node && node->head.name >> 32 != host.forks; node = node->parent)
        if (!enter_node(context, node))
            return false;
    return true;
}

/* A new stack's table is empty, and so is any in a forked child. Only the nodes that are in use go into it.
 */
static bool enter_open_nodes(struct call_stack *stack)
{
    struct iprof_context *context = stack->context;

    if (!make_cache(stack, MAX(stack->head.mask + 1, FIRST_CACHE_SIZE)))
        return false;
    for (size_t i = 0; i < RING_SIZE; i++)
        if (!enter_with_callers(stack->ring[i].node, context))
            return false;
    if (!spill_each_node(&stack->spill, enter_with_callers, context))
        return false;
    stack->head.open = area_item(&context->shard.keyed[WRITER_HOOKS], struct keyed_entry, 0)->values;
    __atomic_store_n(stack->head.open, stack->head.top->node->name, __ATOMIC_RELEASE);
    stack->forks = host.forks;
    return true;
}

struct call_stack *stack_of(struct iprof_context *context)
{
    if (context->stack && context->stack->forks == host.forks)
        return context->stack;
    if (context->keyed[WRITER_HOOKS].full || host.stage != HOST_RUNNING)
        return NULL;

    GUARD(guard, GUARD_NO_SIGNALS);

    if (!context->stack)
        context->stack = make_stack(context);
    return context->stack && enter_open_nodes(context->stack) ? context->stack : NULL;
}

void stack_clear(struct iprof_context *context)
{
    if (context->stack)
        buffer_free(&context->stack->spill);
    context->stack = NULL;
}

/* ---- The ring ---- */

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
    if (beside_top(stack, 1) != oldest_segment(stack))
        return true;

    GUARD(guard, GUARD_NO_SIGNALS);

    if (beside_top(stack, 1) != oldest_segment(stack)) /* A handler has done it. */
        return true;
    if (!spill_push(&stack->spill, oldest_segment(stack))) {
        host_lose(LOSS_MEMORY);
        return false;
    }
    stack->spilled++;
    return true;
}

/* False if only the host is left. */
static bool refill_if_empty(struct call_stack *stack)
{
    if (stack->head.top != oldest_segment(stack))
        return true;
    if (!stack->spilled)
        return false;

    GUARD(guard, GUARD_NO_SIGNALS);

    stack->spilled--;
    spill_pop(&stack->spill, oldest_segment(stack));
    return true;
}

/* Gives the clock's instructions to the top node, and makes that the open one. */
static void settle(struct call_stack *stack)
{
    const struct iprof_stack_node *node = stack->head.top->node;

    iprof_stack_switch(&stack->head, node, node);
}

void stack_unwind(struct call_stack *stack, uintptr_t frame)
{
    settle(stack); /* First, or a signal handler's hooks might give the clock to a caller. */
    while (stack->head.top->frame <= frame && refill_if_empty(stack))
        stack->head.top = beside_top(stack, -1);
    settle(stack);
}

void stack_enter(struct call_stack *stack, uint64_t callee, uintptr_t frame)
{
    if (stack->head.top->frame <= frame)
        stack_unwind(stack, frame);

    struct keyed_counter *caller = (struct keyed_counter *)stack->head.top->node;
    struct keyed_counter *node = find_node(stack, caller, callee);

    if (!node)
        node = add_node(stack, caller, callee);
    if (node)
        put_in_cache(stack, &node->head);
    if (node && spill_if_full(stack))
        iprof_stack_push(&stack->head, beside_top(stack, 1), &caller->head, &node->head, frame);
}
