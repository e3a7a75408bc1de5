/* The JIT. It asks the planner where to count, and has iprof write the counting code. */
#include "x86.h"

#include <iprof/calls.h>
#include <iprof/code.h>
#include <iprof/plan.h>
#include <iprof/sampling.h>

#include <stdlib.h>
#include <sys/mman.h>

/* What the JIT keeps for each block. */
struct place {
    size_t start, end;      /* Offsets of its code. */
    size_t after_check;     /* Of a trap's block: the offset of the code that the trap skips. */
    iprof_block_id counter; /* To count at its top, or 0. */
    iprof_edge_id onward;   /* To count as it jumps or falls to the next, or 0. */
};

static struct place *places[MAX_FUNCTIONS];

static enum op last_op(const struct function *function, uint32_t block)
{
    return function->instructions[function->blocks[block].end - 1].op;
}

static void add_edge(iprof_plan *plan, uint32_t from, uint32_t to, uint32_t flags, float odds)
{
    plan->edges[plan->edge_count++] = (iprof_plan_edge){.from = from, .to = to, .flags = flags, .odds = odds};
}

/* We make no stubs, so there is no room for a counter along a conditional jump. */
static void add_block(iprof_plan *plan, const struct function *function, uint32_t i)
{
    const struct block *block = &function->blocks[i];
    enum op last = last_op(function, i);

    /* A call does not come back if the callee traps. */
    plan->blocks[i] = (iprof_plan_block){.id = block->id,
                                         .flags = last == OP_CALL || last >= OP_RETURN ? IPROF_MAY_LEAVE : 0};
    for (uint32_t at = block->first; at < block->end; at++) {
        const struct instruction *in = &function->instructions[at];

        if (in->target)
            add_edge(plan, i, in->target, in->op == OP_JUMP ? 0 : IPROF_UNSPLITTABLE,
                     can_trap(in->op) ? 1e-6F : 1);
    }
    if (last < OP_JUMP)
        add_edge(plan, i, i + 1, 0, 1);
}

static struct place *plan_counters(const struct function *function)
{
    struct place *place = checked(calloc(function->block_count, sizeof *place));
    iprof_plan plan = {
        .blocks = checked(calloc(function->block_count, sizeof *plan.blocks)),
        .edges = checked(calloc(function->block_count + function->instruction_count, sizeof *plan.edges)),
        .block_count = function->block_count,
    };

    for (uint32_t i = 0; i < function->block_count; i++)
        add_block(&plan, function, i);
    iprof_plan_make(function->id, &plan); /* Whatever it returns, the counters are the right ones to emit. */
    for (uint32_t i = 0; i < plan.block_count; i++)
        place[i].counter = plan.blocks[i].counter;
    for (uint32_t i = 0; i < plan.edge_count; i++)
        if (plan.edges[i].counter)
            place[plan.edges[i].from].onward = plan.edges[i].counter;
    free(plan.blocks);
    free(plan.edges);
    return place;
}

/* The default options clobber r11 and the flags, which our code does not keep between instructions. */
static void count(struct assembler *out, int (*emit)(void *, size_t, uint32_t, const iprof_emit_options *),
                  uint32_t id)
{
    int size = out->memory ? emit(out->memory + out->size, out->room - out->size, id, NULL)
                           : emit(NULL, 0, id, NULL);

    if (size < 0)
        fail(0, "cannot emit a counter: %s", iprof_status_text(size));
    out->size += (size_t)size;
}

static void assemble_block(struct assembler *out, const struct function *function, struct place *place,
                           uint32_t i)
{
    const struct block *block = &function->blocks[i];

    if (i == 0)
        x86_prologue(out, function);
    if (i == 0 && tracking_calls)
        x86_call_enter_hook(out, iprof_method_enter, function->id);
    count(out, iprof_emit_exit_take, block->exit);
    count(out, iprof_emit_block_enter, place[i].counter);
    for (uint32_t at = block->first; at < block->end; at++) {
        const struct instruction *in = &function->instructions[at];

        if (can_trap(in->op)) {
            x86_check(out, in, place[in->target].start);
            place[in->target].after_check = out->size;
        }
        if (in->op == OP_RETURN && tracking_calls)
            x86_call_leave_hook(out, iprof_method_leave);
        if (in->op == OP_JUMP)
            count(out, iprof_emit_edge_take, place[i].onward);
        x86_instruction(out, in, in->op == OP_CALL ? places[in->constant][0].start : place[in->target].start);
    }
    if (last_op(function, i) != OP_JUMP)
        count(out, iprof_emit_edge_take, place[i].onward);
}

static void assemble(struct assembler *out)
{
    for (uint32_t f = 0; f < program.function_count; f++) {
        for (uint32_t i = 0; places[f] && i < program.functions[f].block_count; i++) {
            places[f][i].start = out->size;
            assemble_block(out, &program.functions[f], places[f], i);
            places[f][i].end = out->size;
        }
    }
}

/* Gives iprof the finished code, for the instruction mix and for time samples. */
static void hand_over(const struct function *function, const struct place *place, const uint8_t *memory)
{
    for (uint32_t i = 0; i < function->block_count; i++) {
        const uint8_t *code = memory + place[i].start;
        size_t size = place[i].end - place[i].start;

        iprof_block_add_code(function->blocks[i].id, IPROF_ISA_X86_64, (uintptr_t)code, code, size);
        iprof_code_place(function->blocks[i].id, code, size);
        iprof_exit_set_address(function->blocks[i].exit, (uintptr_t)(memory + place[i].after_check));
    }
}

/* The rest run straight through, once for each thread, and native code never calls them. */
void choose_hot_functions(void)
{
    for (struct function *f = program.functions; f < program.functions + program.function_count; f++) {
        for (uint32_t at = 0; at < f->instruction_count; at++) {
            const struct instruction *in = &f->instructions[at];

            if (in->op == OP_CALL)
                program.functions[in->constant].hot = true;
            if (in->op == OP_JUMP && f->blocks[in->target].first <= at)
                f->hot = true;
        }
    }
}

void jit(void)
{
    struct assembler out = {0};

    for (uint32_t f = 0; f < program.function_count; f++)
        places[f] = program.functions[f].hot ? plan_counters(&program.functions[f]) : NULL;
    assemble(&out); /* The first pass finds the size, and where each block starts. */
    if (!out.size)
        return;
    out = (struct assembler){.room = out.size};
    out.memory = mmap(NULL, out.room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (out.memory == MAP_FAILED)
        fail(0, "no memory for code");
    assemble(&out);
    if (mprotect(out.memory, out.room, PROT_READ | PROT_EXEC) != 0)
        fail(0, "this system forbids generated code: use --interpret");
    for (uint32_t f = 0; f < program.function_count; f++) {
        if (!places[f])
            continue;
        program.functions[f].native = (native_code *)(out.memory + places[f][0].start);
        hand_over(&program.functions[f], places[f], out.memory);
        free(places[f]);
    }
}
