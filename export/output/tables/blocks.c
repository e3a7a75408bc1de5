/* The tables with a row for each block, edge or Callgrind position. */
#include "export/output/tables/view_parts.h"
#include "export/profile/model/schema.h"
#include "export/profile/source/positions.h"

/* Of what a shape's blocks are, and not of where they are in the source, so that it survives moved lines. */
static uint64_t hash_structure(const struct profile *profile, const struct profile_shape *shape)
{
    uint64_t hash = shape->flags & SHAPE_FRAGMENT;

    span_each (i, shape->blocks) {
        const uint32_t block[] = {profile->blocks.at[i].instructions, profile->blocks.at[i].offset};

        hash = hash_bytes(block, sizeof block, hash);
    }
    span_each (i, shape->edges) {
        const uint32_t edge[] = {profile->edges.at[i].from - shape->blocks.first,
                                 profile->edges.at[i].to - shape->blocks.first};

        hash = hash_bytes(edge, sizeof edge, hash);
    }
    return hash;
}

/* A shape's number holds only within one profile, so a diff may join on its hidden digest. */
void view_add_shapes(const struct view *view, struct table *table, const uint32_t *shape_of,
                     unsigned digest_flags)
{
    uint32_t count = view->profile->shapes.count;
    struct column *number =
        table_add_grouped(table, "shape", COLUMN_NUMBER, COLUMN_QUALIFIER, shape_of, count);
    struct column *digest =
        table_add_grouped(table, "", COLUMN_ADDRESS, digest_flags | COLUMN_HIDDEN, shape_of, count);

    column_enclose(number, " of shape ", NULL);
    for (uint32_t i = 0; i < count; i++) {
        column_add(number, i, view->shape_number[i]);
        column_add(digest, i,
                   view->pairs_shapes ? hash_structure(view->profile, &view->profile->shapes.at[i]) : 0);
    }
    view_add_qualifiers(view, table, &role_method, table->method_of);
}

/* Marks the rows of the shapes that have any of these flags. */
static void add_shape_estimates(const struct view *view, struct table *table, const uint32_t *shape_of,
                                uint32_t flags)
{
    table_add_estimate(table, shape_of, view->profile->shapes.count);
    for (uint32_t i = 0; i < view->profile->shapes.count; i++)
        table_mark_estimate(table, i, view_shape_is_estimate(view, i, flags));
}

/* ---- Blocks ---- */

/* Has labels show the offset in place of the numbers of the block and its shape. */
static void label_by_offset(struct table *table, struct column *offset)
{
    table_column(table, "block")->flags |= COLUMN_DETAIL;
    table_column(table, "shape")->flags |= COLUMN_DETAIL;
    column_enclose(offset, "+", NULL)->flags = COLUMN_KEY | COLUMN_OFFSET;
}

static struct column *add_offsets(const struct profile *profile, struct table *table)
{
    struct column *offset = table_add_column(table, "offset", COLUMN_NUMBER, COLUMN_DETAIL);

    for (uint32_t i = 0; i < profile->blocks.count; i++)
        column_set_index(offset, i, profile->blocks.at[i].offset);
    return offset;
}

static void add_lines(const struct profile *profile, struct table *table)
{
    struct column *source = view_add_texts(profile, table, "source", COLUMN_QUALIFIER | COLUMN_PATH);
    struct column *line = table_add_column(table, "line", COLUMN_NUMBER, COLUMN_QUALIFIER);

    column_enclose(source, " in ", NULL);
    column_enclose(line, ", line ", NULL);
    for (uint32_t i = 0; i < profile->blocks.count; i++) {
        struct source_position start = position_in_block(profile, i, 0);

        view_set_text(profile, source, i, start.source);
        column_set_line(line, i, start.line);
    }
}

