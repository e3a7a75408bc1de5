/* Built in place of unwinder.c where libunwind's headers are missing. */
#include "runtime/sampler/unwinder.h"

#include "runtime/host/host.h"

void unwinder_load(void)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;

    if (!atomic_flag_test_and_set(&said))
        host_say("time in helpers will be shown as native code, since iprof was built without libunwind");
}

bool unwinder_find_function(uintptr_t address, uintptr_t *start, size_t *size)
{
    (void)address, (void)start, (void)size;
    return false;
}

bool unwinder_walk(const ucontext_t *interrupted, bool (*visit)(uintptr_t address, void *state), void *state)
{
    (void)interrupted, (void)visit, (void)state;
    return false;
}
