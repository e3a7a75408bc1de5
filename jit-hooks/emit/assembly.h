/* What a compiler would add to an assembly file: the ELF notes, and the start and end of each function. */
#ifndef JIT_HOOKS_EMIT_ASSEMBLY_H
#define JIT_HOOKS_EMIT_ASSEMBLY_H
// clang-format off

/* The linker marks a library for CET, BTI or a stack that cannot be executed only if every object says so. */
    .pushsection .note.GNU-stack, "", %progbits
    .popsection

#if defined(__x86_64__)
#include <cet.h>
#elif defined(__aarch64__)
    .set .Lfeatures, 0
#if defined(__ARM_FEATURE_BTI_DEFAULT)
    .set .Lfeatures, .Lfeatures | 1
#endif
#if defined(__ARM_FEATURE_PAC_DEFAULT)
    .set .Lfeatures, .Lfeatures | 2
#endif
#if defined(__ARM_FEATURE_GCS_DEFAULT)
    .set .Lfeatures, .Lfeatures | 4
#endif
    .pushsection .note.gnu.property, "a"
    .p2align 3
    .long 4, 16, 5 /* The sizes of the name and of the property, and NT_GNU_PROPERTY_TYPE_0. */
    .asciz "GNU"
    .long 0xc0000000, 4, .Lfeatures, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND, its size, its value, and padding. */
    .popsection
#endif

.macro function name
    .p2align 6
    .globl \name
    .hidden \name
    .type \name, %function
\name:
    .cfi_startproc
#if defined(__x86_64__)
    _CET_ENDBR
#elif defined(__aarch64__)
    hint 34 /* bti c */
#endif
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

// clang-format on
#endif
