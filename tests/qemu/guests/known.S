/*
 * Functions whose counts can be read off their code.
 *
 * spin(n)       loops to its own first instruction: 2n + 1 instructions
 * fall(n)       one instruction, then falls into spin
 * middle(n)     jumps to the second instruction of skipped(), which then runs 2
 * borrow()      calls the second instruction of lend()
 * peek(address) loads with its 2nd instruction of 6
 */
#if defined(__arm__)
        .syntax unified
#endif

        .macro function name
        .globl \name
        .type \name, %function
\name:
        .endm

        .text
#if defined(__x86_64__)
#define DECREMENT dec %rdi
#define LOOP jnz
#define JUMP jmp
#define CALL(to) call to
#define LOAD mov (%rdi), %eax
#define RETURN ret
#elif defined(__aarch64__)
#define DECREMENT subs x0, x0, 1
#define LOOP b.ne
#define JUMP b
#define CALL(to) mov x1, x30; bl to; mov x30, x1
#define LOAD ldr w0, [x0]
#define RETURN ret
#else
#define DECREMENT subs r0, r0, 1
#define LOOP bne
#define JUMP b
#define CALL(to) mov r1, lr; bl to; mov lr, r1
#define LOAD ldr r0, [r0]
#define RETURN bx lr
#endif

#if defined(__thumb__)
        .thumb
#endif
        .balign 16
        function fall
        nop
        function spin
1:      DECREMENT
        LOOP 1b
        RETURN

        function middle
        JUMP 2f
        function skipped
        nop
2:      nop
        RETURN

        function borrow
        CALL(3f)
        RETURN
        function lend
        nop
3:      nop
        RETURN
        .size lend, . - lend

        function peek
        nop
        LOAD
        nop
        nop
        nop
        RETURN

#if defined(__thumb__)
/* unclear()   returns by a word that is also ARM's blx, in a block of its own */
        .balign 4
        function unclear
        push {lr}
        b 4f
4:      ldr pc, [sp], #4

/* straddle()  4 instructions, the 3rd across two pages, and the 2nd in a block of its own */
        .balign 4096
        .skip 4090
        function straddle
        b 5f
5:      movs r0, #7
        movw r1, #1234
        bx lr
#endif

#if defined(__x86_64__)
/* straddle()  4 instructions, the 3rd across two pages */
        .balign 4096
        .skip 4092
        function straddle
        nop
        nop
        mov $1, %eax
        ret

/* divide(n)   divides with its 3rd instruction of 6 */
        function divide
        mov $1, %eax
        xor %edx, %edx
        div %edi
        nop
        nop
        ret
#endif

        .section .note.GNU-stack, "", %progbits
