/* Reads a function's IR into blocks and edges, registers them with iprof, and plans their counters. */
#include "jit-hooks/adapters/llvm/body.h"

#include "jit-hooks/adapters/llvm/positions.h"

#include <iprof/calls.h>

struct direct_call {
    uint32_t at, callee;
};

struct body_reader {
    struct job *job;
    struct body *body;
    ARRAY(iprof_opcode_id) opcodes; /* Of the piece being read. */
    ARRAY(struct direct_call) direct_calls;
    struct source_positions positions;
    uint32_t offset;
};

/* ---- Pieces ---- */

static iprof_opcode_id opcode_id(struct job *job, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    iprof_opcode_id *id = &job->opcodes[opcode < COUNT_OF(job->opcodes) ? opcode : 0];

    if (!*id)
        *id = iprof_opcode_register(ir_opcode_name(opcode));
    return *id;
}

static bool end_piece(struct body_reader *reader, struct piece *piece, bool may_leave)
{
    struct body *body = reader->body;
    iprof_block_id id = iprof_block_register(body->callee->id, reader->opcodes.count);
    uint32_t flags = may_leave || reader->job->options.traps ? IPROF_MAY_LEAVE : 0;

    piece->ends_in_call = may_leave;
    piece->instructions = reader->opcodes.count;
    iprof_block_set_offset(id, reader->offset);
    iprof_block_set_opcodes(id, reader->opcodes.at, reader->opcodes.count);
    positions_add(&reader->positions, id, piece);
    array_each (call, &reader->direct_calls)
        iprof_block_always_calls(id, call->at, call->callee);
    reader->offset += piece->instructions;
    reader->opcodes.count = reader->direct_calls.count = 0;
    return array_push(&body->pieces, *piece) && array_push(&body->blocks, (iprof_plan_block){id, flags, id});
}

static bool note_call(struct body_reader *reader, LLVMValueRef call, enum call_kind kind)
{
    const struct callee *callee = callee_of(reader->job, call);
    struct body *body = reader->body;

    if (callee && !array_push(&reader->direct_calls, (struct direct_call){reader->opcodes.count, callee->id}))
        return false;
    return LLVMIsAIntrinsicInst(call) ||
           array_push(&body->calls, (struct body_call){call, body->pieces.count, kind});
}

static bool read_block(struct body_reader *reader, LLVMBasicBlockRef block)
{
    struct piece piece = {.first = LLVMGetFirstInstruction(block), .top = ir_block_top(block)};

    ir_instructions (instruction, block) {
        if (LLVMIsADbgInfoIntrinsic(instruction))
            continue;

        bool is_call = ir_is_call(instruction);
        enum call_kind kind = is_call ? call_kind_of(reader->job, instruction) : CALL_RETURNS;
        LLVMValueRef next = LLVMGetNextInstruction(instruction);

        if ((is_call && !note_call(reader, instruction, kind)) ||
            !array_push(&reader->opcodes, opcode_id(reader->job, instruction)))
            return false;
        piece.last = instruction;
        piece.catches |= LLVMIsALandingPadInst(instruction) != NULL;
        piece.jump = kind == CALL_JUMPS ? instruction : piece.jump;
        if (next && kind != CALL_MAY_LEAVE)
            continue;
        if (!end_piece(reader, &piece, kind == CALL_MAY_LEAVE))
            return false;
        if (next && LLVMIsAUnreachableInst(ir_next_real(instruction)))
            break;
        piece = (struct piece){.first = next, .top = next};
    }
    return true;
}

static bool read_pieces(struct job *job, struct body *body)
{
    struct body_reader reader = {.job = job, .body = body};
    bool ok = true;

    positions_begin(&reader.positions, job, body->callee);
    ir_blocks (block, body->callee->function) {
        ok = ok && array_push(&body->first_pieces, (struct ir_number){block, body->pieces.count});
        ok = ok && read_block(&reader, block);
    }
    ir_numbering_sort(&body->first_pieces);
    array_free(&reader.opcodes);
    array_free(&reader.direct_calls);
    return positions_end(&reader.positions) && ok;
}

/* ---- Edges ---- */

static bool can_split(LLVMValueRef terminator, unsigned successor)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(terminator);

    return opcode == LLVMBr || opcode == LLVMSwitch || (opcode == LLVMInvoke && successor == 0);
}

/* `latest` holds the last edge into each piece, which finds a switch's cases that share a block. */
static bool add_edge(struct body *body, iprof_plan_edge edge, uint32_t *latest)
{
    if (body->pieces.at[edge.to].ways_in && latest[edge.to] >= body->pieces.at[edge.from].edges.first) {
        body->edges.at[latest[edge.to]].odds += edge.odds;
        return true;
    }
    latest[edge.to] = body->edges.count;
    body->pieces.at[edge.to].ways_in++;
    body->pieces.at[edge.from].edges.count++;
    return array_push(&body->edges, edge);
}

