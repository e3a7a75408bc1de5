/* Wraps a piece of code so that it runs with every register set, and reads the registers back. */
#include "tests/emit/machine.h"

#include "tests/emit/thunk.h"
#include "tests/support/random.h"

#include <sys/auxv.h>

_Static_assert(offsetof(struct machine, flags) == MACHINE_FLAGS, "the assembly's layout");
_Static_assert(offsetof(struct machine, masks) == MACHINE_MASKS, "the assembly's layout");
_Static_assert(offsetof(struct machine, vectors) == MACHINE_VECTORS, "the assembly's layout");

/* Shared with machine_x86_64.S and machine_aarch64.S. */
struct machine machine_state, machine_junk;
uint32_t machine_vector_level; /* 0: 128 bits; 1: AVX or SVE; 2: AVX-512. */
void machine_enter(const uint8_t *code);
void machine_return(void);

void machine_randomize(struct machine *machine, uint64_t *seed)
{
    for (size_t at = 0; at < sizeof *machine; at += 4) {
        uint32_t word = random_below(seed, UINT32_MAX);

        memcpy((uint8_t *)machine + at, &word, 4);
    }
    machine->flags &= MACHINE_FLAG_BITS;
    machine->registers[MACHINE_SP] = 0;
}

static uint8_t *append(uint8_t *at, const void *bytes, size_t size)
{
    return (uint8_t *)memcpy(at, bytes, size) + size;
}

#if defined(__x86_64__)
#define RED_ZONE 128

static uint32_t vector_level(void)
{
    return __builtin_cpu_supports("avx512bw") ? 2 : __builtin_cpu_supports("avx") ? 1 : 0;
}

static uint8_t *wrap(uint8_t *at, const uint8_t *code, size_t size, uint32_t misalignment)
{
    at = append(at, (uint8_t[]){0x48, 0x8D, 0x64, 0x24, (uint8_t)-misalignment}, 5); /* lea rsp */
    at = append(at, code, size);
    at = append(at, (uint8_t[]){0x48, 0x8D, 0x64, 0x24, (uint8_t)misalignment}, 5);
    return append(at, "\xFF\x25\0\0\0\0", 6); /* jmp to the address that follows */
}
#else
#define RED_ZONE 0

static uint32_t vector_level(void)
{
    return (getauxval(AT_HWCAP) & HWCAP_SVE) != 0;
}

/* x30 carries the jumps in and out, so its value travels on the stack. */
static uint8_t *wrap(uint8_t *at, const uint8_t *code, size_t size, uint32_t misalignment)
{
    at = append(at, (uint32_t[]){0xF84107FE, 0xD10003FF | misalignment << 10}, 8); /* pop x30; sub sp */
    at = append(at, code, size);
    at = append(at, (uint32_t[]){0x910003FF | misalignment << 10, 0xF81F0FFE}, 8); /* add sp; push x30 */
    return append(at, (uint32_t[]){0x5800005E, 0xD61F03C0}, 8); /* br to the address that follows */
}
#endif

void machine_run(const struct machine *before, struct machine *after, const uint8_t *code, size_t size,
                 uint32_t misalignment)
{
    static _Alignas(16) uint8_t stack[256 << 10];
    static uint8_t *memory;
    uint8_t *top = stack + sizeof stack - 1024;
    uint8_t *guarded = RED_ZONE ? top - misalignment - RED_ZONE : top;
    uintptr_t back = (uintptr_t)machine_return;

    if (!memory) {
        memory = executable_memory(4096);
        machine_vector_level = vector_level();
        memset(&machine_junk, 0x5A, sizeof machine_junk);
    }
    __builtin___clear_cache((char *)memory, (char *)append(wrap(memory, code, size, misalignment), &back, 8));
    memcpy(guarded, before->stack, sizeof before->stack);
    machine_state = *before;
    machine_state.registers[MACHINE_SP] = (uintptr_t)top;
    machine_enter(memory);
    *after = machine_state;
    after->registers[MACHINE_SP] -= (uintptr_t)top;
    after->flags &= MACHINE_FLAG_BITS;
    memcpy(after->stack, guarded, sizeof after->stack);
}
