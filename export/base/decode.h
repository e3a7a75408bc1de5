/*
 * The little that the emulators' adapters and the call graph need to know about an instruction. Capstone is
 * no help here: QEMU links its own version, whose symbols would take the place of ours.
 */
#ifndef EXPORT_BASE_DECODE_H
#define EXPORT_BASE_DECODE_H

#include <iprof/emit.h>

#define ISA_OTHER IPROF_ISA_HOST /* One that we cannot decode. */

enum branch {
    BRANCH_NONE,
    BRANCH_JUMP,
    BRANCH_CALL,
    BRANCH_INDIRECT, /* A jump or a call. */
    BRANCH_RETURN,
    BRANCH_UNKNOWN, /* In ISA_OTHER. */
};

/* Whether an instruction may leave its block early. */
enum hazard {
    HAZARD_NONE,
    HAZARD_MEMORY, /* It may touch memory, or we do not know it. */
    HAZARD_TRAP,   /* It may trap, or be started again, even on mapped memory: a division or an atomic. */
};

struct control_effect {
    enum branch branch;
    enum hazard hazard;
    uint64_t target; /* Of a jump or call. */
    bool links;      /* It leaves a return address: a call, direct or not. */
};

struct guest_instruction {
    uint64_t address;
    const uint8_t *bytes;
    uint32_t size;
};

struct control_effect decode_control(iprof_isa isa, const struct guest_instruction *instruction);

/* The size of a Thumb instruction, from its first two bytes. */
static inline uint32_t decode_thumb_size(const uint8_t *bytes)
{
    return bytes[1] >= 0xe8 ? 4 : 2;
}

/* From an ELF header's e_machine. ARM stands for Thumb as well. */
iprof_isa decode_isa_of(uint16_t machine);

#endif
