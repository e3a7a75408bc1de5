/* Checks a JIT's graph, has its counters chosen, and records the plan for export to solve. */
#include "jit-hooks/plan/tree.h"
#include "runtime/host/guard.h"
#include "runtime/host/options.h"
#include "runtime/registry/registry.h"

#include <math.h>
#include <stdio.h>

#define MOST_BLOCKS 1000000
#define MOST_EDGES 4000000

_Static_assert((3 * MOST_BLOCKS + MOST_EDGES) * sizeof(struct log_flow) <= LOG_PAYLOAD_LIMIT,
               "the largest plan must fit in one record");

#define refuse(plan, ...) (snprintf((plan)->problem, sizeof(plan)->problem, __VA_ARGS__), IPROF_INVALID)

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static iprof_status check_distinct(iprof_plan *plan)
{
    uint32_t *ids = calloc(plan->block_count, sizeof *ids);
    iprof_status status = IPROF_OK;

    if (!ids)
        return IPROF_NO_MEMORY;
    for (uint32_t b = 0; b < plan->block_count; b++)
        ids[b] = plan->blocks[b].id;
    qsort(ids, plan->block_count, sizeof *ids, compare_ids);
    for (uint32_t b = 1; b < plan->block_count && !status; b++)
        if (ids[b] == ids[b - 1])
            status = refuse(plan, "block id %u is listed twice", ids[b]);
    free(ids);
    return status;
}

static iprof_status check_blocks(iprof_method_id method, iprof_plan *plan)
{
    bool ascending = true;

    for (uint32_t b = 0; b < plan->block_count; b++) {
        const iprof_plan_block *block = &plan->blocks[b];
        struct counter_info counter = ids_counter(block->id);

        if (counter.kind != COUNTER_BLOCK || counter.method != method)
            return refuse(plan, "block %u has id %u, which is not a block of this method", b, block->id);
        if (block->flags &
            ~(uint32_t)(IPROF_MAY_LEAVE | IPROF_MAY_ENTER | IPROF_LEAVES_BY_EXITS | IPROF_ADVANCES_CLOCK))
            return refuse(plan, "block %u has unknown flags %#x", b, block->flags);
        ascending &= b == 0 || block->id > block[-1].id;
    }
    return ascending ? IPROF_OK : check_distinct(plan);
}

static iprof_status check_edges(iprof_plan *plan)
{
    for (uint32_t e = 0; e < plan->edge_count; e++) {
        const iprof_plan_edge *edge = &plan->edges[e];

        if (edge->from >= plan->block_count)
            return refuse(plan, "edge %u comes from block %u of %u", e, edge->from, plan->block_count);
        if (edge->to >= plan->block_count)
            return refuse(plan, "edge %u goes to block %u of %u", e, edge->to, plan->block_count);
        if (edge->flags & ~(uint32_t)IPROF_UNSPLITTABLE)
            return refuse(plan, "edge %u has unknown flags %#x", e, edge->flags);
        if (!isfinite(edge->odds) || edge->odds < 0)
            return refuse(plan, "edge %u has odds that are negative or not finite", e);
    }
    return IPROF_OK;
}

static iprof_status check(iprof_method_id method, iprof_plan *plan)
{
    if (!plan->blocks || !plan->block_count)
        return refuse(plan, "the graph has no blocks");
    if (!plan->edges && plan->edge_count)
        return refuse(plan, "edge_count is %u, but edges is NULL", plan->edge_count);
    if (plan->block_count > MOST_BLOCKS || plan->edge_count > MOST_EDGES)
        return refuse(plan, "the graph has more than %d blocks or %d edges", MOST_BLOCKS, MOST_EDGES);

    iprof_status status = check_blocks(method, plan);

    return status ? status : check_edges(plan);
}

static uint32_t id_at(const iprof_plan *plan, uint32_t node)
{
    return node == NODE_OUTSIDE ? 0 : plan->blocks[NODE_BLOCK(node)].id;
}

static struct log_flow flow_of(const iprof_plan *plan, const arc_list *arcs, uint32_t index)
{
    const struct plan_arc *arc = &arcs->at[index];
    struct log_flow flow = {.from = id_at(plan, arc->from), .to = id_at(plan, arc->to)};
    bool is_edge = index < plan->edge_count, is_block = !is_edge && flow.from && flow.to;

    if (is_block)
        flow.through = FLOW_BLOCK;
    else if (is_edge && arc->role == ARC_HIDDEN)
        flow.through = FLOW_HIDDEN;
    if (arc->role == ARC_COUNTED)
        flow.counter = is_block ? flow.from : FLOW_NEW_COUNTER;
    return flow;
}

static void return_counters(iprof_plan *plan, const arc_list *arcs, const struct log_flow *flow)
{
    for (uint32_t e = 0; e < plan->edge_count; e++)
        if (arcs->at[e].role != ARC_DROPPED)
            plan->edges[e].counter = flow++->counter;
    for (uint32_t b = 0; b < plan->block_count; b++)
        plan->blocks[b].counter = flow++->counter;
}

static iprof_status record(iprof_method_id method, iprof_plan *plan, const arc_list *arcs)
{
    struct log_flow *flows = calloc((size_t)arcs->count + plan->block_count, sizeof *flows);
    uint32_t count = 0;

    if (!flows)
        return IPROF_NO_MEMORY;
    for (uint32_t a = 0; a < arcs->count; a++)
        if (arcs->at[a].role != ARC_DROPPED)
            flows[count++] = flow_of(plan, arcs, a);
    for (uint32_t b = 0; b < plan->block_count; b++)
        if ((plan->blocks[b].flags & (IPROF_LEAVES_BY_EXITS | IPROF_MAY_LEAVE)) == IPROF_LEAVES_BY_EXITS)
            flows[count++] = (struct log_flow){plan->blocks[b].id, .through = FLOW_EXITS};

    iprof_status status = registry_add_plan(method, flows, count);

    if (status == IPROF_OK)
        return_counters(plan, arcs, flows);
    else if (status == IPROF_INVALID)
        status = refuse(plan, "the method has a plan already, or is entered by a linked exit");
    free(flows);
    return status;
}

static iprof_status make(iprof_method_id method, iprof_plan *plan)
{
    iprof_status status = iprof_enabled() ? check(method, plan) : IPROF_OFF;
    arc_list arcs = {0};

    if (status)
        return status;

    bool every_block =
        options_current()->paused || (host.calls && !(plan->blocks[0].flags & IPROF_ADVANCES_CLOCK));

    status = plan_choose_arcs(plan, every_block, &arcs) ? record(method, plan, &arcs) : IPROF_NO_MEMORY;
    array_free(&arcs);
    return status;
}

static void count_every_block(iprof_plan *plan)
{
    for (uint32_t b = 0; plan->blocks && b < plan->block_count; b++)
        plan->blocks[b].counter = plan->blocks[b].id;
    for (uint32_t e = 0; plan->edges && e < plan->edge_count; e++)
        plan->edges[e].counter = 0;
}

iprof_status iprof_plan_make(iprof_method_id method, iprof_plan *plan)
{
    if (!plan)
        return IPROF_INVALID;
    plan->problem[0] = '\0';
    count_every_block(plan);

    GUARD(guard, 0);
    iprof_status status = make(method, plan);

    if (status && !plan->problem[0])
        snprintf(plan->problem, sizeof plan->problem, "%s", iprof_status_text(status));

    return status;
}
