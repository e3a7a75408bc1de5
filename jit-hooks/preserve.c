/* Entry points that keep every register. Their bodies are in preserve_x86_64.S and preserve_aarch64.S. */
#include "jit-hooks/emitter.h"

#include <stdatomic.h>

#if defined(__x86_64__)
#include <sys/platform/x86.h>
#define HAS_WIDE_VECTORS CPU_FEATURE_PRESENT(OSXSAVE)
#elif defined(__aarch64__)
#include <sys/auxv.h>
#define HAS_WIDE_VECTORS (getauxval(AT_HWCAP) & HWCAP_SVE)
#else
#define HAS_WIDE_VECTORS false
#define preserving_attach NULL /* No emitter asks for it. */
#endif

#ifndef preserving_attach
void preserving_attach(void);
#endif

/* Whether vector registers may be wider than 128 bits. It is set before anyone has an address to call. */
atomic_bool preserve_wide_vectors;

uintptr_t preserving_attach_address(void)
{
    atomic_store_explicit(&preserve_wide_vectors, HAS_WIDE_VECTORS != 0, memory_order_relaxed);
    return (uintptr_t)preserving_attach;
}
