#include "tests/emit/machine.h"
#if defined(__aarch64__)
    .arch armv8-a+sve

.macro point register, symbol
    adrp \register, \symbol
    add \register, \register, :lo12:\symbol
.endm

.macro vectors machine, op
    point x1, \machine+MACHINE_VECTORS
    point x2, \machine+MACHINE_MASKS
    point x3, machine_vector_level
    ldr w3, [x3]
    cbnz w3, 1f
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \op q\n, [x1, 16 * \n]
    .endr
    b 2f
1:  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \op z\n, [x1, \n, mul vl]
    .endr
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    \op p\n, [x2, \n, mul vl]
    .endr
2:
.endm

/* All but x30, which points at the machine. */
.macro integers op
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29
    \op x\n, [x30, 8 * \n]
    .endr
.endm

.macro callee_saved op
    .irp n, 8,9,10,11,12,13,14,15
    \op d\n, [sp, 8 * \n]
    .endr
    .irp n, 19,20,21,22,23,24,25,26,27,28,29,30
    \op x\n, [sp, 8 * \n]
    .endr
.endm

    .text
    .globl machine_enter, machine_return, machine_scramble

machine_enter:
    sub sp, sp, 256
    callee_saved str
    point x1, host
    mov x2, sp
    stp x2, x0, [x1]
    vectors machine_state, ldr
    point x30, machine_state
    ldr x1, [x30, MACHINE_FLAGS]
    msr nzcv, x1
    ldp x1, x2, [x30, 8 * 30]
    mov sp, x2
    str x1, [sp, -16]!
    integers ldr
    point x30, host
    ldr x30, [x30, 8]
    br x30

machine_return:
    point x30, machine_state
    integers str
    ldr x1, [sp], 16
    mov x2, sp
    stp x1, x2, [x30, 8 * 30]
    mrs x1, nzcv
    str x1, [x30, MACHINE_FLAGS]
    vectors machine_state, str
    point x1, host
    ldr x1, [x1]
    mov sp, x1
    callee_saved ldr
    add sp, sp, 256
    ret

machine_scramble:
    mov x1, sp
    tst x1, 15 /* An emulator lets a misaligned stack pass. */
    b.eq 3f
    brk 0
3:  sub sp, sp, 256
    callee_saved str
    vectors machine_junk, ldr
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18
    mov x\n, 0x5A5A
    .endr
    callee_saved ldr
    add sp, sp, 256
    ret

    .bss
    .p2align 4
host:
    .zero 16 /* Its stack pointer, and the code to run. */

#endif
    .section .note.GNU-stack, "", %progbits
