/* ---- How functions reach the library once it is loaded. Use nothing here directly. ---- */

#define IPROF_HIDDEN __attribute__((visibility("hidden")))
#define IPROF_INDEX(name) name##_index,

enum {
    IPROF_FUNCTIONS(IPROF_INDEX) IPROF_FUNCTION_COUNT
};

typedef void iprof_embed_function(void);

/* NULL until the library is loaded. */
IPROF_HIDDEN extern iprof_embed_function *iprof_embed_functions[IPROF_FUNCTION_COUNT];

/* The VM holds an id of 0 or the like, so a profile that began now would miss that code. */
IPROF_HIDDEN extern bool iprof_embed_frozen;

/* The library has not been asked for, but may be later: these keep what it must then be told. */
IPROF_HIDDEN int iprof_embed_configure(const char *variable, const char *value);
IPROF_HIDDEN void iprof_embed_keep_unit(const char *unit);
IPROF_HIDDEN void iprof_embed_keep_program(const char *name);

/* The acquire pairs with the release in iprof_embed_publish(). */
#define IPROF_FIND(name, index)     \
    __typeof__(&name) iprof_found = \
        (__typeof__(&name))__atomic_load_n(&iprof_embed_functions[index], __ATOMIC_ACQUIRE)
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
    if (!__atomic_load_n(&iprof_embed_frozen, __ATOMIC_RELAXED)) \
        __atomic_store_n(&iprof_embed_frozen, true, __ATOMIC_RELAXED);
