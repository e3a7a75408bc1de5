/* System calls count as helpers. A few of them also change what the plugin knows about the guest. */
#include "jit-hooks/adapters/qemu/plugin.h"

#include <inttypes.h>
#include <iprof/calls.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
    RESTART = 512 /* QEMU returns minus this when a signal came first, and makes the call again. */
};

enum effect {
    EFFECT_NONE,
    EFFECT_MAP,
    EFFECT_UNMAP,
    EFFECT_REMAP,
    EFFECT_SHARE,
    EFFECT_SET_HANDLER,
    EFFECT_LEAVE_HANDLER
};

struct syscall {
    iprof_helper_id helper;
    enum effect effect;
};

static uint32_t architecture; /* libseccomp's, or 0 if it does not know the guest's. */
static size_t word_size;
static _Atomic struct syscall known[8192]; /* By number. */
static _Atomic uint64_t handlers[NSIG];    /* By signal. */

static __thread struct {
    bool active;
    enum effect effect;
    uint64_t signal, action;
} call;

void syscalls_start(const char *target)
{
    architecture = seccomp_arch_resolve_name(strcmp(target, "i386") == 0 ? "x86" : target);
    word_size = architecture & __AUDIT_ARCH_64BIT ? 8 : 4;
}

static enum effect effect_of(const char *name)
{
    static const struct {
        const char *name;
        enum effect effect;
    } effects[] = {
        {"mmap", EFFECT_MAP},
        {"mmap2", EFFECT_MAP},
        {"munmap", EFFECT_UNMAP},
        {"shmat", EFFECT_SHARE},
        {"ipc", EFFECT_SHARE},
        {"mremap", EFFECT_REMAP},
        {"sigaction", EFFECT_SET_HANDLER},
        {"rt_sigaction", EFFECT_SET_HANDLER},
        {"sigreturn", EFFECT_LEAVE_HANDLER},
        {"rt_sigreturn", EFFECT_LEAVE_HANDLER},
    };

    if (plugin.isa == IPROF_ISA_X86 && strcmp(name, "mmap") == 0)
        return EFFECT_SHARE; /* The old form, whose flags are in memory. */
    for (size_t i = 0; i < COUNT_OF(effects); i++)
        if (strcmp(name, effects[i].name) == 0)
            return effects[i].effect;
    return EFFECT_NONE;
}

static struct syscall look_up(int64_t number)
{
    bool listed = number >= 0 && number < (int64_t)COUNT_OF(known);
    struct syscall syscall = listed ? known[number] : (struct syscall){0};

    if (syscall.helper)
        return syscall;

    char *name = architecture && listed ? seccomp_syscall_resolve_num_arch(architecture, (int)number) : NULL;
    char numbered[32];

    snprintf(numbered, sizeof numbered, "syscall %" PRId64, number);
    syscall = (struct syscall){iprof_helper_register(name ? name : numbered), effect_of(name ? name : "")};
    iprof_helper_set_tags(syscall.helper, "syscall");
    if (listed)
        known[number] = syscall;
    free(name);
    return syscall;
}

void syscalls_enter(unsigned vcpu, int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS])
{
    struct guest_cpu *cpu = vcpu_enter(vcpu);
    struct syscall syscall = look_up(number);
    uint64_t word = word_size == 4 && architecture ? UINT32_MAX : UINT64_MAX; /* QEMU extends the sign. */

    call.active = true;
    call.effect = syscall.effect;
    if (syscall.effect == EFFECT_MAP && arguments[3] & MAP_SHARED)
        call.effect = EFFECT_SHARE;
    call.signal = arguments[0] & word;
    call.action = arguments[1] & word;
    if (cpu)
        iprof_call_indirect(cpu->last->id, syscall.helper);
    if (syscall.effect == EFFECT_MAP || syscall.effect == EFFECT_UNMAP || syscall.effect == EFFECT_REMAP)
        mappings_forget(arguments[0] & word, arguments[1] & word);
    if (syscall.effect == EFFECT_REMAP)
        mappings_forget(arguments[4] & word, arguments[2] & word);
}

/* The first word of a struct sigaction, which QEMU has just read. MIPS keeps its flags there. */
static uint64_t handler_in(uint64_t action)
{
    const uint8_t *bytes = (const uint8_t *)(mappings_guest_base + (uintptr_t)action);
    size_t skip = (architecture & 0xffff) == EM_MIPS ? word_size : 0;
    uint64_t handler = 0;

    for (size_t i = 0; i < word_size; i++)
        handler = handler << 8 | bytes[skip + (architecture & __AUDIT_ARCH_LE ? word_size - 1 - i : i)];
    return plugin.isa == IPROF_ISA_ARM ? handler & ~UINT64_C(1) : handler;
}

static void note_handler(uint64_t signal, uint64_t handler)
{
    if (signal < COUNT_OF(handlers))
        handlers[signal] = handler;
    if (handler > 1) /* Not SIG_DFL or SIG_IGN. */
        faults_note_handler(signal);
}

bool syscalls_is_handler(uint64_t address)
{
    for (size_t signal = 0; signal < COUNT_OF(handlers); signal++)
        if (atomic_load_explicit(&handlers[signal], memory_order_relaxed) == address)
            return address > 1;
    return false;
}

void syscalls_leave(unsigned vcpu, int64_t result)
{
    struct guest_cpu *cpu = vcpu_enter(vcpu);

    if (call.effect == EFFECT_SET_HANDLER && call.action && result == 0)
        note_handler(call.signal, handler_in(call.action));
    if (call.effect == EFFECT_SHARE)
        inline_note_shared_memory();
    if (call.effect == EFFECT_LEAVE_HANDLER && cpu && result != -RESTART)
        guest_resume(cpu);
    call.active = false;
    call.effect = EFFECT_NONE;
}

bool syscalls_in_progress(void)
{
    return call.active;
}
