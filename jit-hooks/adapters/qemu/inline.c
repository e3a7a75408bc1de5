/*
 * Lets QEMU 7 and 8 add to counters inline, which costs far less than a callback but is exact only while the
 * guest has one vCPU.
 *
 * QEMU translates all code again before it starts a guest's second thread, and from then on we use callbacks.
 * If the guest maps shared memory, QEMU does that early and not again for the thread, so shared memory also
 * ends inline adds for good.
 */
#include "jit-hooks/adapters/qemu/plugin.h"

static atomic_bool can_add_inline;

void inline_start(const struct qemu_info *info)
{
    can_add_inline = qemu_plugin_register_vcpu_insn_exec_inline && plugin.isa != ISA_OTHER &&
                     (!info->system || info->most_vcpus == 1);
}

void inline_note_vcpu(unsigned index)
{
    if (index)
        can_add_inline = false;
}

void inline_note_shared_memory(void)
{
    if (atomic_exchange(&can_add_inline, false))
        qemu_retranslate();
}

bool inline_add_count(struct qemu_insn *insn, const struct block *block)
{
    struct guest_cpu *cpu = can_add_inline ? vcpu_enter(0) : NULL;

    if (cpu)
        qemu_plugin_register_vcpu_insn_exec_inline(insn, QEMU_ADD, &cpu->counters[block->id], 1);
    return cpu;
}
