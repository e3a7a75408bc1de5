/* Samples each attached thread by its own CPU clock. Without IPROF_TIME=1, none of this does anything. */
#ifndef RUNTIME_SAMPLER_SAMPLER_H
#define RUNTIME_SAMPLER_SAMPLER_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* The id and key of a KEYED_CPU_NS. */
struct blame {
    uint64_t from;
    uint64_t callee;
};

/* Kept in a thread's own context. */
struct sampling {
    volatile bool has_timer;
    int timer;
    uint32_t steps;      /* How many frames it may still unwind. */
    uint64_t charged_ns; /* How much of its CPU clock has been charged. */
    struct blame last;
    void *signal_stack; /* Ours, if the host gave it none. */
};

/* The calling thread begins or ends. `mask` is the signal mask that it is about to get back, which may be
 * changed. */
void sampler_attach(sigset_t *mask);
void sampler_detach(void);

/* Frees what a thread that is gone has left. */
void sampler_release(struct sampling *sampling);

/* In a forked child, which inherits no timer: for every context, and then once. */
void sampler_forget_timer(struct sampling *sampling);
void sampler_after_fork(void);

/* Before the last profile is written: stops, and charges the time that no sample covers.
 */
void sampler_stop(void);

#endif
