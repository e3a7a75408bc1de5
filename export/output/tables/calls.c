/* The tables with a row for each caller and callee. */
#include "export/base/sort.h"
#include "export/output/tables/view_parts.h"

/* One site, call or time row, or the sum of those with the same two methods. */
struct pair {
    uint32_t caller, callee;
    uint64_t calls, cpu_ns, samples, wall_ns;
    bool estimate;
};

struct pairs {
    const struct view *view;
    enum method_kind callee_kind;
    bool any_caller; /* Sums over callers. */
    ARRAY(struct pair) list;
    bool out_of_memory;
};

static void add_pair(struct pairs *pairs, struct pair pair)
{
    if (pair.callee == NONE || pairs->view->profile->methods.at[pair.callee].kind != pairs->callee_kind)
        return;
    pair.caller = view_method_or_none(pairs->view, pairs->any_caller ? NONE : pair.caller);
    pairs->out_of_memory |= !array_push(&pairs->list, pair);
}

/* As in the call graph, the stacks give the calls to a method if nothing else has counted any. */
static void gather_from_frames(struct pairs *pairs)
{
    const struct profile *profile = pairs->view->profile;
    bool *counted = calloc(profile->methods.count + 1UL, sizeof *counted);

    if (!counted) {
        pairs->out_of_memory = true;
        return;
    }
    array_each (pair, &pairs->list)
        counted[pair->callee] |= pair->calls != 0;
    array_each (frame, &profile->frames)
        if (frame->parent != NONE && frame->entries && !counted[frame->method])
            add_pair(pairs, (struct pair){profile->frames.at[frame->parent].method, frame->method,
                                          .calls = frame->entries});
    free(counted);
}

static void gather(struct pairs *pairs)
{
    const struct profile *profile = pairs->view->profile;

    array_each (shape, &profile->shapes)
        span_each (i, shape->sites)
            add_pair(pairs,
                     (struct pair){shape->method, profile->sites.at[i].callee, profile->sites.at[i].calls,
                                   .estimate = shape->flags & SHAPE_ESTIMATE});
    array_each (call, &profile->calls)
        add_pair(pairs, (struct pair){call->caller, call->callee, .calls = call->calls});
    array_each (time, &profile->times)
        add_pair(pairs, (struct pair){time->method, time->callee, 0, time->cpu_ns, time->samples,
                                      time->wall_ns, false});
    gather_from_frames(pairs);
}

static uint64_t pair_key(uint32_t index, const void *context)
{
    const struct pairs *pairs = context;
    const uint32_t *rank = pairs->view->method_rank;

    return (uint64_t)rank[pairs->list.at[index].callee] << 32 | rank[pairs->list.at[index].caller];
}

/* Starts a table with a row for each distinct pair, and gives the row of each in the list. */
static uint32_t *start_pairs(struct pairs *pairs, struct table *table)
{
    gather(pairs);

    uint32_t count = pairs->list.count, rows = 0;
    uint32_t *row_of = pairs->out_of_memory ? NULL : calloc(2 * (size_t)count + 1, sizeof *row_of);
    uint32_t *order = row_of ? row_of + count : NULL;

    for (uint32_t i = 0; order && i < count; i++)
        order[i] = i;

    bool sorted = order && sort_indexes(order, count, pair_key, pairs);

    for (uint32_t i = 0; sorted && i < count; i++) {
        rows += !i || pair_key(order[i], pairs) != pair_key(order[i - 1], pairs);
        row_of[order[i]] = rows - 1;
    }
    view_start(table, rows);
    table->out_of_memory |= !sorted;
    return row_of;
}

static void fill_pairs(const struct pairs *pairs, const uint32_t *row_of, uint32_t *callee_of,
                       struct table *table)
{
    const struct view *view = pairs->view;
    bool helpers = pairs->callee_kind == METHOD_HELPER;
    struct column *calls = table_add_column(table, "calls", COLUMN_COUNT, 0), *wall_ns = NULL;
    struct time_columns time = helpers ? view_add_time(view, table) : (struct time_columns){0};

    if (helpers && array_any(row, &view->profile->times, row->wall_ns))
        wall_ns = table_add_column(table, "wall_ns", COLUMN_COUNT, COLUMN_DURATION | COLUMN_WANTED);
    view_add_estimate(view, table, NULL, table->row_count);
    for (uint32_t i = 0; i < pairs->list.count && !table->out_of_memory; i++) {
        const struct pair *pair = &pairs->list.at[i];
        uint32_t row = row_of[i];

        table->method_of[row] = pair->caller;
        callee_of[row] = pair->callee;
        column_add(calls, row, pair->calls);
        column_add(wall_ns, row, pair->wall_ns);
        time_columns_add(&time, row, pair->cpu_ns, pair->samples);
        table_mark_estimate(table, row, pair->estimate);
    }
    time_columns_share_all(&time, view);
    view_add_time_per(table, "ns_per_call", time.cpu_ns, calls);
    table_sort(table, calls);
}

static void view_pairs(struct pairs pairs, struct table *table)
{
    const struct view *view = pairs.view;
    uint32_t *row_of = start_pairs(&pairs, table);
    uint32_t *callee_of = table_allocate(table, table->row_count, sizeof *callee_of);

    if (pairs.callee_kind == METHOD_GENERATED) {
        view_add_method(view, table, &role_caller, table->method_of);
        column_enclose(view_add_method(view, table, &role_callee, callee_of), " -> ", NULL);
    } else {
        view_add_name(view, table, "helper", callee_of);
        if (!pairs.any_caller)
            column_enclose(view_add_method(view, table, &role_method, table->method_of), " from ", NULL);
    }
    if (row_of && callee_of)
        fill_pairs(&pairs, row_of, callee_of, table);
    free(row_of);
    array_free(&pairs.list);
}

void view_helpers(const struct view *view, struct table *table)
{
    view_pairs((struct pairs){view, .callee_kind = METHOD_HELPER}, table);
}

void view_helper_totals(const struct view *view, struct table *table)
{
    view_pairs((struct pairs){view, METHOD_HELPER, .any_caller = true}, table);
}

void view_calls(const struct view *view, struct table *table)
{
    view_pairs((struct pairs){view, .callee_kind = METHOD_GENERATED}, table);
}