static void add_block_time(const struct view *view, struct table *table, const struct column *runs,
                           const struct column *instructions)
{
    struct time_columns time = view_add_time(view, table);

    array_each (row, &view->profile->times)
        if (row->block != NONE && row->callee == NONE)
            time_columns_add(&time, row->block, row->cpu_ns, row->samples);
    time_columns_share_all(&time, view);
    view_add_time_per(table, "ns_per_run", time.cpu_ns, runs);
    view_add_time_per(table, "ns_per_instruction", time.cpu_ns, instructions);
}

static void add_block_extras(const struct view *view, struct table *table, const uint32_t *shape_of)
{
    if (!view->extra_count) {
        add_shape_estimates(view, table, shape_of, SHAPE_ESTIMATE);
        return;
    }
    view_add_extras(view, table, EXTRA_BLOCKS);
    table_add_estimate(table, NULL, table->row_count);
    for (uint32_t i = 0; i < table->row_count; i++) {
        table_mark_estimate(table, i, view_shape_is_estimate(view, shape_of[i], SHAPE_ESTIMATE));
        for (uint32_t extra = 0; extra < view->extra_count; extra++)
            table_mark_estimate(table, i, view->extras[extra].block_estimates[i]);
    }
}

/* Puts the rows, which are the blocks or edges, in their shapes' order. Returns each one's shape. */
static uint32_t *start_by_shape(const struct view *view, struct table *table, enum table_id kind)
{
    uint32_t rows = schema_rows(view->profile, kind)->count;
    uint32_t *shape_of = view_start(table, rows) ? table_allocate(table, rows, sizeof *shape_of) : NULL;

    table->order.count = 0;
    for (uint32_t i = 0; shape_of && i < view->profile->shapes.count; i++) {
        const struct profile_shape *shape = &view->profile->shapes.at[view->shapes[i]];

        span_each (row, *shape_rows(shape, kind)) {
            table->order.at[table->order.count++] = row;
            table->method_of[row] = shape->method;
            shape_of[row] = view->shapes[i];
        }
    }
    view_add_name(view, table, role_method.name, table->method_of);
    return shape_of;
}

static void view_each_block(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;

    uint32_t *shape_of = start_by_shape(view, table, TABLE_BLOCKS);
    struct column *number =
        column_enclose(table_add_column(table, "block", COLUMN_NUMBER, COLUMN_KEY), " #", NULL);
    struct column *runs = table_add_column(table, "runs", COLUMN_COUNT, 0);
    struct column *instructions = table_add_column(table, "instructions", COLUMN_COUNT, 0);
    struct column *size = table_add_column(table, "size", COLUMN_NUMBER, 0);

    if (table->out_of_memory)
        return;
    for (uint32_t i = 0; i < profile->blocks.count; i++) {
        const struct profile_block *block = &profile->blocks.at[i];

        number->cells[i].magnitude = i - profile->shapes.at[block->shape].blocks.first;
        runs->cells[i].magnitude = block->runs;
        instructions->cells[i].magnitude = view->totals.block_instructions[i];
        size->cells[i].magnitude = block->instructions;
    }
    runs->total = view->totals.all.block_runs;
    instructions->total = view->totals.all.instructions;

    bool has_offsets = array_any(block, &profile->blocks, block->offset != NONE);
    struct column *offset = has_offsets ? add_offsets(profile, table) : NULL;

    view_add_shapes(view, table, shape_of, COLUMN_KEY);
    if (offset && view->fragments && !table->out_of_memory)
        label_by_offset(table, offset);
    add_block_time(view, table, runs, instructions);
    add_block_extras(view, table, shape_of);
    if (profile_has_lines(profile))
        add_lines(profile, table);
    table_sort(table,
               instructions->total || !runs->total ? instructions : runs); /* A VM may give no sizes. */
}

/* ---- Edges ---- */

