/*
 * Lets QEMU 7 and 8 add to counters inline, which costs far less than a callback but is exact only while the
 * guest has one vCPU.
 *
 * So all code must be translated again before a second thread runs any that has them. QEMU does not always do
 * that, and does it for us only on the thread that asks. The new thread therefore asks, from its first
 * translation block, which has only callbacks. Its creator waits meanwhile, since QEMU ignores a second
 * request.
 */
#include "jit-hooks/adapters/qemu/plugin.h"

#include <errno.h>
#include <semaphore.h>

static atomic_bool can_add_inline, must_retranslate, has_asked;
static THREAD_LOCAL bool made_second_thread;
static sem_t retranslated;

void inline_start(const struct qemu_info *info)
{
    can_add_inline = qemu_plugin_register_vcpu_insn_exec_inline && plugin.isa != ISA_OTHER &&
                     (!info->system || info->most_vcpus == 1);
    sem_init(&retranslated, 0, 0);
}

void inline_note_vcpu(unsigned index)
{
    if (index && atomic_exchange(&can_add_inline, false))
        made_second_thread = must_retranslate = true;
}

void inline_note_first_block(void)
{
    if (!atomic_exchange(&must_retranslate, false))
        return;
    has_asked = true;
    qemu_retranslate();
}

void inline_note_retranslation(void)
{
    if (atomic_exchange(&has_asked, false))
        sem_post(&retranslated);
}

void inline_leave_syscall(bool failed)
{
    if (made_second_thread && failed) {
        made_second_thread = must_retranslate = false;
        can_add_inline = true;
    }

    while (made_second_thread && sem_wait(&retranslated) != 0 && errno == EINTR)
        continue;
    made_second_thread = false;
}

/* A thread begins after the system call that made it. What lies on the page before may not be readable. */
bool inline_may_start_thread(uint64_t address)
{
    const uint8_t *code = (const uint8_t *)(machine_guest_base + address);

    if (!can_add_inline || plugin.system)
        return false;
    if (address % SMALLEST_PAGE < 4 || plugin.big_endian || syscalls_is_handler(address))
        return true;
    if (plugin.isa == IPROF_ISA_AARCH64)
        return code[-1] == 0xd4; /* svc, among other exceptions */
    if (plugin.isa == IPROF_ISA_ARM)
        return code[-1] % 16 == 15;                                    /* svc, in Thumb too */
    return code[-2] == 0xcd || (code[-2] == 0x0f && code[-1] == 0x05); /* int, syscall */
}

bool inline_add_count(struct qemu_insn *insn, const struct block *block)
{
    struct guest_cpu *cpu = can_add_inline ? vcpu_enter(0) : NULL;

    if (cpu)
        qemu_plugin_register_vcpu_insn_exec_inline(insn, QEMU_ADD, &cpu->counters[block->id], 1);
    return cpu;
}

/* On Arm, a call or a return may have a condition. */
bool inline_add_record(struct qemu_insn *insn, struct block *block)
{
    bool is_certain = block->isa != IPROF_ISA_ARM && block->isa != IPROF_ISA_THUMB;
    bool returns = block->branch == BRANCH_RETURN;
    struct guest_cpu *cpu = can_add_inline && !plugin.system ? vcpu_enter(0) : NULL;

    if (!cpu || !is_certain || !(returns || block->calls_entry))
        return false;
    qemu_plugin_register_vcpu_insn_exec_inline(insn, QEMU_ADD,
                                               returns ? (void *)&cpu->returns : (void *)&cpu->calling,
                                               returns ? 1 : (uintptr_t)block);
    return inline_add_count(insn, block);
}
