/* A method's control-flow graph, in the form that the planner takes, and which of its instructions can throw.
 */
#ifndef JIT_HOOKS_ADAPTERS_JVM_REWRITE_GRAPH_H
#define JIT_HOOKS_ADAPTERS_JVM_REWRITE_GRAPH_H

#include "jit-hooks/adapters/jvm/classfile/code.h"

#include <iprof/plan.h>

struct instruction_facts {
    uint32_t block;
    bool is_target; /* Of a jump, or of a subroutine's return. */
    bool is_handler;
    bool throws;
    bool before_super; /* In a constructor: `this` is not initialised as the instruction begins. */
    bool calls_super;  /* It initialises `this`. The verifier lets no handler cover it. */
};

struct bytecode_block {
    struct span instructions;
    uint32_t onward_edge; /* The one that can hold code: a fall-through or a `goto`. NONE if there is none. */
};

struct method_graph {
    const struct method_code *code;
    struct instruction_facts *facts;
    /* If control can come back to the first instruction, block 0 is empty, so that its runs are the entries.
     */
    ARRAY(struct bytecode_block) blocks;
    ARRAY(iprof_plan_block) plan_blocks;
    ARRAY(iprof_plan_edge) plan_edges;
};

/* Gives NULL, or why the method cannot be counted. Call graph_free() either way. */
const char *graph_build(struct method_graph *graph, const struct method_code *code);
void graph_free(struct method_graph *graph);

/* In throws.c. Sets the facts from `throws` on. Gives NULL, or why the method cannot be counted. */
const char *graph_find_throws(struct method_graph *graph);

/* Once the graph is planned: what to count as control goes along the block's onward edge, or 0. */
static inline iprof_edge_id graph_onward_counter(const struct method_graph *graph, uint32_t block)
{
    uint32_t edge = graph->blocks.at[block].onward_edge;

    return edge == NONE ? 0 : graph->plan_edges.at[edge].counter;
}

static inline bool is_goto(uint8_t opcode)
{
    return opcode == OP_GOTO || opcode == OP_GOTO_W;
}

static inline bool falls_through(const struct jvm_instruction *instruction)
{
    return !(jvm_opcodes[instruction->opcode].flags & OPCODE_ENDS);
}

#endif