void view_edges(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;
    uint32_t *shape_of = start_by_shape(view, table, TABLE_EDGES);
    struct column *from =
        column_enclose(table_add_column(table, "from", COLUMN_NUMBER, COLUMN_KEY), " #", NULL);
    struct column *to =
        column_enclose(table_add_column(table, "to", COLUMN_NUMBER, COLUMN_KEY), " -> #", NULL);
    struct column *taken = table_add_column(table, "taken", COLUMN_COUNT, 0);
    struct column *runs = table_add_column(table, "from_runs", COLUMN_NUMBER, 0);
    struct column *bias = table_add_column(table, "bias_percent", COLUMN_HUNDREDTHS, COLUMN_WANTED);

    if (table->out_of_memory)
        return;
    for (uint32_t i = 0; i < profile->edges.count; i++) {
        const struct profile_edge *edge = &profile->edges.at[i];
        uint32_t entry = profile->shapes.at[shape_of[i]].blocks.first;

        column_add(from, i, edge->from - entry);
        column_add(to, i, edge->to - entry);
        column_add(taken, i, edge->taken);
        column_add(runs, i, profile->blocks.at[edge->from].runs);
        column_set_ratio(bias, i, 100 * (cost)edge->taken, profile->blocks.at[edge->from].runs);
    }
    view_add_shapes(view, table, shape_of, COLUMN_KEY);
    add_shape_estimates(view, table, shape_of, SHAPE_ESTIMATE | SHAPE_EDGES_ESTIMATE);
    table_sort(table, taken);
}

/* ---- Positions ---- */

static int compare_places(const void *left, const void *right, void *context)
{
    const struct view *view = context;
    const struct profile *profile = view->profile;
    const struct profile_position *a = &profile->positions.at[*(const uint32_t *)left];
    const struct profile_position *b = &profile->positions.at[*(const uint32_t *)right];

    if (a->method != b->method)
        return COMPARE(view->method_rank[a->method], view->method_rank[b->method]);
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    if (a->source != b->source)
        return strcmp(profile_text(profile, a->source), profile_text(profile, b->source));
    return COMPARE(a->line, b->line);
}

/*
 * Several threads can have a position at the same place. The first one's row holds their sum, and the others'
 * rows are hidden.
 */
static void view_positions(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;

    view_start(table, profile->positions.count);
    view_add_name(view, table, role_method.name, table->method_of);

    struct column *source = table_add_column(table, "source", COLUMN_TEXT, COLUMN_KEY | COLUMN_PATH);
    struct column *line =
        column_enclose(table_add_column(table, "line", COLUMN_NUMBER, COLUMN_KEY), ":", NULL);
    struct column *address = table_add_column(table, "address", COLUMN_ADDRESS, COLUMN_KEY);
    uint32_t *order = table->order.at, kept = 0;

    view_add_qualifiers(view, table, &role_method, table->method_of);

    struct column *method_source = table_column(table, role_method.qualifiers[QUALIFIER_SOURCE]);
    uint32_t *row_of = table_allocate(table, table->row_count, sizeof *row_of);

    if (method_source)
        method_source->flags |= COLUMN_DETAIL; /* A label has the position's own. */
    if (table->out_of_memory)
        return;
    if (order)
        qsort_r(order, table->order.count, sizeof *order, compare_places, (void *)view);
    for (uint32_t *row = order; order && row < order + table->order.count; row++) {
        const struct profile_position *position = &profile->positions.at[*row];

        if (!kept || compare_places(&order[kept - 1], row, (void *)view)) {
            order[kept++] = *row;
            table->method_of[*row] = position->method;
            column_set_text(source, *row, profile_text(profile, position->source));
            column_set_line(line, *row, position->line);
            column_add(address, *row, position->address);
            column_set_mark(address, *row, position->address ? MARK_NONE : MARK_BLANK);
        }
        row_of[*row] = order[kept - 1];
    }
    table->order.count = kept;
    view_add_stored(view, table, NULL, row_of);
}

void view_blocks(const struct view *view, struct table *table)
{
    (profile_has_blocks(view->profile) ? view_each_block : view_positions)(view, table);
}
