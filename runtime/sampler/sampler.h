/* Samples each attached thread by its own CPU clock. Without IPROF_TIME=1, none of this does anything. */
#ifndef RUNTIME_SAMPLER_SAMPLER_H
#define RUNTIME_SAMPLER_SAMPLER_H

#include <stdbool.h>
#include <stdint.h>

/* The id and key of a KEYED_CPU_NS. */
struct blame {
    uint32_t from;
    uint64_t callee;
};

/* Kept in a thread's own context. */
struct sampling {
    volatile bool has_timer;
    int timer;
    uint32_t steps;      /* Of unwinding, that it may still spend. */
    uint64_t charged_ns; /* Its CPU clock, as far as tallies period for it. */
    struct blame last;
    void *signal_stack; /* Ours, if the host gave it none. */
};

/* The calling thread begins or ends. The caller holds LOCK_WRITER. */
void sampler_attach(void);
void sampler_detach(void);

/* Frees what a thread that is gone has left. */
void sampler_release(struct sampling *sampling);

/* In a forked child, which inherits no timer: for every context, and then once. */
void sampler_forget_timer(struct sampling *sampling);
void sampler_after_fork(void);

/* Before the last profile is written, with no lock held: stops, and charges the time that no sample covers.
 */
void sampler_stop(void);

#endif
