/*
 * Reads a user-mode guest's memory and registers.
 *
 * The plugin interface has no registers before QEMU 9, and reads them through gdb's stub since. But
 * translated code keeps the address of the CPU's state in one host register, and that state begins with the
 * general registers. We check both facts against the stack that the guest starts with, and do without if that
 * fails.
 */
#include "jit-hooks/adapters/qemu/plugin.h"

#include <sys/uio.h>
#include <unistd.h>
#include <unwind.h>

/* DWARF's number for the host register. */
#if defined(__x86_64__)
#define STATE_REGISTER 6 /* rbp */
#elif defined(__aarch64__)
#define STATE_REGISTER 19
#endif

/* Offsets in bytes. */
static const struct state_layout {
    uint16_t stack_pointer, first_argument; /* In the CPU's state. */
    uint16_t interrupted_pc; /* In the signal frame that the kernel's ABI defines, or 0 if that has several
                                forms. */
} layouts[] = {
    [IPROF_ISA_X86] = {4 * 4, 0, 0},
    [IPROF_ISA_X86_64] = {4 * 8, 7 * 8, 8 + 40 + 16 * 8},
    [IPROF_ISA_ARM] = {13 * 4, 0, 0},
    [IPROF_ISA_AARCH64] = {64 + 31 * 8, 64, 128 + 176 + 33 * 8},
};

_Atomic uintptr_t machine_guest_base;
bool machine_has_registers;
THREAD_LOCAL const char *machine_stack_register;

static bool read_host(uintptr_t address, void *to, size_t size)
{
    return process_vm_readv(gettid(), &(struct iovec){to, size}, 1, &(struct iovec){(void *)address, size}, 1,
                            0) == (ssize_t)size;
}

uint64_t machine_number(const void *bytes, size_t size)
{
    return elf_number(&(struct elf_file){.big_endian = plugin.big_endian}, bytes, size);
}

bool machine_read_word(uint64_t address, uint64_t *word)
{
    uint8_t bytes[8];

    if (!read_host(machine_guest_base + (uintptr_t)address, bytes, plugin.word_size))
        return false;
    *word = machine_number(bytes, plugin.word_size);
    return true;
}

bool machine_holds(uint64_t address, const void *bytes, size_t size)
{
    void *copy = malloc(size);
    bool same = copy && read_host(machine_guest_base + (uintptr_t)address, copy, size) &&
                memcmp(copy, bytes, size) == 0;

    free(copy);
    return same;
}

char *machine_read_string(uint64_t address)
{
    enum {
        STEP = 256
    }; /* Aligned steps cross no page that the string does not. */
    ARRAY(char) text = {0};

    for (size_t size; array_reserve(&text, STEP); address += size) {
        size = STEP - address % STEP;
        if (!read_host(machine_guest_base + (uintptr_t)address, text.at + text.count, size))
            break;
        if (memchr(text.at + text.count, 0, size))
            return text.at;
        text.count += (uint32_t)size;
    }
    array_free(&text);
    return NULL;
}

/* Translated code has no unwind table, so its frame is the last. */
static _Unwind_Reason_Code note_frame(struct _Unwind_Context *frame, void *state)
{
#ifdef STATE_REGISTER
    *(uintptr_t *)state = _Unwind_GetGR(frame, STATE_REGISTER);
#else
    (void)frame, (void)state;
#endif
    return _URC_NO_REASON;
}

void machine_find_registers(void)
{
    uintptr_t state = 0;

    _Unwind_Backtrace(note_frame, &state);
    machine_stack_register = (const char *)(state + layouts[plugin.isa].stack_pointer);
}

/* A program starts with argc on top of its stack, then that many pointers, and then a null one. */
void machine_check_registers(void)
{
    uint64_t stack = 0, count = 0, last = 0, end = 1;

    if (plugin.isa == ISA_OTHER)
        return;
    machine_find_registers();
    if (!read_host((uintptr_t)machine_stack_register, &stack, plugin.word_size) ||
        !machine_read_word(stack, &count))
        return;
    machine_read_word(stack + count * plugin.word_size, &last);
    machine_read_word(stack + (count + 1) * plugin.word_size, &end);
    machine_has_registers = count && last > stack && !end;
}

bool machine_has_signal_frames(void)
{
    return machine_has_registers && layouts[plugin.isa].interrupted_pc;
}

struct delivered_signal machine_delivered_signal(void)
{
    const struct state_layout *layout = &layouts[plugin.isa];
    struct delivered_signal signal = {0};

    machine_read_word(machine_stack_pointer() + layout->interrupted_pc, &signal.pc);
    memcpy(&signal.number, machine_stack_register - layout->stack_pointer + layout->first_argument,
           sizeof signal.number);
    return signal;
}
