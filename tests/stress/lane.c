#include "tests/stress/lane.h"

#include "tests/support/random.h"

#include <inttypes.h>
#include <iprof/calls_inline.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXECUTED = 1, /* Before an exit. */
    SIDE_TRACE_SIZE = 9
};

void require_equal_at(uint64_t actual, uint64_t expected, const char *file, int line)
{
    if (actual == expected)
        return;
    fprintf(stderr, "%s:%d: got %" PRIu64 ", expected %" PRIu64 "\n", file, line, actual, expected);
    abort();
}

void expected_add(struct expected *sum, const struct expected *more, int sign)
{
    for (size_t i = 0; i < sizeof *sum / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] += ((const uint64_t *)more)[i] * (uint64_t)sign;
}

static bool one_in(struct lane *lane, uint32_t odds)
{
    return random_below(&lane->seed, odds) == 0;
}

static uint32_t size_of(uint32_t block)
{
    return 3 + block;
}

/* ---- Compiling ---- */

static void plan(struct lane *lane, struct code *code)
{
    iprof_plan plan = {code->blocks, code->edges, .block_count = code->block_count};

    for (uint32_t i = 0; i + 1 < code->block_count; i++) {
        code->edges[plan.edge_count++] = (iprof_plan_edge){i, .to = i + 1};
        code->edges[plan.edge_count++] =
            (iprof_plan_edge){i, .to = i + 2 < code->block_count ? i + 2 : i + 1};
    }
    if (one_in(lane, 2))
        require_equal(iprof_plan_make(code->id, &plan), IPROF_OK);
}

static void compile(struct lane *lane, struct code *code)
{
    static _Thread_local char padding[2000]; /* So that compaction comes round often. */
    iprof_helper_id helper = iprof_helper_register("helper");

    iprof_method_retire(code->side_trace);
    iprof_method_retire(code->id);
    *code = (struct code){.name = random_below(&lane->seed, NAMES),
                          .block_count = 1 + random_below(&lane->seed, MOST_BLOCKS)};
    code->id = iprof_method_register((char[]){(char)('a' + code->name), 0});
    iprof_method_set_tags(code->id, memset(padding, 'x', sizeof padding - 1));
    for (uint32_t i = 0; i < code->block_count; i++) {
        iprof_block_id block = iprof_block_register(code->id, 1);

        iprof_block_set_size(block, size_of(i));
        iprof_block_set_position(block, 1, iprof_inline_register(code->id, "inlined", "other.c", 0, i), i);
        iprof_block_always_calls(block, EXECUTED, helper);
        code->blocks[i] = (iprof_plan_block){block, i % 2 ? IPROF_MAY_LEAVE : IPROF_LEAVES_BY_EXITS, block};
    }
    code->site = iprof_site_register(code->blocks[0].id, lane->code[0].id);
    plan(lane, code);
}

static void add_side_trace(struct code *code)
{
    code->side_trace = iprof_method_register((char[]){'a' + SIDE_TRACE, 0});
    code->side_entry = iprof_block_register(code->side_trace, SIDE_TRACE_SIZE);
    iprof_exit_link(code->exits[0], code->side_entry);
}

/* ---- Running ---- */

static void take_exit(struct lane *lane, struct code *code, uint32_t block)
{
    if (!code->exits[block]) {
        code->exits[block] = iprof_exit_register(code->blocks[block].id, EXECUTED);
        iprof_exit_set_reason(code->exits[block], "guard");
        iprof_exit_set_target(code->exits[block], IPROF_INTERPRETER);
    }
    if (!block && !code->side_entry && !iprof_calls_enabled() && one_in(lane, 3))
        add_side_trace(code);
    lane->counted.exits++;
    if (block || !code->side_entry) {
        iprof_exit_take(code->exits[block]);
    } else {
        iprof_block_enter(code->side_entry);
        lane->counted.instructions[SIDE_TRACE] += SIDE_TRACE_SIZE;
    }
}

static void count_instructions(struct lane *lane, struct code *code, uint32_t instructions)
{
    code->instructions += instructions;
    lane->counted.instructions[code->name] += instructions;
}

