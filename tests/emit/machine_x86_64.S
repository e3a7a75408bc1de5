#include "tests/emit/machine.h"
#if defined(__x86_64__)

.macro move instruction, register, place, load
    .if \load
    \instruction \place(%rip), %\register
    .else
    \instruction %\register, \place(%rip)
    .endif
.endm

.macro vectors machine, load
    cmpl $1, machine_vector_level(%rip)
    je 1f
    ja 2f
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    move movdqu, xmm\n, \machine+MACHINE_VECTORS+64*\n, \load
    .endr
    jmp 3f
1:  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    move vmovdqu, ymm\n, \machine+MACHINE_VECTORS+64*\n, \load
    .endr
    jmp 3f
2:  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    move vmovdqu64, zmm\n, \machine+MACHINE_VECTORS+64*\n, \load
    .endr
    .irp n, 0,1,2,3,4,5,6,7
    move kmovq, k\n, \machine+MACHINE_MASKS+8*\n, \load
    .endr
3:
.endm

.macro integers load
    .set at, 0
    .irp register, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15
    move mov, \register, machine_state+at, \load
    .set at, at + 8
    .endr
.endm

    .text
    .globl machine_enter, machine_return, machine_scramble

machine_enter:
    .irp register, rbx, rbp, r12, r13, r14, r15
    push %\register
    .endr
    mov %rsp, host_stack(%rip)
    mov %rdi, target(%rip)
    vectors machine_state, 1
    push machine_state+MACHINE_FLAGS(%rip)
    popf
    integers 1
    jmp *target(%rip)

machine_return:
    integers 0
    mov host_stack(%rip), %rsp
    pushf
    pop machine_state+MACHINE_FLAGS(%rip)
    vectors machine_state, 0
    .irp register, r15, r14, r13, r12, rbp, rbx
    pop %\register
    .endr
    ret

machine_scramble:
    movaps %xmm0, -24(%rsp) /* Faults unless the stack is aligned as C expects. */
    vectors machine_junk, 1
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    mov machine_junk(%rip), %\register
    .endr
    ret

    .lcomm host_stack, 8
    .lcomm target, 8

#endif
    .section .note.GNU-stack, "", %progbits
