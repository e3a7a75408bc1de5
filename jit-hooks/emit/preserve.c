/* Entry points that keep every register. Their bodies are in preserve_x86_64.S and preserve_aarch64.S. */
#include "jit-hooks/emit/preserve.h"

#include "jit-hooks/emit/emitter.h"
#include "runtime/host/host.h"
#include "runtime/host/messages.h"

#include <iprof/inline.h>
#include <stdatomic.h>

#if defined(__x86_64__)
#define HAS_WIDE_VECTORS (__builtin_cpu_init(), __builtin_cpu_supports("avx"))
#elif defined(__aarch64__)
#include <sys/auxv.h>
#define HAS_WIDE_VECTORS (getauxval(AT_HWCAP) & HWCAP_SVE)
#endif

#ifdef HAS_WIDE_VECTORS
void preserving_attach(void);
void preserving_count(uint32_t id);
void preserving_stack_hook(void);
#else
#define HAS_WIDE_VECTORS false
#define preserving_attach NULL
#define preserving_count NULL
#define preserving_stack_hook NULL
#endif

_Static_assert(offsetof(struct iprof_thread_state, counters) == THREAD_COUNTERS &&

                   offsetof(struct iprof_thread_state, limit) == THREAD_LIMIT &&
                   offsetof(struct iprof_thread_state, shared) == THREAD_SHARED &&
                   offsetof(struct host, issued) == HOST_ISSUED,
               "the assembly reads these offsets");

/* Whether vector registers may be wider than 128 bits. It is set before anyone has an address to call. */
atomic_bool preserve_wide_vectors;

/* What preserving_count() leaves to C. The id is not 0. */
void preserving_count_slowly(uint32_t id);

void preserving_count_slowly(uint32_t id)
{
    if (id > host.issued)
        host_reject("the preserving hook");
    else
        iprof_site_call(id);
}

static void prepare(void)
{
    atomic_store_explicit(&preserve_wide_vectors, HAS_WIDE_VECTORS != 0, memory_order_relaxed);
}

uintptr_t preserving_attach_address(void)
{
    prepare();
    return (uintptr_t)preserving_attach;
}

uintptr_t preserving_stack_hook_address(void)
{
    prepare();
    return (uintptr_t)preserving_stack_hook;
}

iprof_hook *iprof_preserving_hook(void)
{
    prepare();
    return preserving_count;
}
