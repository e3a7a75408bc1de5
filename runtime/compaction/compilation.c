#include "runtime/compaction/compilation.h"

#include "export/base/search.h"
#include "runtime/host/buffer.h"

static struct {
    struct area notes;   /* By counter. */
    struct area weighed; /* By method: its state_of() when it was last loaded. */
} tables;

/* These stay mapped in a forked child, unlike the tables. */
static struct buffer records, scratch;

struct counter_notes *counter_notes(uint32_t id)
{
    return area_peek(&tables.notes, id * sizeof(struct counter_notes));
}

static uint64_t *weights_of(uint32_t id)
{
    return counter_notes(id)->weights;
}

void record_each_new_counter(struct log_record *record, void (*visit)(uint32_t id, void *context),
                             void *context)
{
    const struct log_flow *flows = (const struct log_flow *)(record + 1);

    if (log_makes_counter(record))
        visit(record->id, context);
    for (size_t i = 0; record->type == LOG_PLAN && i < record->size / sizeof *flows; i++)
        if (flows[i].counter && flows[i].through != FLOW_BLOCK)
            visit(flows[i].counter, context);
}

/* ---- Blocks, sites and exits ---- */

static bool is_helper_call(const struct log_record *record)
{
    return record->type == LOG_ALWAYS_CALLS && ID_CLASS(record->b) == ID_HELPER;
}

static void start_notes(uint32_t id, void *context)
{
    struct compilation *compilation = context;
    struct counter_info counter = ids_counter(id);
    bool is_exit = counter.kind == COUNTER_EXIT;

    compilation->exit_count += is_exit;
    compilation->counter_count += !is_exit;
    *counter_notes(id) =
        (struct counter_notes){{counter.kind == COUNTER_BLOCK, (uint64_t)counter.instructions},
                               .ordinal = is_exit ? 0 : compilation->counter_count};
}

static void weigh_directly(struct compilation *compilation)
{
    compilation_each (record, compilation) {
        record_each_new_counter(record, start_notes, compilation);
        if (is_helper_call(record) || (log_is_site(record) && ID_CLASS(record->b) == ID_HELPER))
            weights_of(record->id)[TOTAL_HELPER_CALLS]++;
        if (record->type == LOG_ENTERED_BY)
            counter_notes(record->id)->linked_exit = record->a;
    }
}

/* Shell's sort, since qsort() may allocate. */
static void sort_words(uint64_t *words, uint32_t count)
{
    for (uint32_t gap = count / 2; gap; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (uint32_t i = gap, at; i < count; i++) {
            uint64_t word = words[i];

            for (at = i; at >= gap && words[at - gap] > word; at -= gap)
                words[at] = words[at - gap];
            words[at] = word;
        }
    }
}

/* An exit takes back the helper calls that its block would have made later. */
static bool weigh_exits(const struct compilation *compilation)
{
    uint64_t *calls = buffer_reset(&scratch, compilation->size);
    uint32_t count = 0;

    if (!calls)
        return false;
    compilation_each (record, compilation)
        if (is_helper_call(record))
            calls[count++] = (uint64_t)record->id << 32 | record->a;
    sort_words(calls, count);
    compilation_each (record, compilation) {
        if (record->type != LOG_EXIT)
            continue;

        uint32_t first = search_first(i, count, calls[i] >= ((uint64_t)record->a << 32 | record->b));

        weights_of(record->id)[TOTAL_HELPER_CALLS] -=
            search_first(i, count, calls[i] >> 32 > record->a) - first;
    }
    return true;
}

/*
 * ---- Plans ----
 *
 * A count on a counted arc stands for one trip around the cycle that the arc closes with the uncounted ones,
 * so its weight is that of the blocks on the cycle. Each node gets a potential, such that an uncounted arc's
 * weight is the rise in potential along it. They are kept in a union-find forest, each relative to its
 * parent's.
 */

struct potential {
    uint32_t parent; /* Plus 1; 0 for a root. */
    uint64_t above_parent[THREAD_TOTALS];
};

/* Returns the node's root, and adds its height above that, times `sign`, to `sum`. */
static uint32_t find_root(struct potential *nodes, uint32_t node, uint64_t sum[THREAD_TOTALS], int sign)
{
    for (; nodes[node].parent; node = nodes[node].parent - 1) {
        const struct potential *parent = &nodes[nodes[node].parent - 1];

        for (int i = 0; i < THREAD_TOTALS; i++) {
            nodes[node].above_parent[i] += parent->above_parent[i];
            sum[i] += nodes[node].above_parent[i] * (uint64_t)sign;
        }
        if (parent->parent)
            nodes[node].parent = parent->parent;
    }
    return node;
}

/* A block is two nodes, with its runs flowing from the first to the second. Node 0 is the outside. */
static uint32_t node_of(uint32_t block, bool bottom)
{
    return block ? 2 * counter_notes(block)->ordinal - !bottom : 0;
}

