/* emit_checks: cmocka groups that run in whichever mode the environment sets, on either instruction set. */
#ifndef TESTS_EMIT_CHECKS_H
#define TESTS_EMIT_CHECKS_H

#include "tests/emit/thunk.h"
#include "tests/support/test.h"

#if defined(__x86_64__)
#define USABLE_BASES 0xFFEFU
#define USABLE_SCRATCHES 0xFFEFU
#define DEFAULT_SCRATCHES (1U << 11)
#define SCRATCHES_NEEDED 1
#else
#define USABLE_BASES 0x7FFFFFFFU
#define USABLE_SCRATCHES 0x3FFFFFFFU
#define DEFAULT_SCRATCHES (3U << 16)
#define SCRATCHES_NEEDED 2
#endif

/* A counter, and what one count of it adds to the clock. */
struct subject {
    emitter_function *emit;
    uint32_t id;
    uint32_t amount; /* That it adds to the counter. */
    int64_t instructions;
};

#define SUBJECTS 13

/* Counters of each kind, with ids and sizes that need each length of constant. */
extern struct subject subjects[SUBJECTS];
extern iprof_layout layout;

/* Calls `check` for every addressing and option, with each register as the scratch and as the base. */
void for_each_form(void (*check)(const iprof_emit_options *options, uint64_t *seed));

int check_refusals(void);
int check_clobbers(void);
int check_cuts(void);

#endif