static bool add_edges_from(struct body *body, uint32_t from, uint32_t *latest)
{
    LLVMValueRef last = body->pieces.at[from].last;

    body->pieces.at[from].edges.first = body->edges.count;
    if (!LLVMIsATerminatorInst(last))
        return LLVMIsAUnreachableInst(ir_next_real(last)) ||
               add_edge(body, (iprof_plan_edge){.from = from, .to = from + 1}, latest);

    unsigned count = LLVMGetNumSuccessors(last);
    float *odds = odds_of_successors(last, count);
    bool ok = odds;

    for (unsigned i = 0; ok && i < count; i++)
        ok = add_edge(body,
                      (iprof_plan_edge){.from = from,
                                        .to = ir_number_of(&body->first_pieces, LLVMGetSuccessor(last, i)),
                                        .flags = can_split(last, i) ? 0 : IPROF_UNSPLITTABLE,
                                        .odds = odds[i]},
                      latest);
    free(odds);
    return ok;
}

static bool read_edges(struct body *body)
{
    uint32_t *latest = calloc(body->pieces.count + 1, sizeof *latest);
    bool ok = latest && array_reserve(&body->edges, body->pieces.count + 1) && body->edges.at;

    for (uint32_t from = 0; ok && from < body->pieces.count; from++)
        ok = add_edges_from(body, from, latest);
    free(latest);
    return ok;
}

/*
 * A depth-first search from `root`, which fills `order` from its end as pieces finish. The search's stack
 * grows from the start of the same array. `followed` is 0 for a piece not yet reached, and then 1 + its edges
 * followed.
 */
static void order_from(struct body *body, uint32_t root, uint32_t *followed, uint32_t *unlisted)
{
    uint32_t *order = body->order.at, height = 1;

    order[0] = root;
    followed[root] = 1;
    while (height) {
        uint32_t index = order[height - 1];
        struct piece *piece = &body->pieces.at[index];

        if (followed[index] > piece->edges.count) {
            height--;
            piece->rank = --*unlisted;
            order[piece->rank] = index;
            continue;
        }

        uint32_t to = body->edges.at[piece->edges.first + followed[index]++ - 1].to;

        if (!followed[to]) {
            followed[to] = 1;
            order[height++] = to;
        }
    }
}

static bool order_pieces(struct body *body)
{
    uint32_t count = body->pieces.count, unlisted = count;
    uint32_t *followed = calloc(count + 1, sizeof *followed);
    bool ok = followed && array_append(&body->order, NULL, count);

    for (uint32_t root = 0; ok && root < count; root++)
        if (!followed[root])
            order_from(body, root, followed, &unlisted);
    array_each (edge, &body->edges)
        body->pieces.at[edge->to].heads_loop |=
            body->pieces.at[edge->to].rank <= body->pieces.at[edge->from].rank;
    free(followed);
    return ok;
}

/* A plan that is refused counts every block, which is as exact. */
static void plan_counters(const struct job *job, struct body *body)
{
    iprof_plan plan = {.blocks = body->blocks.at,
                       .edges = body->edges.at,
                       .block_count = body->blocks.count,
                       .edge_count = body->edges.count};

    if (!body->callee->by_hook)
        plan.blocks[0].flags |= IPROF_ADVANCES_CLOCK;
    if (job->options.history) {
        char *name = callee_name(body->callee);

        iprof_history_weigh(job->options.history, job->options.module, name, &plan);
        free(name);
    }
    iprof_plan_make(body->callee->id, &plan);
}

bool body_read(struct job *job, struct callee *callee, struct body *body)
{
    *body = (struct body){.callee = callee};
    iprof_method_set_unit(callee->id, "llvm-ir");
    iprof_method_set_module(callee->id, job->options.module);
    if (job->options.tier)
        iprof_method_set_tier(callee->id, job->options.tier);
    if (!read_pieces(job, body) || !body->blocks.at || !read_edges(body))
        return false;
    if (iprof_calls_enabled() && !order_pieces(body))
        return false;
    callee->entry = body->blocks.at[0].id;
    if (array_any(piece, &body->pieces, piece->jump))
        iprof_method_set_tags(callee->id, "tail-calls");
    if (job->options.counting == IPROF_LLVM_PLANNED || job->options.counting == IPROF_LLVM_PLANNED_BY_CALL)
        plan_counters(job, body);
    return true;
}

void body_free(struct body *body)
{
    array_free(&body->pieces);
    array_free(&body->blocks);
    array_free(&body->edges);
    array_free(&body->calls);
    array_free(&body->order);
    array_free(&body->first_pieces);
}
