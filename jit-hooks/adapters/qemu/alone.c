/*
 * While a guest has one vCPU, QEMU 7 and 8 can add to its counters inline, which costs far less than a
 * callback. QEMU translates everything again before it starts a guest's second thread, unless shared memory
 * made it do so earlier. So either of those ends this for good.
 */
#include "jit-hooks/adapters/qemu/plugin.h"

static atomic_bool alone;

void alone_start(const struct qemu_info *info)
{
    alone = qemu_plugin_register_vcpu_insn_exec_inline && plugin.isa != ISA_OTHER &&
            (!info->system || info->most_vcpus == 1);
}

void alone_note_vcpu(qemu_id id, unsigned index)
{
    (void)id;
    if (index)
        alone = false;
}

void alone_note_shared_memory(void)
{
    if (atomic_exchange(&alone, false))
        plugin_retranslate();
}

bool alone_count_inline(struct qemu_insn *insn, const struct block *block)
{
    struct guest_cpu *cpu = alone ? vcpu_enter(0) : NULL;

    if (cpu)
        qemu_plugin_register_vcpu_insn_exec_inline(insn, QEMU_ADD, &cpu->counters[block->id], 1);
    return cpu;
}
