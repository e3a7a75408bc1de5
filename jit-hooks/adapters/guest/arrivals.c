/* Works out how control reached what may be a function's entry, and counts the call. */
#include "jit-hooks/adapters/guest/blocks.h"

#include <iprof/calls.h>

enum {
    MOST_SITES = 4 /* For one block. Its other callees are counted in iprof's table, which is slower. */
};

/* One callee may have several first blocks, of different lengths. They share a counter. */
static struct call_site *add_site(struct guest *guest, struct block *from, const struct block *to)
{
    struct call_site *site = guest_allocate(guest, sizeof *site);

    if (!site)
        return NULL;
    *site = (struct call_site){to, from->sites, 0, to->function->entries};
    for (const struct call_site *known = site->earlier; known; known = known->earlier)
        if (known->callee->function == to->function)
            site->id = known->id;
    if (!site->id && guest->arcs)
        site->id = iprof_site_register(from->id, to->function->compilation);
    atomic_store_explicit(&from->sites, site, memory_order_release); /* Pairs with guest_count_entry(). */
    return site;
}

/* NULL if the block has too many. */
static const struct call_site *find_site(struct guest *guest, struct block *from, const struct block *to)
{
    unsigned count = 0;

    for (const struct call_site *site = from->sites; site; site = site->earlier, count++)
        if (site->callee == to)
            return site;
    if (count >= MOST_SITES)
        return NULL;
    pthread_mutex_lock(&guest->lock);

    const struct call_site *site = add_site(guest, from, to);

    pthread_mutex_unlock(&guest->lock);
    return site;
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
    const struct call_site *site = find_site(cpu->guest, from, to);

    if (site && site->id)
        cpu->counters[site->id]++;
    else if (cpu->guest->arcs)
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
