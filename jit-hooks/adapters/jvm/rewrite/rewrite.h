/*
 * Adds counting to a planned method.
 *
 * A counter is `sipush id; invokestatic count`. Exceptions need more, since they leave a block part-way.
 * Before each *site*, which is whatever can throw, the code stores the site's number in a new local variable.
 * Each handler, and a new one that catches everything and throws it on, reports that number as an exit. A
 * counter is a site too, because its call may overflow the stack.
 */
#ifndef JIT_HOOKS_ADAPTERS_JVM_REWRITE_REWRITE_H
#define JIT_HOOKS_ADAPTERS_JVM_REWRITE_REWRITE_H

#include "jit-hooks/adapters/jvm/rewrite/graph.h"
#include "jit-hooks/adapters/jvm/rewrite/hooks.h"

/* A place where an activation may end, and what must be counted if it does. */
struct stopping_place {
    iprof_block_id block;
    uint32_t counter;  /* Is off by `error` there, or 0. */
    uint16_t executed; /* Of the block's instructions. */
    uint16_t line;
    int8_t error;
};

typedef ARRAY(struct stopping_place) place_list;

struct rewrite_job {
    const struct method_graph *graph;
    iprof_method_id method;
    enum jvm_hook count_hook;
    bool tracks_calls;
    uint32_t first_site; /* The number, among all methods' sites, of this one's first. */

    /* The results, which the caller frees. */
    struct sink attribute; /* The body of a Code attribute. */
    place_list sites;
    uint32_t *offsets; /* Of each instruction in the new code, and then of its end. */
};

/* Gives NULL, or why the method cannot be counted. */
const char *rewrite_method(struct rewrite_job *job);

/* Where an activation is once instruction `index` has begun. */
struct stopping_place rewrite_place_at(const struct method_graph *graph, uint32_t index);

#endif
