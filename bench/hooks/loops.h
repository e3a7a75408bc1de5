/* Tight loops over eight counters. */
#ifndef BENCH_HOOKS_LOOPS_H
#define BENCH_HOOKS_LOOPS_H

#include <iprof/emit.h>

enum {
    COUNTERS = 8
};

typedef void loop(uint64_t *base, uint64_t trips);

extern iprof_block_id ids[COUNTERS];

/* What embedded.c has compiled through iprof_embed.h. */
extern const struct embedded_forms {
    loop *call, *inline_hook;
    __typeof__(iprof_emit_block_enter) *emit;
} embedded;

/* An id is read from memory, as an interpreter would. */
#define ID(i) (((volatile iprof_block_id *)ids)[i])
#define DEFINE_LOOP(name, statement)                                               \
    __attribute__((aligned(64))) static void name(uint64_t *base, uint64_t trips)  \
    {                                                                              \
        (void)base;                                                                \
        while (trips--) {                                                          \
            _Pragma("GCC unroll 8") for (int i = 0; i < COUNTERS; i++)(statement); \
        }                                                                          \
    }

#endif
