/*
 * Walks a native stack from a signal handler, with libunwind.
 *
 * Its local unwinder takes the loader's lock, reads memory that may be gone, and checks addresses through a
 * pipe whose descriptors the host may reuse. So we use its remote unwinder on our own process: it then
 * reaches tables, memory and registers only through callbacks of ours, which neither lock nor fault.
 */
#ifndef RUNTIME_SAMPLER_UNWINDER_H
#define RUNTIME_SAMPLER_UNWINDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* Loads libunwind, once, or says why not. It takes the loader's lock, so hold none of ours. */
void unwinder_load(void);

/* In a forked child: does without libunwind if a thread that did not come along may have held its locks. */
void unwinder_after_fork(void);

/* The bytes of the function that holds `address`. False if it has no unwind table. */
bool unwinder_find_function(uintptr_t address, uintptr_t *start, size_t *size);

static inline uintptr_t unwinder_interrupted_address(const ucontext_t *interrupted)
{
#if defined(__x86_64__)
    return (uintptr_t)interrupted->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return interrupted->uc_mcontext.pc;
#else
    (void)interrupted;
    return 0;
#endif
}

/*
 * Gives `visit` an address within each caller's call, nearest first, until it returns false. Returns whether
 * the walk reached the first frame of the stack. Signals must be blocked.
 */
bool unwinder_walk(const ucontext_t *interrupted, bool (*visit)(uintptr_t address, void *state), void *state);

#endif
