#include "jit-hooks/adapters/jvm/rewrite/graph.h"

#define ODDS_OF_THROWING 0.01F

static bool is_jsr(uint8_t opcode)
{
    return opcode == OP_JSR || opcode == OP_JSR_W;
}

static void mark_entries(struct method_graph *graph)
{
    const struct method_code *code = graph->code;

    array_each (target, &code->targets)
        graph->facts[*target].is_target = true;
    array_each (range, &code->ranges)
        graph->facts[range->handler].is_handler = true;
    for (uint32_t i = 1; i < code->instructions.count; i++)
        graph->facts[i].is_target |= is_jsr(code->instructions.at[i - 1].opcode);
}

static bool add_block(struct method_graph *graph, uint32_t first, uint32_t flags)
{
    return array_push(&graph->blocks, (struct bytecode_block){{first, 0}, NONE}) &&
           array_push(&graph->plan_blocks, (iprof_plan_block){.flags = flags});
}

static bool ends_block(const struct method_graph *graph, uint32_t index)
{
    const struct jvm_instruction *instruction = &graph->code->instructions.at[index];

    return instruction->targets.count || !falls_through(instruction) || graph->facts[index].calls_super;
}

static bool split_blocks(struct method_graph *graph)
{
    if (!add_block(graph, 0, 0))
        return false;
    for (uint32_t i = 0; i < graph->code->instructions.count; i++) {
        struct instruction_facts *facts = &graph->facts[i];
        bool by_no_edge = facts->is_handler || (i && is_jsr(graph->code->instructions.at[i - 1].opcode));
        bool starts = facts->is_target || facts->is_handler || (i && ends_block(graph, i - 1));

        if (starts && !add_block(graph, i, by_no_edge ? IPROF_MAY_ENTER : 0))
            return false;
        facts->block = graph->blocks.count - 1;
        graph->blocks.at[facts->block].instructions.count++;
    }
    return true;
}

/* Code goes only on an onward edge: on any other it would need a stack map frame that javac did not write. */
static bool add_edge(struct method_graph *graph, uint32_t from, uint32_t target, bool is_onward)
{
    uint32_t to = graph->facts[target].block;
    struct span instructions = graph->blocks.at[to].instructions;
    bool ends_in_throw =
        graph->code->instructions.at[instructions.first + instructions.count - 1].opcode == OP_ATHROW;

    if (is_onward)
        graph->blocks.at[from].onward_edge = graph->plan_edges.count;
    return array_push(&graph->plan_edges, (iprof_plan_edge){from, to, is_onward ? 0 : IPROF_UNSPLITTABLE,
                                                            .odds = ends_in_throw ? ODDS_OF_THROWING : 0});
}

/* `reached_from` has, for each block, one more than the last block that jumps to it. */
static bool add_edges_from(struct method_graph *graph, uint32_t block, uint32_t *reached_from)
{
    struct span instructions = graph->blocks.at[block].instructions;
    uint32_t next = instructions.first + instructions.count;

    if (!instructions.count)
        return add_edge(graph, block, next, true);

    const struct jvm_instruction *last = &graph->code->instructions.at[next - 1];

    span_each (i, last->targets) {
        uint32_t target = graph->code->targets.at[i], *from = &reached_from[graph->facts[target].block];

        if (*from != block + 1 && !add_edge(graph, block, target, is_goto(last->opcode)))
            return false;
        *from = block + 1;
    }
    return !falls_through(last) || add_edge(graph, block, next, true);
}

/* Any block can be left by an exit, if only because its thread stands in it when the JVM ends. */
static bool join_blocks(struct method_graph *graph)
{
    uint32_t *reached_from = calloc(graph->blocks.count, sizeof *reached_from);
    bool ok = reached_from;

    for (uint32_t block = 0; ok && block < graph->blocks.count; block++) {
        struct span instructions = graph->blocks.at[block].instructions;
        uint32_t edges_before = graph->plan_edges.count;

        ok = add_edges_from(graph, block, reached_from);
        if (instructions.count && graph->facts[instructions.first + instructions.count - 1].calls_super)
            graph->plan_blocks.at[block].flags |= IPROF_MAY_LEAVE;
        else if (graph->plan_edges.count > edges_before)
            graph->plan_blocks.at[block].flags |= IPROF_LEAVES_BY_EXITS;
    }
    free(reached_from);
    return ok;
}

const char *graph_build(struct method_graph *graph, const struct method_code *code)
{
    *graph = (struct method_graph){code, .facts = calloc(code->instructions.count, sizeof *graph->facts)};
    if (!graph->facts)
        return "out of memory";
    mark_entries(graph);

    const char *problem = graph_find_throws(graph);

    return problem ? problem : split_blocks(graph) && join_blocks(graph) ? NULL : "out of memory";
}

void graph_free(struct method_graph *graph)
{
    free(graph->facts);
    array_free(&graph->blocks);
    array_free(&graph->plan_blocks);
    array_free(&graph->plan_edges);
}
