/* ---- How functions and inline hooks reach the library once it is loaded. Use nothing here directly. ---- */

#define IPROF_HIDDEN __attribute__((visibility("hidden")))
#define IPROF_INDEX(name) name##_index,

enum {
    IPROF_FUNCTIONS(IPROF_INDEX) IPROF_FUNCTION_COUNT
};

typedef void iprof_embed_function(void);

/* All zero until the library is loaded. */
struct iprof_embed_library {
    /* From the thread pointer to iprof_this_thread, and to our layout's element of iprof_this_stack. The
     * library's thread-locals are static TLS, so these hold for every thread. No counter aliases this type.
     */
    long long thread_offset, stack_offset;
    iprof_embed_function *functions[IPROF_FUNCTION_COUNT];
    bool frozen; /* The VM holds an id of 0 or the like, so a profile that began now would miss that code. */
};

IPROF_HIDDEN extern struct iprof_embed_library iprof_embed;

/* The library has not been asked for, but may be later: these keep what it must then be told. */
IPROF_HIDDEN int iprof_embed_configure(const char *variable, const char *value);
IPROF_HIDDEN void iprof_embed_keep_unit(const char *unit);
IPROF_HIDDEN void iprof_embed_keep_program(const char *name);

/* The acquire pairs with the release in iprof_embed_publish(). */
#define IPROF_FIND(name, index)     \
    __typeof__(&name) iprof_found = \
        (__typeof__(&name))__atomic_load_n(&iprof_embed.functions[index], __ATOMIC_ACQUIRE)
#define IPROF_FORWARD(name, arguments) \
    IPROF_FIND(name, name##_index);    \
    if (iprof_found)                   \
        return iprof_found arguments;
#define IPROF_FORWARD_VOID(name, arguments) \
    IPROF_FIND(name, name##_index);         \
    if (iprof_found) {                      \
        iprof_found arguments;              \
        return;                             \
    }
#define IPROF_FREEZE()                                           \
    if (!__atomic_load_n(&iprof_embed.frozen, __ATOMIC_RELAXED)) \
        __atomic_store_n(&iprof_embed.frozen, true, __ATOMIC_RELAXED);

#define IPROF_LOADED (iprof_embed.thread_offset != 0)

/* The assembly is volatile so that no compiler keeps a thread's words across a call, in which a fiber may
 * change threads. Braces hold the AT&T and the Intel syntax. */
#ifdef __x86_64__
#define IPROF_THREAD_POINTER(pointer) __asm__ volatile("mov {%%fs:0, %0|%0, fs:[0]}" : "=r"(pointer))
#define IPROF_TLS_LOAD(value, offset, field) \
    __asm__ volatile("mov {%%fs:%c2(%1), %0|%0, fs:[%1+%c2]}" : "=r"(value) : "r"(offset), "i"(field))
#define IPROF_TLS_STORE(value, offset, field) \
    __asm__ volatile("mov {%0, %%fs:%c2(%1)|fs:[%1+%c2], %0}" : : "r"(value), "r"(offset), "i"(field))
#else
#define IPROF_THREAD_POINTER(pointer) __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer))
#define IPROF_TLS_WORD(value, offset, field)                                    \
    (*({                                                                        \
        char *iprof_tls;                                                        \
        IPROF_THREAD_POINTER(iprof_tls);                                        \
        (volatile __typeof__(value) *)(void *)(iprof_tls + (offset) + (field)); \
    }))
#define IPROF_TLS_LOAD(value, offset, field) (value) = __extension__ IPROF_TLS_WORD(value, offset, field)
#define IPROF_TLS_STORE(value, offset, field) __extension__ IPROF_TLS_WORD(value, offset, field) = (value)
#endif

#define IPROF_TLS_READ(type, offset, field)        \
    __extension__({                                \
        __typeof__(type) iprof_word;               \
        IPROF_TLS_LOAD(iprof_word, offset, field); \
        iprof_word;                                \
    })
#define IPROF_THREAD_FIELD(name) offsetof(struct iprof_thread_state, name)

#define iprof_thread_counters() \
    IPROF_TLS_READ(uint64_t *, iprof_embed.thread_offset, IPROF_THREAD_FIELD(counters))
#define iprof_thread_limit() IPROF_TLS_READ(uint32_t, iprof_embed.thread_offset, IPROF_THREAD_FIELD(limit))
#define iprof_thread_note_block(id) IPROF_TLS_STORE(id, iprof_embed.thread_offset, IPROF_THREAD_FIELD(block))
#define iprof_thread_stack() IPROF_TLS_READ(struct iprof_call_stack *, iprof_embed.stack_offset, 0)
