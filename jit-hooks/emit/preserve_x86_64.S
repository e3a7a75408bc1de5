/* Calls into C from generated code that has saved nothing. */
#include "jit-hooks/emit/assembly.h"
#include "jit-hooks/emit/preserve.h"
#if defined(__x86_64__)

/* x87, SSE, AVX, AVX-512 and APX: all that C code changes. Their XSAVE area ends at byte 2688. */
#define XSAVE_COMPONENTS 0x800E7
#define XSAVE_BYTES 3072
#define XSAVE_HEADER 512

.macro vectors wide, narrow
    mov $XSAVE_COMPONENTS, %eax
    xor %edx, %edx
    cmpb $0, preserve_wide_vectors(%rip)
    je 1f
    \wide (%rsp)
    jmp 2f
1:  \narrow (%rsp)
2:
.endm

/* The rest of a function that calls `target` and keeps every register and flag, from any stack alignment. */
.macro call_preserving target
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    pushf
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .endr
    cld
    sub $XSAVE_BYTES, %rsp
    and $-64, %rsp
    .irp offset, 0, 8, 16, 24, 32, 40, 48, 56
    movq $0, XSAVE_HEADER + \offset(%rsp) /* xrstor faults on what xsave leaves of an unclean header. */
    .endr
    vectors xsave64, fxsave64
    call \target@PLT
    vectors xrstor64, fxrstor64
    lea -80(%rbp), %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\register
    .endr
    popf
    pop %rbp
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    ret
.endm

    .text
    .hidden preserve_wide_vectors, host

function preserving_attach
    call_preserving iprof_thread_attach
end_function preserving_attach

/* iprof_count_inline(), and then the atomic case of iprof_counter_add(). Saving vectors is a last resort. */
function preserving_count
    push %rax
    .cfi_adjust_cfa_offset 8
    push %rdi
    .cfi_adjust_cfa_offset 8
    mov iprof_this_thread@gottpoff(%rip), %rax
    dec %edi
    cmp %fs:THREAD_LIMIT(%rax), %edi
    jae 4f
    mov %fs:THREAD_COUNTERS(%rax), %rax
    addq $1, 8(%rax, %rdi, 8)
    .cfi_remember_state
3:  pop %rdi
    .cfi_adjust_cfa_offset -8
    pop %rax
    .cfi_adjust_cfa_offset -8
    ret

    .cfi_restore_state
4:  cmp $-1, %edi /* The id was 0. */
    je 3b
    cmp host+HOST_ISSUED(%rip), %edi
    jae 5f
    cmpl $0, %fs:THREAD_SHARED(%rax)
    je 5f
    mov %fs:THREAD_COUNTERS(%rax), %rax
    lock addq $1, 8(%rax, %rdi, 8)
    jmp 3b

5:  pop %rdi
    .cfi_adjust_cfa_offset -8
    pop %rax
    .cfi_adjust_cfa_offset -8
    call_preserving preserving_count_slowly
end_function preserving_count

.macro each_register op, change, registers:vararg
    .irp register, \registers
    \op %\register
    .cfi_adjust_cfa_offset \change
    .endr
.endm

/* The caller has pushed a struct stack_request. */
function preserving_stack_hook
    each_register push, 8, rdi, rax, rcx, rdx, rsi, r8, r9, r10, r11
    lea 80(%rsp), %rdi
    call stack_request_try
    test %al, %al
    each_register pop, -8, r11, r10, r9, r8, rsi, rdx, rcx, rax
    jnz 1f
    lea 16(%rsp), %rdi
    call preserving_stack_hook_slowly
1:  each_register pop, -8, rdi
    ret
end_function preserving_stack_hook

function preserving_stack_hook_slowly
    call_preserving stack_request_run
end_function preserving_stack_hook_slowly

#endif