static void weigh_arc(struct potential *nodes, const struct log_flow *flow)
{
    bool through = flow->through == FLOW_BLOCK;
    uint64_t unused[THREAD_TOTALS] = {0};
    uint64_t *weights = flow->counter ? weights_of(flow->counter) : through ? weights_of(flow->from) : unused;
    uint32_t from = find_root(nodes, node_of(flow->from, !through), weights, 1);
    uint32_t to = find_root(nodes, node_of(flow->to, through), weights, -1);

    if (flow->counter)
        return;
    if (from != to) {
        nodes[to].parent = from + 1;
        memcpy(nodes[to].above_parent, weights, sizeof unused);
    }
    memset(weights, 0, sizeof unused);
}

static bool weigh_plan(const struct compilation *compilation, const struct log_record *plan)
{
    const struct log_flow *flows = (const struct log_flow *)(plan + 1);
    size_t count = plan->size / sizeof *flows;
    size_t size = (2UL * compilation->counter_count + 1) * sizeof(struct potential);
    struct potential *nodes = buffer_reset(&scratch, size);

    if (!nodes)
        return false;
    memset(nodes, 0, size);
    for (size_t i = 0; i < count; i++)
        if (flows[i].through == FLOW_EXITS)
            counter_notes(flows[i].from)->leaves_by_exits = true;
        else if (!flows[i].counter)
            weigh_arc(nodes, &flows[i]);
    for (size_t i = 0; i < count; i++)
        if (flows[i].counter)
            weigh_arc(nodes, &flows[i]);
    compilation_each (record, compilation)
        if (record->type == LOG_EXIT && counter_notes(record->a)->leaves_by_exits)
            weigh_arc(nodes, &(struct log_flow){record->a, 0, FLOW_EDGE, record->id});
    return true;
}

/* ---- Loading ---- */

static log_place last_record(iprof_method_id method)
{
    return ids_method(method)->last[log_generation() % 2];
}

/* It changes whenever the method gains a record. */
static uint64_t state_of(iprof_method_id method)
{
    return (uint64_t)log_generation() << 32 | last_record(method);
}

static bool copy_records(struct compilation *compilation, iprof_method_id method)
{
    struct log_record record;
    size_t size = 0;

    for (log_place place = last_record(method); place; place = record.previous) {
        log_read(log_current(), place, &record, sizeof record);
        size += log_record_bytes(record.size);
    }
    *compilation = (struct compilation){buffer_reset(&records, size), .size = size};
    for (log_place place = last_record(method); place && compilation->records; place = record.previous) {
        log_read(log_current(), place, &record, sizeof record);
        size -= log_record_bytes(record.size);
        log_read(log_current(), place, compilation->records + size, sizeof record + record.size);
    }
    return compilation->records;
}

bool compilation_load(struct compilation *compilation, iprof_method_id method)
{
    if (!area_reserve(&tables.notes, (host.issued + 1UL) * sizeof(struct counter_notes)) ||
        !copy_records(compilation, method))
        return false;
    weigh_directly(compilation);
    if (compilation->exit_count && !weigh_exits(compilation))
        return false;
    compilation_each (record, compilation)
        if (record->type == LOG_PLAN && !weigh_plan(compilation, record))
            return false;
    compilation_each (record, compilation)
        if (record->type == LOG_EXIT_LINK)
            memcpy(weights_of(record->id), weights_of(record->a), THREAD_TOTALS * sizeof(uint64_t));
    return true;
}

static bool weigh_if_changed(iprof_method_id method)
{
    uint64_t *weighed = area_item(&tables.weighed, uint64_t, ID_INDEX(method));
    struct compilation compilation;

    if (!weighed || (*weighed != state_of(method) && !compilation_load(&compilation, method)))
        return false;
    *weighed = state_of(method);
    return true;
}

bool counter_weigh(uint32_t id)
{
    if (!weigh_if_changed(ids_counter(id).method))
        return false;
    return !counter_notes(id)->linked_exit ||
           weigh_if_changed(ids_counter(counter_notes(id)->linked_exit).method);
}

void context_add_counter(struct iprof_context *context, uint32_t id, uint64_t value)
{
    for (; id; id = counter_notes(id)->linked_exit)
        for (int i = 0; i < THREAD_TOTALS; i++)
            context->archived.totals[i] += value * weights_of(id)[i];
    context->archived.counted = true;
}

void context_add_keyed(struct iprof_context *context, const struct keyed_entry *entry)
{
    if (TAG_KIND(entry->tag) == KEYED_INDIRECT_CALLS && callee_is_helper(entry->key))
        context->archived.totals[TOTAL_HELPER_CALLS] += entry->values[0];
    context->archived.counted = true;
}

/* Another thread may have been replacing a buffer at the fork, so they are left behind. */
void compilation_forget(void)
{
    memset(&tables, 0, sizeof tables);
    records = scratch = (struct buffer){0};
}
