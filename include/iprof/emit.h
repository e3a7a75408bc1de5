/**
 * Counting sequences for a JIT to put in its own code.
 *
 *     int size = iprof_emit_block_enter(cursor, room, block, NULL);
 *
 * Each emitter returns the sequence's length, and writes it only if it fits in `room`. The length is 0 when
 * profiling is off or the id is 0, and a negative iprof_status for a bad id or option. The bytes are
 * position-independent, and valid in this process and its forked children.
 *
 * A sequence changes nothing but its counter, its scratch registers and, on x86-64, the arithmetic flags.
 * docs/emitting.md lists each one.
 */
#ifndef IPROF_EMIT_H
#define IPROF_EMIT_H

#include <iprof/iprof.h>

#ifdef __cplusplus
extern "C" {
#endif

/** No sequence is longer. */
#define IPROF_EMIT_MAX_BYTES 128

typedef enum iprof_isa {
    IPROF_ISA_HOST,
    IPROF_ISA_X86,
    IPROF_ISA_X86_64,
    IPROF_ISA_ARM,
    IPROF_ISA_THUMB,
    IPROF_ISA_AARCH64,
} iprof_isa;

typedef enum iprof_addressing {
    IPROF_THREAD_LOCAL, /**< Through the thread pointer and a scratch register. */
    IPROF_PINNED,       /**< Through a register that holds iprof_context_base(). */
    IPROF_GS,           /**< Through %gs on x86-64, after iprof_use_gs(). */
    IPROF_INDIRECT,     /**< Through a word that holds iprof_context_base(), in the VM's own state. */
} iprof_addressing;

/**
 * NULL, or zero in every field but `size`, means the defaults: this machine, thread-local, free to clobber
 * the flags and r11 (x16 and x17). Registers go by their numbers in instruction encodings.
 */
typedef struct iprof_emit_options {
    uint32_t size; /**< sizeof(iprof_emit_options), so that it can grow. */
    iprof_isa isa; /**< x86-64 or AArch64. One that is not this machine's needs a base register. */
    iprof_addressing addressing;
    uint32_t base_register;     /**< For IPROF_PINNED and IPROF_INDIRECT. It is never used as scratch. */
    uint32_t scratch_registers; /**< Bit n: register n is free. x86-64 takes the lowest, AArch64 two. */
    bool preserve_flags;        /**< AArch64 sequences always do. */
    bool no_signal_handlers;    /**< No signal handler counts, so AArch64 may load, add and store. */
    int32_t base_offset;        /**< For IPROF_INDIRECT: where the word is, from the base register. */
    bool save_scratch;          /**< No register is free, so save the scratch registers on the stack. */
} iprof_emit_options;

IPROF_API int iprof_emit_block_enter(void *code, size_t room, iprof_block_id block,
                                     const iprof_emit_options *options);
IPROF_API int iprof_emit_site_call(void *code, size_t room, iprof_site_id site,
                                   const iprof_emit_options *options);
IPROF_API int iprof_emit_exit_take(void *code, size_t room, iprof_exit_id exit,
                                   const iprof_emit_options *options);
IPROF_API int iprof_emit_edge_take(void *code, size_t room, iprof_edge_id edge,
                                   const iprof_emit_options *options);

/** `amount` is below 2^31. */
IPROF_API int iprof_emit_stat_add(void *code, size_t room, iprof_stat_id stat, uint32_t amount,
                                  const iprof_emit_options *options);

/**
 * The hooks of <iprof/calls.h>, with nothing to save around them. The frame is the stack pointer plus
 * `frame_offset`, and must come out the same throughout an activation. The length is 0 unless IPROF_CALLS=1.
 * On AArch64 the stack pointer must be a multiple of 16.
 */
IPROF_API int iprof_emit_method_enter(void *code, size_t room, iprof_method_id method, int32_t frame_offset,
                                      const iprof_emit_options *options);
IPROF_API int iprof_emit_method_leave(void *code, size_t room, int32_t frame_offset,
                                      const iprof_emit_options *options);
IPROF_API int iprof_emit_method_resume(void *code, size_t room, int32_t frame_offset,
                                       const iprof_emit_options *options);

/**
 * For an assembler that takes foreign code an instruction at a time. Given the rest of a sequence, returns
 * the length of its next instruction: at most 15 bytes, and 0 at the end. Put nothing between the pieces.
 */
IPROF_API size_t iprof_emit_piece(const void *rest, size_t size_bytes, iprof_isa isa);

/**
 * For a prologue: attach the running thread if it is not attached yet. Argument and vector registers
 * survive, as does the red zone, and the stack may have any alignment.
 */
IPROF_API int iprof_emit_thread_check(void *code, size_t room, const iprof_emit_options *options);

typedef void iprof_hook(uint32_t id);

/**
 * For a JIT that can only make calls: a hook for any kind of counter, around which nothing need be saved.
 * It takes the id as C would, from any stack alignment (AArch64: a multiple of 16), and clobbers only the
 * flags, and on AArch64 x16, x17 and x30. It is not a symbol, because lazy binding would clobber more.
 */
IPROF_API iprof_hook *iprof_preserving_hook(void);

/**
 * Hand %gs to iprof, before any other thread attaches. A new thread inherits its creator's %gs, so every
 * thread must attach before it runs such code. IPROF_UNSUPPORTED if the layout's bias needs 64 bits.
 */
IPROF_API iprof_status iprof_use_gs(void);

/**
 * For a compiler that generates its own adds. Counter `id` is the 64-bit word at `shift + bias + 8 * id`,
 * where `shift` is the word at `shift_offset` from the thread pointer, or the base of %gs.
 */
typedef struct iprof_layout {
    uint32_t size;           /**< Set to sizeof(iprof_layout) before the call. */
    int32_t shift_offset;    /**< From the thread pointer (%fs, TPIDR_EL0). */
    int32_t attached_offset; /**< Likewise: a 32-bit word that is 0 until iprof_thread_attach(). */
    int64_t
        bias;    /**< Below 2^31, as is every `bias + 8 * id`, unless the host has taken its low addresses. */
    bool atomic; /**< Adds must be atomic. */
    bool clock;  /**< IPROF_CALLS=1: each block must also add its instructions to counter 0, and each exit
                      must subtract those that it skips. */
    bool gs;     /**< iprof_use_gs() has succeeded. */
} iprof_layout;

IPROF_API iprof_status iprof_layout_get(iprof_layout *layout);

/** For a compiler that inlines the call-stack hooks itself: a method's part in a node's key, until it is
 * renamed. */
IPROF_API uint64_t iprof_stack_identity(iprof_method_id method);

#ifdef IPROF_DISABLE
#include <iprof/disabled/emit.h>
#endif

#ifdef __cplusplus
}
#endif

#endif
