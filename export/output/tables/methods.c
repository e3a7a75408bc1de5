/* The tables with a row for each method. */
#include "export/output/tables/view_parts.h"

static struct column *add_total(const struct view *view, struct table *table, const char *name,
                                unsigned flags, size_t field_offset)
{
    struct column *column = table_add_column(table, name, COLUMN_COUNT, flags);

    for (uint32_t i = 0; i < view->profile->methods.count; i++)
        column_add(column, i, *(const uint64_t *)((const char *)&view->totals.methods[i] + field_offset));
    return column;
}

#define ADD_TOTAL(view, table, field, flags) \
    add_total(view, table, #field, flags, offsetof(struct method_totals, field))

static void add_hottest_blocks(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;
    struct column *number = table_add_column(table, "hottest_block", COLUMN_NUMBER, COLUMN_DETAIL);
    struct column *runs = table_add_column(table, "hottest_block_runs", COLUMN_NUMBER, COLUMN_DETAIL);
    struct column *shape = table_add_column(table, "hottest_block_shape", COLUMN_NUMBER, COLUMN_DETAIL);
    struct column *offset =
        view->fragments ? table_add_column(table, "hottest_block_offset", COLUMN_NUMBER, COLUMN_DETAIL)
                        : NULL;

    for (uint32_t i = 0; i < profile->methods.count; i++) {
        uint32_t hottest = view->totals.methods[i].hottest_block;

        column_set_index(offset, i, hottest == NONE ? NONE : profile->blocks.at[hottest].offset);
        if (hottest == NONE) {
            column_set_mark(number, i, MARK_BLANK);
            column_set_mark(shape, i, MARK_BLANK);
            continue;
        }

        const struct profile_block *block = &profile->blocks.at[hottest];

        column_add(number, i, hottest - profile->shapes.at[block->shape].blocks.first);
        column_add(runs, i, block->runs);
        column_add(shape, i, view->shape_number[block->shape]);
    }
}

static struct time_columns add_own_time(const struct view *view, struct table *table)
{
    struct time_columns time = view_add_time(view, table);

    for (uint32_t i = 0; time.cpu_ns && i < view->profile->methods.count; i++)
        time_columns_add(&time, i, view->totals.methods[i].cpu_ns, view->totals.methods[i].samples);
    return time;
}

static void add_sources(const struct view *view, struct table *table)
{
    struct column *source = table_add_column(table, "source", COLUMN_TEXT, COLUMN_DETAIL);

    for (uint32_t i = 0; i < view->profile->methods.count; i++)
        if (view->profile->methods.at[i].source)
            column_set_text(source, i, profile_text(view->profile, view->profile->methods.at[i].source));
}

static void add_extras(const struct view *view, struct table *table)
{
    view_add_extras(view, table, EXTRA_METHODS);
    view_add_method_estimate(view, table);
    for (uint32_t extra = 0; extra < view->extra_count; extra++)
        for (uint32_t i = 0; i < table->row_count; i++)
            table_mark_estimate(table, i, view->extras[extra].method_estimates[i]);
}

static uint32_t method_of(const struct profile_position *position)
{
    return position->method;
}

static void add_block_totals(const struct view *view, struct table *table)
{
    ADD_TOTAL(view, table, compilations, COLUMN_DETAIL);

    struct column *entries = ADD_TOTAL(view, table, entries, 0);

    if (array_any(shape, &view->profile->shapes, shape->flags & SHAPE_FRAGMENT))
        ADD_TOTAL(view, table, fragment_entries, 0);

    struct column *block_runs = ADD_TOTAL(view, table, block_runs, 0);
    struct column *instructions = ADD_TOTAL(view, table, instructions, 0);

    ADD_TOTAL(view, table, helper_calls, 0);
    add_hottest_blocks(view, table);

    struct time_columns time = add_own_time(view, table);

    view_add_time_per(table, "ns_per_call", time.cpu_ns, entries);
    view_add_time_per(table, "ns_per_instruction", time.cpu_ns, instructions);
    add_extras(view, table);
    add_sources(view, table);
    table_show_only(table, row, callgraph_is_generated(view->profile, row));
    table_sort(table, block_runs);
    table_sort(table, instructions);
}

/* Starts a table whose rows are the methods in their fixed order, and one for no method if `rows` has room.
 */
static bool start_methods(const struct view *view, struct table *table, uint32_t rows)
{
    if (!view_start(table, rows))
        return false;
    for (uint32_t i = 0; i < rows; i++) {
        table->method_of[i] = i;
        table->order.at[view->method_rank[i]] = i;
    }
    return true;
}

bool view_start_methods(const struct view *view, struct table *table)
{
    return start_methods(view, table, view->profile->methods.count);
}

void view_methods(const struct view *view, struct table *table)
{
    if (!view_start_methods(view, table))
        return;
    view_add_method(view, table, &role_method, table->method_of);
    view_add_stored(view, table, method_of, NULL);
    if (profile_has_blocks(view->profile))
        add_block_totals(view, table);
    if (view->graph)
        view_add_inclusive(view, view->graph, view->graph->measures, table);
}

/* ---- Tiers and modules ---- */

static void add_group_totals(const struct view *view, struct table *table)
{
    table_add_constant(table, "unit", COLUMN_KEY | COLUMN_DETAIL, unit_of_profile(view->profile));
    ADD_TOTAL(view, table, compilations, 0);
    ADD_TOTAL(view, table, entries, 0);
    ADD_TOTAL(view, table, block_runs, 0);

    struct column *instructions = ADD_TOTAL(view, table, instructions, 0);

    ADD_TOTAL(view, table, helper_calls, 0);
    add_own_time(view, table);
    table_add_estimate(table, NULL, table->row_count);
    for (uint32_t i = 0; i < table->row_count; i++)
        table_mark_estimate(table, i, view->totals.methods[i].estimate);
    table->main = instructions;
}

static void view_by_qualifier(const struct view *view, enum qualifier qualifier, struct table *table)
{
    const struct profile *profile = view->profile;

    table_init(table, profile->methods.count);

    struct column *name = table_add_column(table, role_method.qualifiers[qualifier], COLUMN_TEXT, COLUMN_KEY);

    for (uint32_t i = 0; i < table->row_count; i++)
        column_set_text(name, i, profile_text(profile, qualifier_text(&profile->methods.at[i], qualifier)));
    view_add_stored(view, table, method_of, NULL);
    if (profile_has_blocks(profile))
        add_group_totals(view, table);
    table_show_only(table, row, callgraph_is_generated(profile, row) && view_includes(view, row));
    table_group(table);
    table_sort(table, table->main);
}

void view_tiers(const struct view *view, struct table *table)
{
    view_by_qualifier(view, QUALIFIER_TIER, table);
}

void view_modules(const struct view *view, struct table *table)
{
    view_by_qualifier(view, QUALIFIER_MODULE, table);
}

/* ---- Time ---- */

static struct column *add_calls(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;
    struct column *calls = table_add_column(table, "calls", COLUMN_COUNT, 0);

    for (uint32_t i = 0; i < profile->methods.count; i++) {
        column_add(calls, i, view->totals.methods[i].entries);
        if (profile->methods.at[i].kind == METHOD_NATIVE)
            column_set_mark(calls, i, MARK_BLANK);
    }
    array_each (site, &profile->sites)
        if (profile->methods.at[site->callee].kind == METHOD_HELPER)
            column_add(calls, site->callee, site->calls);
    array_each (call, &profile->calls)
        if (profile->methods.at[call->callee].kind == METHOD_HELPER)
            column_add(calls, call->callee, call->calls);
    return calls;
}

static void add_kinds(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;
    struct column *kind = table_add_column(table, "kind", COLUMN_TEXT, COLUMN_KEY);

    for (uint32_t i = 0; i < table->row_count; i++)
        column_set_text(
            kind, i,
            method_kind_name(i < profile->methods.count ? profile->methods.at[i].kind : METHOD_NATIVE));
}

/* The last row is for time that no symbol accounts for. */
void view_time(const struct view *view, struct table *table)
{
    uint32_t unnamed = view->profile->methods.count;

    if (!start_methods(view, table, unnamed + 1))
        return;
    add_kinds(view, table);
    view_add_method(view, table, &role_method, table->method_of);

    struct time_columns time = add_own_time(view, table);
    struct column *calls = add_calls(view, table);
    struct column *instructions = ADD_TOTAL(view, table, instructions, 0);

    array_each (row, &view->profile->times)
        if (row->method == NONE && row->callee == NONE)
            time_columns_add(&time, unnamed, row->cpu_ns, row->samples);
    column_set_mark(calls, unnamed, MARK_BLANK);
    if (instructions && unit_is_mixed(view->profile)) {
        instructions->flags |= COLUMN_OVERLAPS;
        instructions->total = 0;
    }
    for (uint32_t i = 0; i <= unnamed; i++)
        if (i == unnamed || view->profile->methods.at[i].kind != METHOD_GENERATED)
            column_set_mark(instructions, i, MARK_BLANK);
    view_add_time_per(table, "ns_per_call", time.cpu_ns, calls);
    view_add_time_per(table, "ns_per_instruction", time.cpu_ns, instructions);
    view_add_method_estimate(view, table);
    table_sort(table, calls);
    table_sort(table, time.cpu_ns);
    table_show_only(table, row, column_number(table->main, row) || column_number(calls, row));
    if (view->graph)
        view_add_inclusive(view, view->graph, view->graph->measures, table);
}
