/* A context for each vCPU, and the callbacks that run with every block. */
#include "jit-hooks/adapters/qemu/plugin.h"

#include <iprof/context.h>
#include <stdio.h>

struct vcpu {
    iprof_context *context;
    struct guest_cpu cpu;
};

/* The vCPU that this thread runs, which changes only where system emulation takes turns on one thread. */
static THREAD_LOCAL struct {
    unsigned index;
    iprof_context *context;
    struct guest_cpu cpu;
    struct guest_stack stack; /* In user mode, where a vCPU keeps to one thread. */
} current = {.index = NONE, .cpu.last = &no_block};

static ARRAY(struct vcpu) parked; /* By index. */

static struct vcpu new_vcpu(unsigned index)
{
    char name[32];

    snprintf(name, sizeof name, "vcpu %u", index);

    iprof_context *context = iprof_context_new(name);

    return (struct vcpu){context, {iprof_context_base(context), &no_block, .guest = &plugin.guest}};
}

void vcpus_start(void)
{
    (void)array_push(&parked, new_vcpu(0));
}

/* Parks the current vCPU and returns vCPU `index`, zeroed if it has not run. */
static struct vcpu switch_vcpu(unsigned index)
{
    struct vcpu next = {0};

    pthread_mutex_lock(&plugin.vcpu_lock);
    if (current.index < parked.count)
        parked.at[current.index] = (struct vcpu){current.context, current.cpu};
    if (index < parked.count || array_append(&parked, NULL, index + 1 - parked.count))
        next = parked.at[index], parked.at[index] = (struct vcpu){0};
    pthread_mutex_unlock(&plugin.vcpu_lock);
    return next;
}

struct guest_cpu *vcpu_enter(unsigned index)
{
    if (current.index == index)
        return &current.cpu;

    struct vcpu next = switch_vcpu(index);

    if (index)
        inline_note_first_block();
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
    array_free(&current.stack.activations);
    current.index = NONE;
}

void vcpu_leave_handler(void)
{
    guest_catch_up(&current.cpu);
    guest_resume(&current.cpu);
    stacks_leave_handler(&current.stack);
}

const struct block *vcpu_last_block(void)
{
    guest_catch_up(&current.cpu);
    return current.cpu.last ? current.cpu.last : &no_block;
}

/* Under IPROF_CALLS=1, counter 0 holds the instructions that no call stack has been charged with yet. */
static inline uint64_t *uncharged_instructions(void)
{
    return &current.cpu.counters[0];
}

void vcpu_take_back(uint64_t address)
{
    struct block *whole = current.cpu.last, *part = guest_block_until(&plugin.guest, whole, address);

    if (!part)
        return;
    current.cpu.counters[whole->id]--;
    guest_count_inner(&current.cpu, part);
    if (plugin.stacks)
        *uncharged_instructions() -= (uint64_t)(whole->instructions - part->instructions);
}

/* ---- What to do as a block starts ---- */

static inline void count_with_stack(struct guest_cpu *cpu, struct block *block)
{
    if (block->role == ROLE_STUB)
        current.stack.stubs += block->branch != BRANCH_NONE;
    else if (machine_has_registers)
        stacks_arrive(&current.stack, cpu->last, block);
    *uncharged_instructions() += block->instructions;
    guest_count(cpu, block);
}

__attribute__((noinline)) static void count_arrival(struct guest_cpu *cpu, struct block *block)
{
    count_with_stack(cpu, block);
}

static inline void count_inner_with_stack(struct guest_cpu *cpu, struct block *block)
{
    const struct block *from = cpu->last;

    if (from->function != block->function || from->links || from->branch == BRANCH_RETURN) {
        count_arrival(cpu, block);
        return;
    }
    *uncharged_instructions() += block->instructions;
    guest_count_inner(cpu, block);
}

/* For any block. The callbacks below are its common cases. */
static void count_generally(struct guest_cpu *cpu, struct block *block)
{
    guest_catch_up(cpu);
    if (block->handles_signals && !guest_leads_to(cpu->last, block))
        faults_enter_handler();
    if (faults_abandoned_block) {
        faults_abandoned_block = false;
        vcpu_take_back(block->address);
    }
    if (block->names_seen != generated_edition)
        generated_rename(block);
    if (block->renamed)
        block = block->renamed;
    if (plugin.stacks)
        count_with_stack(cpu, block);
    else if (block->handles_signals)
        guest_arrive(cpu, block);
    else
        guest_count(cpu, block);
}

/* Out of line, so that the callbacks need no stack frame. */
__attribute__((cold, noinline)) static void enter_and_count(unsigned index, struct block *block)
{
    if (vcpu_enter(index))
        count_generally(&current.cpu, block);
}

static inline void count(unsigned index, struct block *block, void (*how)(struct guest_cpu *, struct block *))
{
    if (__builtin_expect(current.index == index, 1))
        how(&current.cpu, block);
    else
        enter_and_count(index, block);
}

/* No call is pending, since one is always followed by an entry. */
static inline void record_inner(struct guest_cpu *cpu, struct block *block)
{
    cpu->returns = 0;
    guest_count_inner(cpu, block);
}

static inline void record_entry(struct guest_cpu *cpu, struct block *block)
{
    guest_catch_up(cpu);
    guest_count_entry(cpu, block);
}

static inline void record_unnamed(struct guest_cpu *cpu, struct block *block)
{
    guest_catch_up(cpu);
    guest_count_unnamed(cpu, block);
}

/* Generated code mostly runs on within one function, under a name that has not changed. */
static inline void record_generated(struct guest_cpu *cpu, struct block *block)
{
    struct block *named = block->renamed ? block->renamed : block;
    bool is_settled =
        block->names_seen == generated_edition && !faults_abandoned_block && !block->handles_signals;

    if (is_settled && !cpu->calling && !cpu->returns && named->role != ROLE_ENTRY &&
        named->function == cpu->last->function)
        guest_count_inner(cpu, named);
    else
        count_generally(cpu, block);
}

__attribute__((aligned(64))) static void count_inner(unsigned index, void *block)
{
    count(index, block, record_inner);
}

__attribute__((aligned(64))) static void count_entry(unsigned index, void *block)
{
    count(index, block, record_entry);
}

static void count_unnamed(unsigned index, void *block)
{
    count(index, block, record_unnamed);
}

__attribute__((aligned(64))) static void count_generated(unsigned index, void *block)
{
    count(index, block, record_generated);
}

__attribute__((aligned(64))) static void count_inner_stacked(unsigned index, void *block)
{
    count(index, block, count_inner_with_stack);
}

static void count_stacked(unsigned index, void *block)
{
    count(index, block, count_with_stack);
}

static void count_any(unsigned index, void *block)
{
    count(index, block, count_generally);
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

void vcpu_count_nothing(unsigned index, void *unused)
{
    (void)unused;
    if (vcpu_enter(index))
        guest_catch_up(&current.cpu);
}

qemu_on_run *vcpu_callback_for(const struct block *block, bool writable)
{
    if (writable && !plugin.stacks && block->role != ROLE_STUB)
        return count_generated;
    if (writable || block->handles_signals)
        return count_any;
    if (plugin.stacks)
        return block->role == ROLE_INNER ? count_inner_stacked : count_stacked;
    if (block->role == ROLE_ENTRY)
        return count_entry;
    return block->role == ROLE_UNNAMED ? count_unnamed : count_inner;
}
