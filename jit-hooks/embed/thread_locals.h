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

static inline uint64_t *iprof_thread_counters(void)
{
    uint64_t *counters;

    IPROF_TLS_LOAD(counters, iprof_embed_thread_offset, offsetof(struct iprof_thread_state, counters));
    return counters;
}

static inline bool iprof_thread_covers(uint32_t id)
{
#if defined(__x86_64__) && defined(__GCC_ASM_FLAG_OUTPUTS__) && !defined(__clang__)
    bool below; /* One instruction fewer. Clang would copy the flag to a register. */

    __asm__ volatile("cmp {%%fs:%c3(%2), %1|%1, fs:[%2+%c3]}"
                     : "=@ccb"(below)
                     : "r"(id - 1), "r"(iprof_embed_thread_offset),
                       "i"(offsetof(struct iprof_thread_state, limit)));
    return below;
#else
    uint32_t limit;

    IPROF_TLS_LOAD(limit, iprof_embed_thread_offset, offsetof(struct iprof_thread_state, limit));
    return id - 1 < limit;
#endif
}

static inline void iprof_thread_note_block(uint32_t block)
{
    IPROF_TLS_STORE(block, iprof_embed_thread_offset, offsetof(struct iprof_thread_state, block));
}

static inline struct iprof_call_stack *iprof_thread_stack(void)
{
    struct iprof_call_stack *stack;

    IPROF_TLS_LOAD(stack, iprof_embed_stack_offset, 0);
    return stack;
}
