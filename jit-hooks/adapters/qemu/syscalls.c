/* System calls count as helpers. A few of them also change what the plugin knows about the guest. */
#include "jit-hooks/adapters/qemu/plugin.h"

#include <fcntl.h>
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
    EFFECT_SET_HANDLER,
    EFFECT_LEAVE_HANDLER,
    EFFECT_OPEN,
    EFFECT_WRITE,
    EFFECT_CLOSE,
    EFFECT_EXEC,
    EFFECT_EXEC_AT
};

struct syscall {
    iprof_helper_id helper;
    enum effect effect;
};

static uint32_t architecture;              /* libseccomp's, or 0 if it does not know the guest's. */
static _Atomic struct syscall known[8192]; /* By number. */
static _Atomic uint64_t handlers[NSIG];    /* By signal. */

static __thread struct {
    bool active;
    enum effect effect;
    uint64_t arguments[QEMU_SYSCALL_ARGUMENTS];
} call;

void syscalls_start(const char *target)
{
    architecture = seccomp_arch_resolve_name(strcmp(target, "i386") == 0 ? "x86" : target);
    plugin.word_size = architecture & __AUDIT_ARCH_64BIT || !architecture ? 8 : 4;
    plugin.big_endian = architecture && !(architecture & __AUDIT_ARCH_LE);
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
        {"mremap", EFFECT_REMAP},
        {"sigaction", EFFECT_SET_HANDLER},
        {"rt_sigaction", EFFECT_SET_HANDLER},
        {"sigreturn", EFFECT_LEAVE_HANDLER},
        {"rt_sigreturn", EFFECT_LEAVE_HANDLER},
        {"open", EFFECT_OPEN},
        {"openat", EFFECT_OPEN},
        {"creat", EFFECT_OPEN},
        {"write", EFFECT_WRITE},
        {"writev", EFFECT_WRITE},
        {"pwrite64", EFFECT_WRITE},
        {"close", EFFECT_CLOSE},
        {"execve", EFFECT_EXEC},
        {"execveat", EFFECT_EXEC_AT},
    };

    if (plugin.isa == IPROF_ISA_X86 && strcmp(name, "mmap") == 0)
        return EFFECT_NONE; /* The old form, whose flags are in memory. */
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

static void apply_before(const uint64_t *arguments)
{
    switch (call.effect) {
    case EFFECT_MAP:
        if (arguments[3] & MAP_FIXED) /* Otherwise the address is only a hint. */
            mappings_forget(arguments[0], arguments[1]);
        break;
    case EFFECT_REMAP:
        if (arguments[3] & MREMAP_FIXED)
            mappings_forget(arguments[4], arguments[2]);
        mappings_forget(arguments[0], arguments[1]);
        break;
    case EFFECT_UNMAP:
        mappings_forget(arguments[0], arguments[1]);
        break;
    case EFFECT_CLOSE:
        generated_note_use((int)arguments[0], true);
        break;
    case EFFECT_EXEC:
        exec_follow(AT_FDCWD, arguments[0], arguments[1], arguments[2]);
        break;
    case EFFECT_EXEC_AT:
        exec_follow((int)arguments[0], arguments[1], arguments[2], arguments[3]);
        break;
    default:
        break;
    }
}

void syscalls_enter(unsigned vcpu, int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS])
{
    struct guest_cpu *cpu = vcpu_enter(vcpu);
    struct syscall syscall = look_up(number);

    call.active = true;
    call.effect = syscall.effect;
    for (size_t i = 0; i < QEMU_SYSCALL_ARGUMENTS; i++) /* QEMU extends the sign. */
        call.arguments[i] = plugin.word_size == 4 ? (uint32_t)arguments[i] : arguments[i];
    if (cpu)
        iprof_call_indirect(cpu->last->id, syscall.helper);
    apply_before(call.arguments);
}

/* The first word of a struct sigaction, which QEMU has just read. MIPS keeps its flags there. */
static uint64_t handler_in(uint64_t action)
{
    const uint8_t *bytes = (const uint8_t *)(machine_guest_base + (uintptr_t)action);
    size_t skip = (architecture & 0xffff) == EM_MIPS ? plugin.word_size : 0;
    uint64_t handler = machine_number(bytes + skip, plugin.word_size);

    return plugin.isa == IPROF_ISA_ARM ? handler & ~UINT64_C(1) : handler;
}

static void note_handler(uint64_t signal, uint64_t handler)
{
    bool is_code = handler > 1; /* Not SIG_DFL or SIG_IGN. */

    if (signal < COUNT_OF(handlers))
        handlers[signal] = handler;
    if (is_code && mappings_needs_handler_mark(handler)) /* Its first block needs another callback. */
        qemu_retranslate();
    if (is_code)
        faults_note_handler(signal);
}

bool syscalls_has_handler(int signal)
{
    return handlers[signal] > 1;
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

    if (call.effect == EFFECT_SET_HANDLER && call.arguments[1] && result == 0)
        note_handler(call.arguments[0], handler_in(call.arguments[1]));
    if (call.effect == EFFECT_OPEN && result >= 0)
        generated_note_open((int)result);
    if (call.effect == EFFECT_WRITE && result > 0)
        generated_note_use((int)call.arguments[0], false);
    inline_leave_syscall(result < 0);
    if (call.effect == EFFECT_LEAVE_HANDLER && cpu && result != -RESTART)
        vcpu_leave_handler();
    call.active = false;
    call.effect = EFFECT_NONE;
}

bool syscalls_in_progress(void)
{
    return call.active;
}