static void run(struct lane *lane, struct code *code, uintptr_t frame);

/* Now and then through a site, as an inline cache would. */
static void call_indirect(struct lane *lane, iprof_block_id from, iprof_method_id callee)
{
    iprof_site_id site = one_in(lane, 16) ? iprof_indirect_site_register(from, callee) : 0;

    if (site)
        iprof_site_call(site);
    else
        iprof_call_indirect(from, callee);
}

static void make_calls(struct lane *lane, struct code *code, uint32_t block, uintptr_t frame)
{
    struct code *callee = &lane->code[random_below(&lane->seed, LANE_METHODS)];

    if (one_in(lane, 4)) {
        call_indirect(lane, code->blocks[block].id, iprof_helper_register("helper"));
        lane->counted.helper_calls++;
    }
    if (!block && one_in(lane, 2)) {
        iprof_site_call(code->site);
        code->site_calls++;
        lane->counted.method_calls++;
    }
    if (callee->id && frame > 1 && one_in(lane, 6)) {
        call_indirect(lane, code->blocks[block].id, callee->id);
        lane->counted.method_calls++;
        run(lane, callee, frame - 1);
    }
}

static void run(struct lane *lane, struct code *code, uintptr_t frame)
{
    iprof_method_enter_inline(code->id, frame);
    for (uint32_t block = 0;;) {
        iprof_block_enter_inline(code->blocks[block].counter);
        if (one_in(lane, 8)) {
            count_instructions(lane, code, EXECUTED);
            take_exit(lane, code, block);
            break;
        }
        count_instructions(lane, code, size_of(block));
        lane->counted.helper_calls++;
        make_calls(lane, code, block, frame);
        if (block + 1 == code->block_count)
            break;

        const iprof_plan_edge *edge = &code->edges[2 * block + one_in(lane, 2)];

        iprof_edge_take(edge->counter);
        block = edge->to;
    }
    iprof_method_leave(frame);
}

/* ---- Contexts and regions ---- */

static uint64_t instructions_of(const struct lane *lane)
{
    uint64_t sum = 0;

    for (int i = 0; i <= NAMES; i++)
        sum += lane->counted.instructions[i];
    return sum;
}

static void run_in_context(struct lane *lane, struct code *code)
{
    uint64_t before = instructions_of(lane);

    if (!lane->context)
        lane->context = iprof_context_new("request");
    iprof_context_switch(lane->context);
    if (!lane->region && one_in(lane, 50)) {
        require_equal(iprof_region_begin(&lane->region), IPROF_OK);
        lane->region_instructions = 0;
    }
    run(lane, code, 5);
    lane->region_instructions += instructions_of(lane) - before;
    iprof_context_switch(NULL);
}

static void end_context(struct lane *lane)
{
    iprof_snapshot *snapshot;

    if (lane->region && !one_in(lane, 20))
        return;
    if (lane->region) {
        require_equal(iprof_region_end(lane->region, &snapshot), IPROF_OK);
        require_equal(iprof_snapshot_total(snapshot).instructions, lane->region_instructions);
        iprof_snapshot_free(snapshot);
    }
    iprof_context_free(lane->context);
    lane->context = NULL;
    lane->region = NULL;
}

void lane_step(struct lane *lane)
{
    uint32_t choice = random_below(&lane->seed, 100);
    struct code *code = &lane->code[lane->code[0].id ? random_below(&lane->seed, LANE_METHODS) : 0];

    if (choice < 15 || !code->id) {
        compile(lane, code);
    } else if (choice < 17) {
        require_equal(iprof_counter_read(code->site), code->site_calls);
        require_equal(iprof_method_read(code->id), code->instructions);
    } else if (choice < 20) {
        iprof_stat_add(iprof_stat_register("events"), choice);
        lane->counted.events += choice;
    } else if (choice < 22) {
        end_context(lane);
    } else if (choice < 40) {
        run_in_context(lane, code);
    } else {
        run(lane, code, 5);
    }
}
