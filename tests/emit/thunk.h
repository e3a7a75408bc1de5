/* Executable memory, and functions in it that run one emitted sequence. For tests and benchmarks. */
#ifndef TESTS_EMIT_THUNK_H
#define TESTS_EMIT_THUNK_H

#include <iprof/emit.h>

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if defined(__x86_64__)
#define FIRST_ARGUMENT 7 /* rdi */
#define RETURN_CODE "\xC3"
#define ON_X86 true
#else
#define FIRST_ARGUMENT 0
#define RETURN_CODE "\xC0\x03\x5F\xD6"
#define ON_X86 false
#endif

#define THUNK_BYTES (2 * IPROF_EMIT_MAX_BYTES + 16)

typedef int emitter_function(void *code, size_t room, uint32_t id, const iprof_emit_options *options);
typedef void thunk(uint64_t *base); /* The first argument is the base register. */

static inline uint8_t *executable_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        abort();
    return memory;
}

/* With CROWDED set, acts as a host that has reserved its low addresses. Call it before anything of iprof's.
 */
static inline void crowd_if_asked(void)
{
    void *low = (void *)0x1000000;

    if (getenv("CROWDED") &&
        mmap(low, 0x7E000000, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != low)
        abort();
}

static inline bool has_gs(void)
{
    return ON_X86 && !getenv("CROWDED");
}

/* The next addressing that this process can use, or one past the last. */
static inline iprof_addressing next_addressing(iprof_addressing addressing)
{
    return addressing + 1 + (addressing + 1 == IPROF_GS && !has_gs());
}

static inline size_t emitted(int size)
{
    if (size <= 0 || size > IPROF_EMIT_MAX_BYTES)
        abort();
    return (size_t)size;
}

/* `code` has THUNK_BYTES of room. */
static inline thunk *make_thunk(uint8_t *code, emitter_function *emit, uint32_t id,
                                iprof_emit_options options, bool thread_check)
{
    size_t size = 0;

    options.size = sizeof options;
    options.base_register = FIRST_ARGUMENT;
    if (thread_check)
        size = emitted(iprof_emit_thread_check(code, IPROF_EMIT_MAX_BYTES, &options));
    size += emitted(emit(code + size, IPROF_EMIT_MAX_BYTES, id, &options));
    memcpy(code + size, RETURN_CODE, sizeof RETURN_CODE);
    __builtin___clear_cache((char *)code, (char *)code + THUNK_BYTES);
    return (thunk *)code;
}

#endif
