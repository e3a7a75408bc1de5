/* The tables of what an optimising JIT reports: exits, their reasons, links and named statistics. */
#include "export/output/tables/view_parts.h"
#include "export/profile/source/positions.h"

static const struct method_role role_target = {"target", {"target_tier", "target_source", "target_module"}},
                                role_from = {"from", {"from_tier", "from_source", "from_module"}},
                                role_to = {"to", {"to_tier", "to_source", "to_module"}};

/* ---- Exits ---- */

static void add_reasons(const struct profile *profile, struct table *table, const char *before)
{
    struct column *reason =
        column_enclose(table_add_column(table, "reason", COLUMN_TEXT, COLUMN_KEY), before, NULL);

    for (uint32_t i = 0; i < profile->exits.count; i++)
        column_set_text(reason, i, profile_text(profile, profile->exits.at[i].reason));
}

static struct column *add_taken(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;
    struct column *taken = table_add_column(table, "taken", COLUMN_COUNT, 0);

    for (uint32_t i = 0; i < profile->exits.count; i++)
        column_add(taken, i, profile->exits.at[i].taken);
    return taken;
}

static void add_estimates(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;

    table_add_estimate(table, NULL, table->row_count);
    for (uint32_t i = 0; i < profile->exits.count; i++)
        table_mark_estimate(table, i,
                            view_shape_is_estimate(view, profile->blocks.at[profile->exits.at[i].block].shape,
                                                   SHAPE_ESTIMATE));
}

static void add_positions(const struct profile *profile, struct table *table)
{
    struct column *function = column_enclose(
        table_add_column(table, "inlined", COLUMN_TEXT, COLUMN_KEY | COLUMN_SYMBOL), ", in ", NULL);
    struct column *source = column_enclose(
        table_add_column(table, "source", COLUMN_TEXT, COLUMN_KEY | COLUMN_PATH), " at ", NULL);
    struct column *line =
        column_enclose(table_add_column(table, "line", COLUMN_NUMBER, COLUMN_KEY), ":", NULL);

    for (uint32_t i = 0; i < profile->exits.count; i++) {
        struct source_position position = position_of_exit(profile, &profile->exits.at[i]);

        column_set_text(source, i, profile_text(profile, position.source));
        column_set_line(line, i, position.line);
        if (position.inlined != NONE)
            column_set_text(function, i,
                            profile_text(profile, profile->inlines.at[position.inlined].function));
    }
}

static void add_places(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;
    uint32_t *shape_of = table_allocate(table, table->row_count, sizeof *shape_of);
    struct column *block =
        column_enclose(table_add_column(table, "block", COLUMN_NUMBER, COLUMN_KEY), " #", NULL);
    struct column *executed =
        column_enclose(table_add_column(table, "executed", COLUMN_NUMBER, COLUMN_KEY), "+", NULL);

    for (uint32_t i = 0; shape_of && i < profile->exits.count; i++) {
        const struct profile_exit *exit = &profile->exits.at[i];

        shape_of[i] = profile->blocks.at[exit->block].shape;
        table->method_of[i] = profile->shapes.at[shape_of[i]].method;
        column_add(block, i, exit->block - profile->shapes.at[shape_of[i]].blocks.first);
        column_add(executed, i, exit->executed);
    }
    view_add_shapes(view, table, shape_of, 0); /* A diff pairs exits even if their shape has changed. */
}

static void add_targets(const struct view *view, struct table *table)
{
    uint32_t *target_of = table_allocate(table, table->row_count, sizeof *target_of);

    for (uint32_t i = 0; target_of && i < table->row_count; i++)
        target_of[i] = view_method_or_none(view, view->profile->exits.at[i].target);
    column_enclose(view_add_name(view, table, role_target.name, target_of), " -> ", NULL);

    uint32_t first_qualifier = table->columns.count;

    view_add_qualifiers(view, table, &role_target, target_of);
    for (uint32_t i = first_qualifier; i < table->columns.count; i++)
        table->columns.at[i]->flags |= COLUMN_DETAIL;
}

