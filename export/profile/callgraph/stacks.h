/*
 * A profile as a tree of call stacks, for flame graphs. With PROFILE_STACKS they are the recorded ones, with
 * threads summed; otherwise each method has one stack, of the methods that were always beneath it. Either way
 * a method's stacks add up to its own costs.
 */
#ifndef EXPORT_PROFILE_CALLGRAPH_STACKS_H
#define EXPORT_PROFILE_CALLGRAPH_STACKS_H

#include "export/profile/callgraph/callgraph.h"

struct stack {
    uint32_t parent; /* NONE for a root. A parent precedes its children. */
    uint32_t method;
    uint32_t depth; /* 1 for a root. */
    uint64_t calls;
};

struct stacks {
    ARRAY(struct stack) all;
    ARRAY(cost) costs; /* Self costs: graph->measures for each stack. */
    bool estimate;     /* Of the chosen measure: some method's cost was split among its stacks by guess. */
    bool partial;      /* Some stacks leave out callers, whose inclusive costs there are so lower bounds. */
};

/* False if memory ran out. Free it either way. */
bool stacks_build(struct stacks *stacks, const struct profile *profile, const struct callgraph *graph,
                  uint32_t measure);
void stacks_free(struct stacks *stacks);

#endif
