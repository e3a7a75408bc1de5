/*
 * Handles faults in the guest. A fault leaves a block early, and QEMU does not say where. Where the guest's
 * handler is told, we read it there and take back the rest of the block. Otherwise, where faults are
 * expected, a block ends after each instruction that may fault, which is exact but slower. A fault that
 * neither covers marks the profile as inexact.
 */
#include "jit-hooks/adapters/qemu/plugin.h"

#include <signal.h>
#include <unistd.h>

static atomic_bool guest_catches_faults;
static struct sigaction qemu_segv, qemu_bus;
static unsigned page_shift;

/*
 * Which pages hold writable code, indexed by the low bits of the page number. QEMU protects these pages to
 * see the guest write to them, so faults there are its own.
 */
static atomic_bool writable_code[1 << 16];

THREAD_LOCAL volatile bool faults_abandoned_block;
static THREAD_LOCAL volatile bool
    was_sent; /* The latest SIGSEGV or SIGBUS came from kill(), not from a fault. */

bool faults_located(void)
{
    return guest_catches_faults && machine_has_signal_frames();
}

bool faults_expected(void)
{
    if (plugin.faults != FAULTS_AUTO)
        return plugin.faults == FAULTS_ON;
    return plugin.system || (guest_catches_faults && !faults_located());
}

static bool is_fault(uint64_t signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE;
}

void faults_note_handler(uint64_t signal)
{
    if (is_fault(signal) && plugin.faults == FAULTS_AUTO && !atomic_exchange(&guest_catches_faults, true))
        qemu_retranslate();
}

void faults_enter_handler(void)
{
    struct delivered_signal signal =
        faults_located() ? machine_delivered_signal() : (struct delivered_signal){0};

    if (!is_fault((uint64_t)signal.number))
        return;
    if (!was_sent)
        vcpu_take_back(signal.pc);
    was_sent = faults_abandoned_block = false;
}

static atomic_bool *page_of(uintptr_t host_address)
{
    return &writable_code[(host_address >> page_shift) % COUNT_OF(writable_code)];
}

void faults_note_writable_code(uint64_t address)
{
    *page_of(machine_guest_base + (uintptr_t)address) = true;
}

static bool is_guest_fault(int signal, const siginfo_t *info)
{
    bool is_qemus_own =
        signal == SIGSEGV && info->si_code == SEGV_ACCERR && *page_of((uintptr_t)info->si_addr);

    return info->si_code > 0 && !is_qemus_own;
}

/* The fault interrupted guest code, so no lock of iprof's is held. QEMU's handler may not return. */
static void on_fault(int signal, siginfo_t *info, void *context)
{
    bool covered = faults_expected() || (faults_located() && syscalls_has_handler(signal));

    was_sent = info->si_code <= 0;
    if (!covered && is_guest_fault(signal, info))
        iprof_mark_inexact("The guest faulted, and QEMU does not say where in a block, so the rest of that "
                           "block is counted though it did not run. Run with faults=on to count exactly.");
    faults_abandoned_block = !faults_expected() && !was_sent && !is_guest_fault(signal, info);
    (signal == SIGSEGV ? qemu_segv : qemu_bus).sa_sigaction(signal, info, context);
    faults_abandoned_block = false;
}

static void watch(int signal, struct sigaction *qemus)
{
    if (sigaction(signal, NULL, qemus) != 0 || !(qemus->sa_flags & SA_SIGINFO))
        return;

    struct sigaction ours = *qemus;

    ours.sa_sigaction = on_fault;
    sigaction(signal, &ours, NULL);
}

void faults_watch(void)
{
    page_shift = (unsigned)__builtin_ctzl((unsigned long)sysconf(_SC_PAGESIZE));
    watch(SIGSEGV, &qemu_segv);
    watch(SIGBUS, &qemu_bus);
}
