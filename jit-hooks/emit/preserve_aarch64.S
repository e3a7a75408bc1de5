/* Calls into C from generated code that has saved nothing. */
#include "jit-hooks/emit/assembly.h"
#include "jit-hooks/emit/preserve.h"
#if defined(__aarch64__)
    .arch armv8-a+sve

#define FRAME_BYTES 192

.macro each_integer op
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18
    \op x\n, [sp, 16 + 8 * \n]
    .endr
.endm

.macro each_vector op, wide
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    .if \wide
    \op z\n, [sp, \n, mul vl]
    .else
    \op q\n, [sp, 16 * \n]
    .endif
    .endr
.endm

/* Predicates are an eighth of a vector each, and lie above the vectors. The first-fault register follows. */
.macro each_predicate op
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    \op p\n, [x9, \n, mul vl]
    .endr
.endm

/* With hint 25 (paciasp) this signs the return address, and with hint 29 (autiasp) it checks it. */
.macro protect_return number
#if defined(__ARM_FEATURE_PAC_DEFAULT)
    hint \number
    .cfi_negate_ra_state
#endif
.endm

/* The rest of a function that calls `target` and keeps every register and flag. */
.macro call_preserving target
    protect_return 25
    stp x29, x30, [sp, -FRAME_BYTES]!
    .cfi_def_cfa_offset FRAME_BYTES
    .cfi_offset x29, -FRAME_BYTES
    .cfi_offset x30, -FRAME_BYTES + 8
    mov x29, sp
    .cfi_def_cfa_register x29
    each_integer str
    mrs x9, nzcv
    mrs x10, fpsr
    stp x9, x10, [sp, FRAME_BYTES - 16]

    adrp x9, preserve_wide_vectors
    ldrb w9, [x9, :lo12:preserve_wide_vectors]
    cbz w9, 1f
    addvl sp, sp, -3
    mov x9, sp
    each_predicate str
    rdffr p0.b
    str p0, [x9, 16, mul vl]
    addvl sp, sp, -32
    each_vector str, 1
    bl \target
    each_vector ldr, 1
    addvl x9, x29, -3
    ldr p0, [x9, 16, mul vl]
    wrffr p0.b
    each_predicate ldr
    b 2f

1:  sub sp, sp, 32 * 16
    each_vector str, 0
    bl \target
    each_vector ldr, 0

2:  mov sp, x29
    ldp x9, x10, [sp, FRAME_BYTES - 16]
    msr nzcv, x9
    msr fpsr, x10
    each_integer ldr
    ldp x29, x30, [sp], FRAME_BYTES
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    protect_return 29
    ret
.endm

    .text
    .hidden preserve_wide_vectors, host

function preserving_attach
    call_preserving iprof_thread_attach
end_function preserving_attach

/* iprof_count_inline(), and then the atomic case of iprof_counter_add(). Saving vectors is a last resort. */
function preserving_count
    cbz w0, 4f
    mrs x16, tpidr_el0
    adrp x17, :gottprel:iprof_this_thread
    ldr x17, [x17, :gottprel_lo12:iprof_this_thread]
    add x16, x16, x17
    ldr w17, [x16, THREAD_LIMIT]
    cmp w0, w17
    b.hi 5f
3:  ldr x16, [x16, THREAD_COUNTERS]
    add x16, x16, w0, uxtw 3
    str x0, [sp, -16]!
    .cfi_adjust_cfa_offset 16
6:  ldxr x17, [x16]
    add x17, x17, 1
    stxr w0, x17, [x16]
    cbnz w0, 6b
    ldr x0, [sp], 16
    .cfi_adjust_cfa_offset -16
4:  ret

5:  adrp x17, host+HOST_ISSUED
    add x17, x17, :lo12:host+HOST_ISSUED
    ldar w17, [x17] /* From shards_issue(). */
    cmp w0, w17
    b.hi 7f
    ldr w17, [x16, THREAD_SHARED]
    cbnz w17, 3b
7:  call_preserving preserving_count_slowly
end_function preserving_count

/* The caller has pushed a struct stack_request. */
function preserving_stack_hook
    protect_return 25
    stp x29, x30, [sp, -FRAME_BYTES]!
    .cfi_def_cfa_offset FRAME_BYTES
    .cfi_offset x29, -FRAME_BYTES
    .cfi_offset x30, -FRAME_BYTES + 8
    each_integer str
    mrs x9, nzcv
    str x9, [sp, FRAME_BYTES - 16]
    add x0, sp, FRAME_BYTES
    bl stack_request_try
    tbnz w0, 0, 1f
    add x0, sp, FRAME_BYTES
    bl preserving_stack_hook_slowly
1:  ldr x9, [sp, FRAME_BYTES - 16]
    msr nzcv, x9
    each_integer ldr
    ldp x29, x30, [sp], FRAME_BYTES
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    protect_return 29
    ret
end_function preserving_stack_hook

function preserving_stack_hook_slowly
    call_preserving stack_request_run
end_function preserving_stack_hook_slowly

#endif