static void add_rates(const struct profile *profile, struct table *table)
{
    struct column *reached = table_add_column(table, "reached", COLUMN_NUMBER, 0);
    struct column *rate = table_add_column(table, "taken_percent", COLUMN_HUNDREDTHS, COLUMN_WANTED);
    struct splitter splitter;

    table->out_of_memory |= !splitter_open(&splitter, profile);
    for (uint32_t i = 0; !table->out_of_memory && i < profile->exits.count; i++) {
        column_add(reached, i, splitter.reached[i]);
        column_set_ratio(rate, i, 100 * (cost)profile->exits.at[i].taken, splitter.reached[i]);
    }
    if (rate)
        rate->heading = "taken%";
    splitter_close(&splitter);
}

/* Its rows are the profile's exits. */
void view_exits(const struct view *view, struct table *table)
{
    view_start(table, view->profile->exits.count);
    view_add_name(view, table, role_method.name, table->method_of);
    add_places(view, table);
    add_targets(view, table);
    add_positions(view->profile, table);
    add_reasons(view->profile, table, ": "); /* A long label keeps its end, so these two come last. */

    struct column *taken = add_taken(view, table);

    add_rates(view->profile, table);
    add_estimates(view, table);
    table_sort(table, table_column(table, "reached")); /* These two order the rows whose keys are equal. */
    table_sort(table, table_column(table, "shape"));
    table_sort_by_keys(table);
    table_sort(table, taken);
}

void view_reasons(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;

    table_init(table, profile->exits.count);
    add_reasons(profile, table, NULL);

    struct column *taken = add_taken(view, table);

    add_estimates(view, table);
    table_show_only(table, row,
                    view_includes(view, profile_block_method(profile, profile->exits.at[row].block)));
    table_group(table);
    table_sort(table, taken);
}

/* ---- Links ---- */

/* Its rows are the profile's exits and then its links, until they are grouped. */
void view_links(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;
    uint32_t exits = profile->exits.count;

    view_start(table, exits + profile->links.count);

    uint32_t *target_of = table_allocate(table, table->row_count, sizeof *target_of);

    view_add_method(view, table, &role_from, table->method_of);
    column_enclose(view_add_method(view, table, &role_to, target_of), " -> ", NULL);

    struct column *taken = table_add_column(table, "taken", COLUMN_COUNT, 0);
    struct column *by_exits = table_add_column(table, "by_exits", COLUMN_COUNT, 0);

    table_add_estimate(table, NULL, table->row_count);
    if (table->out_of_memory)
        return;
    for (uint32_t i = 0; i < table->row_count; i++) {
        const struct profile_exit *exit = i < exits ? &profile->exits.at[i] : NULL;
        struct profile_link link = exit ? (struct profile_link){NONE, exit->block, exit->target, exit->taken}
                                        : profile->links.at[i - exits];

        table->method_of[i] = profile_block_method(profile, link.block);
        target_of[i] = view_method_or_none(view, link.target);
        column_add(taken, i, link.target == NONE ? 0 : link.taken);
        column_add(by_exits, i, exit ? column_number(taken, i) : 0);
        table_mark_estimate(
            table, i, view_shape_is_estimate(view, profile->blocks.at[link.block].shape, SHAPE_ESTIMATE));
    }
    table_show_only(table, row, target_of[row] < profile->methods.count);
    table_group(table);
    table_sort(table, taken);
}

/* ---- Statistics ---- */

void view_stats(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;

    table_init(table, profile->stats.count);

    struct column *name = table_add_column(table, "stat", COLUMN_TEXT, COLUMN_KEY);
    struct column *count = table_add_column(table, "count", COLUMN_COUNT, COLUMN_OVERLAPS);

    table_add_estimate(table, NULL, table->row_count);
    if (table->out_of_memory)
        return;
    for (uint32_t i = 0; i < profile->stats.count; i++) {
        column_set_text(name, i, profile_text(profile, profile->stats.at[i].name));
        column_add(count, i, profile->stats.at[i].count);
    }
    table_group(table);
    for (uint32_t i = 0; i < profile->stats.count; i++)
        table_mark_estimate(table, i, column_number(count, i) == COUNT_SATURATED);
    count->total = 0; /* Statistics count different things, so none is a share of their sum. */
    table_sort(table, count);
}
