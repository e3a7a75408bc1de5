/* What emit.c and code.c need from each instruction set. */
#ifndef JIT_HOOKS_EMIT_EMITTER_H
#define JIT_HOOKS_EMIT_EMITTER_H

#include "jit-hooks/emit/stack_request.h"

#include <iprof/emit.h>

#include <string.h>

#if defined(__x86_64__)
#define HOST_ISA IPROF_ISA_X86_64
#elif defined(__aarch64__)
#define HOST_ISA IPROF_ISA_AARCH64
#else
#define HOST_ISA IPROF_ISA_HOST /* There is no emitter for it. */
#endif

#define NO_COUNTER 0 /* The id of a thread check or a stack hook. */
#define MOST_INSTRUCTION_BYTES 15

struct sequence {
    size_t size;
    uint8_t bytes[IPROF_EMIT_MAX_BYTES];
};

/* Everything that decides a sequence's bytes. */
struct request {
    iprof_emit_options options;
    iprof_layout layout;
    uint32_t id;
    uint32_t amount;      /* To add to that counter. Only a statistic's is ever more than 1. */
    int64_t instructions; /* To add to counter 0. */
    struct stack_request
        stack; /* For a stack hook. Its frame is from the stack pointer before the sequence. */
};

struct emitter {
    /* Bit masks of the registers that may serve as the base, and as scratch registers. */
    uint32_t bases, scratches;
    uint32_t default_scratches;

    /* The options' scratch registers are valid and leave out the base, but may be too few. */
    iprof_status (*count)(struct sequence *out, const struct request *request);
    iprof_status (*thread_check)(struct sequence *out, const struct request *request);
    iprof_status (*stack_hook)(struct sequence *out, const struct request *request);

    /* A quick test: the first place from `at` where a sequence could start, or else `size` or beyond. */
    size_t (*skip)(const uint8_t *bytes, size_t at, size_t size);
    size_t alignment; /* Of instructions. */

    /* The length of an instruction that this emitter writes. MOST_INSTRUCTION_BYTES are readable. */
    size_t (*instruction_size)(const uint8_t *bytes);

    /*
     * If a sequence starts at `bytes`, sets the options, id and amount that would give it. It may also say
     * yes to other code, so the caller builds the sequence and compares. IPROF_EMIT_MAX_BYTES are readable.
     */
    bool (*guess)(const uint8_t *bytes, struct request *request);
};

extern const struct emitter x86_64_emitter, aarch64_emitter;

/* The instruction set's emitter, if this process has written any sequence with it; otherwise NULL. */
const struct emitter *emitter_in_use(iprof_isa isa);

/* The length of our sequence at the start of `bytes`, or 0. `layout` is this process's. */
size_t emitter_recognize(iprof_isa isa, const iprof_layout *layout, const uint8_t *bytes, size_t size);

/* The address of a function that calls iprof_thread_attach() and keeps every register and flag. */
uintptr_t preserving_attach_address(void);

/* Likewise for one that does what the struct stack_request on top of its caller's stack says. */
uintptr_t preserving_stack_hook_address(void);

/* That structure, for a sequence that has by then moved the stack pointer down by `depth`. */
static inline uint64_t stack_request_word(const struct request *request, int32_t depth)
{
    return (uint64_t)(uint32_t)(request->stack.frame + depth) << 32 | request->stack.method;
}

/* The inverse, for guesses. */
static inline bool guess_stack_request(struct request *request, uint64_t word, int32_t depth)
{
    request->stack =
        (struct stack_request){(uint32_t)word, (int32_t)((uint32_t)(word >> 32) - (uint32_t)depth)};
    return request->stack.method;
}

/* Little-endian, as both instruction sets are. */
static inline void sequence_put(struct sequence *out, uint64_t value, size_t size)
{
    memcpy(out->bytes + out->size, &value, size);
    out->size += size;
}

static inline uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;

    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint32_t lowest_register(uint32_t registers)
{
    return (uint32_t)__builtin_ctz(registers);
}

static inline bool has_base_register(const iprof_emit_options *options)
{
    return options->addressing == IPROF_PINNED || options->addressing == IPROF_INDIRECT;
}

/* What to add to the context's base, or to the thread's shift, to reach a counter. */
static inline int64_t counter_offset(const struct request *request, uint32_t id)
{
    return (has_base_register(&request->options) ? 0 : request->layout.bias) + 8 * (int64_t)id;
}

/* The inverse, for guesses. The low 32 bits of the offset are enough. */
static inline bool guess_counter(struct request *request, uint32_t offset)
{
    request->id = (offset - (uint32_t)counter_offset(request, 0)) / 8;
    return request->id != NO_COUNTER;
}

#endif
