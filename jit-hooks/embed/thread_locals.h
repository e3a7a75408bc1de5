/* ---- How inline hooks reach the library's thread-locals, with no symbol to link. ---- */

/* From the thread pointer to iprof_this_thread, and to our layout's element of iprof_this_stack; 0 until the
 * library is loaded. Its thread-locals are static TLS, so these hold for every thread. */
IPROF_HIDDEN extern intptr_t iprof_embed_thread_offset, iprof_embed_stack_offset;

#define IPROF_LOADED (iprof_embed_thread_offset != 0)

/* Each load and store of the thread's word at `offset + field` is volatile, so that no compiler keeps the
 * thread pointer across a call, in which a fiber may change threads. Braces hold the AT&T and Intel syntax.
 */
#ifdef __x86_64__
#define IPROF_THREAD_POINTER(pointer) __asm__ volatile("mov {%%fs:0, %0|%0, fs:[0]}" : "=r"(pointer))
#define IPROF_TLS_LOAD(value, offset, field) \
    __asm__ volatile("mov {%%fs:%c2(%1), %0|%0, fs:[%1+%c2]}" : "=r"(value) : "r"(offset), "i"(field))
#define IPROF_TLS_STORE(value, offset, field) \
    __asm__ volatile("mov {%0, %%fs:%c2(%1)|fs:[%1+%c2], %0}" : : "r"(value), "r"(offset), "i"(field))
#else
#define IPROF_THREAD_POINTER(pointer) __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer))

static inline volatile void *iprof_tls_address(intptr_t offset, size_t field)
{
    char *pointer;

    IPROF_THREAD_POINTER(pointer);
    return pointer + offset + field;
}

#define IPROF_TLS_WORD(value, offset, field) (*(__typeof__(value) volatile *)iprof_tls_address(offset, field))
#define IPROF_TLS_LOAD(value, offset, field) ((value) = IPROF_TLS_WORD(value, offset, field))
#define IPROF_TLS_STORE(value, offset, field) (IPROF_TLS_WORD(value, offset, field) = (value))
#endif

/* The compiler does not see this load, so it may make it once, ahead of a loop. If that is before the library
 * is loaded, hooks find 0 and take their slow path. */
static inline intptr_t iprof_thread_offset(void)
{
    intptr_t offset;

#ifdef __x86_64__
    __asm__("mov {(%1), %0|%0, [%1]}" : "=r"(offset) : "r"(&iprof_embed_thread_offset));
#else
    __asm__("ldr %0, [%1]" : "=r"(offset) : "r"(&iprof_embed_thread_offset));
#endif
    return offset;
}

static inline uint64_t *iprof_thread_counters(void)
{
    uint64_t *counters;

    IPROF_TLS_LOAD(counters, iprof_thread_offset(), offsetof(struct iprof_thread_state, counters));
    return counters;
}

/* With profiling off every id is 0, so the first test is a hook's only one. */
static inline bool iprof_thread_covers(uint32_t id)
{
    intptr_t offset = iprof_thread_offset();

    if (__builtin_expect(!id, 0) || __builtin_expect(!offset, 0))
        return false;
#if defined(__x86_64__) && defined(__GCC_ASM_FLAG_OUTPUTS__) && !defined(__clang__)
    bool covered; /* One instruction fewer. Clang would copy the flag to a register. */

    __asm__ volatile("cmp {%%fs:%c3(%2), %1|%1, fs:[%2+%c3]}"
                     : "=@ccbe"(covered)
                     : "r"(id), "r"(offset), "i"(offsetof(struct iprof_thread_state, limit)));
    return covered;
#else
    uint32_t limit;

    IPROF_TLS_LOAD(limit, offset, offsetof(struct iprof_thread_state, limit));
    return id <= limit;
#endif
}

static inline void iprof_thread_note_block(uint32_t block)
{
    IPROF_TLS_STORE(block, iprof_thread_offset(), offsetof(struct iprof_thread_state, block));
}

static inline struct iprof_call_stack *iprof_thread_stack(void)
{
    struct iprof_call_stack *stack;

    IPROF_TLS_LOAD(stack, iprof_embed_stack_offset, 0);
    return stack;
}
