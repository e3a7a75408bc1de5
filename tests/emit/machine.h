/* Runs a few bytes of code with every register set, and reads every register back. One thread at a time. */
#ifndef TESTS_EMIT_MACHINE_H
#define TESTS_EMIT_MACHINE_H

#define MACHINE_FLAGS 256
#define MACHINE_MASKS 320
#define MACHINE_VECTORS 1024

#if defined(__x86_64__)
#define MACHINE_REGISTERS 16
#define MACHINE_SP 4
#define MACHINE_FLAG_BITS 0x8D5 /* OF, SF, ZF, AF, PF and CF. */
#else
#define MACHINE_REGISTERS 32
#define MACHINE_SP 31
#define MACHINE_FLAG_BITS 0xF0000000
#endif

#ifndef __ASSEMBLER__
#include <stddef.h>
#include <stdint.h>

struct machine {
    uint64_t registers[32];
    uint64_t flags;
    _Alignas(64) uint8_t masks[MACHINE_VECTORS - MACHINE_MASKS]; /* AVX-512's, or SVE's predicates. */
    uint8_t vectors[32 * 256];
    uint8_t stack[512]; /* The red zone, and what lies above it. */
};

/* Fills in random values. */
void machine_randomize(struct machine *machine, uint64_t *seed);

/* The stack pointer is `misalignment` bytes below a multiple of 16. Its register gives how far it moved. */
void machine_run(const struct machine *before, struct machine *after, const uint8_t *code, size_t size,
                 uint32_t misalignment);

/* Overwrites every register that a C function may. */
void machine_scramble(void);
#endif

#endif
