/* A context for each vCPU, and the callbacks that run with every block. */
#include "jit-hooks/adapters/qemu/plugin.h"

#include <iprof/context.h>
#include <stdio.h>

struct vcpu {
    iprof_context *context;
    struct guest_cpu cpu;
};

/* The vCPU that this thread runs, which changes only where system emulation takes turns on one thread. */
static __thread __attribute__((tls_model("initial-exec"))) struct {
    unsigned index;
    iprof_context *context;
    struct guest_cpu cpu;
} current = {.index = NONE};

static ARRAY(struct vcpu) parked; /* By index. */

static struct vcpu new_vcpu(unsigned index)
{
    char name[32];

    snprintf(name, sizeof name, "vcpu %u", index);

    iprof_context *context = iprof_context_new(name);

    return (struct vcpu){context, {iprof_context_base(context), &no_block, &plugin.guest, 0, {0}}};
}

void vcpus_start(void)
{
    (void)array_push(&parked, new_vcpu(0));
}

/* Parks the current vCPU and returns vCPU `index`, zeroed if it has not run. */
static struct vcpu switch_vcpu(unsigned index)
{
    struct vcpu next = {0};

    pthread_mutex_lock(&plugin.lock);
    if (current.index < parked.count)
        parked.at[current.index] = (struct vcpu){current.context, current.cpu};
    if (index < parked.count || array_append(&parked, NULL, index + 1 - parked.count))
        next = parked.at[index], parked.at[index] = (struct vcpu){0};
    pthread_mutex_unlock(&plugin.lock);
    return next;
}

struct guest_cpu *vcpu_enter(unsigned index)
{
    if (current.index == index)
        return &current.cpu;

    struct vcpu next = switch_vcpu(index);

    if (!next.cpu.counters)
        next = new_vcpu(index);
    iprof_context_switch(next.context);
    current.index = next.cpu.counters ? index : NONE;
    current.context = next.context;
    current.cpu = next.cpu;
    return next.cpu.counters ? &current.cpu : NULL;
}

/* QEMU calls this on the guest thread that is ending, and after a fork for threads that the child lacks. */
void vcpu_end(unsigned index)
{
    if (current.index != index)
        return;
    iprof_context_switch(NULL);
    iprof_context_free(current.context);
    current.index = NONE;
}

/* Out of line, so that the callbacks need no stack frame. */
__attribute__((cold, noinline)) static void enter_and_count(unsigned index, struct block *block)
{
    if (vcpu_enter(index))
        guest_count(&current.cpu, block);
}

static inline void count(unsigned index, struct block *block, void (*how)(struct guest_cpu *, struct block *))
{
    if (__builtin_expect(current.index == index, 1))
        how(&current.cpu, block);
    else
        enter_and_count(index, block);
}

__attribute__((aligned(64))) static void count_inner(unsigned index, void *block)
{
    count(index, block, guest_count_inner);
}

static void count_entry(unsigned index, void *block)
{
    count(index, block, guest_count_entry);
}

static void count_unnamed(unsigned index, void *block)
{
    count(index, block, guest_count_unnamed);
}

__attribute__((cold, noinline)) static void enter_and_add(unsigned index, uintptr_t id)
{
    if (vcpu_enter(index))
        current.cpu.counters[id]++;
}

__attribute__((aligned(32))) void vcpu_count_only(unsigned index, void *id)
{
    if (__builtin_expect(current.index == index, 1))
        current.cpu.counters[(uintptr_t)id]++;
    else
        enter_and_add(index, (uintptr_t)id);
}

qemu_on_run *vcpu_callback_for(const struct block *block)
{
    if (block->role == ROLE_ENTRY || block->handles_signals)
        return count_entry;
    return block->role == ROLE_UNNAMED ? count_unnamed : count_inner;
}
