/* Works out how control reached what may be a function's entry, and counts the call. */
#include "jit-hooks/adapters/guest/blocks.h"

#include <iprof/calls.h>

/* Gives a direct branch a counter of its own. Its target may be translated again, in another length. */
static void link_site(struct guest *guest, struct block *from, struct block *to)
{
    pthread_mutex_lock(&guest->lock);

    const struct block *earlier = from->callee;

    if (!earlier && guest->arcs)
        from->site = iprof_site_register(from->id, to->function->compilation);
    if (!earlier || earlier->function == to->function)
        atomic_store_explicit(&from->callee, to, memory_order_release); /* Pairs with guest_count_entry(). */
    pthread_mutex_unlock(&guest->lock);
}

static bool branches_to(const struct block *from, const struct block *to)
{
    return (from->branch == BRANCH_CALL || from->branch == BRANCH_JUMP) && from->target == to->address;
}

bool guest_leads_to(const struct block *from, const struct block *to)
{
    if (from->branch == BRANCH_INDIRECT || from->branch == BRANCH_UNKNOWN)
        return !atomic_load_explicit(&to->handles_signals, memory_order_relaxed);
    return branches_to(from, to) || from->address + from->size == to->address;
}

void guest_resume(struct guest_cpu *cpu)
{
    cpu->last = cpu->depth ? cpu->interrupted[--cpu->depth % NESTED_INTERRUPTS] : &no_block;
}

/* The block that passed control to `entry`, perhaps before an interrupt; or NULL. */
static struct block *caller_of(struct guest_cpu *cpu, const struct block *entry)
{
    if (guest_leads_to(cpu->last, entry))
        return cpu->last;
    if (!cpu->guest->signals && cpu->depth &&
        branches_to(cpu->interrupted[(cpu->depth - 1) % NESTED_INTERRUPTS], entry)) {
        guest_resume(cpu);
        return cpu->last;
    }
    if (!cpu->guest->signals || entry->handles_signals)
        cpu->interrupted[cpu->depth++ % NESTED_INTERRUPTS] = cpu->last;
    return NULL;
}

static void count_arc(struct guest_cpu *cpu, struct block *from, struct block *to)
{
    if (branches_to(from, to) && from->callee != to)
        link_site(cpu->guest, from, to);
    if (!cpu->guest->arcs)
        return;
    if (from->callee == to && from->site)
        cpu->counters[from->site]++;
    else
        iprof_call_indirect(from->id, to->function->compilation);
}

void guest_arrive(struct guest_cpu *cpu, struct block *block)
{
    struct block *from = cpu->last;

    if (block->role == ROLE_ENTRY || block->handles_signals)
        from = caller_of(cpu, block);
    else if (from->branch != BRANCH_INDIRECT && !branches_to(from, block))
        from = NULL;

    bool loops = from && from->function == block->function &&
                 (from->branch == BRANCH_JUMP || from->branch == BRANCH_NONE);

    if (from && !loops)
        count_arc(cpu, from, block);
    if (block->role == ROLE_ENTRY && !loops)
        cpu->counters[block->function->entries]++;
    guest_count_inner(cpu, block);
}
