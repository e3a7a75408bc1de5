/* Builds the table of differences from the rows that join.c has paired. */
#include "export/command/compare/diff.h"

#include "export/output/tables/label.h"
#include "export/output/tables/numbers.h"

struct match {
    uint32_t rows[SIDES]; /* NONE where it is missing. */
};

struct twins {
    const struct column *columns[SIDES];
};

/* The diff's rows are the new table's, hidden ones too, and then the old rows that have no partner. */
struct joined_rows {
    const struct table *tables[SIDES];
    struct launches launches;
    struct match *matches;
};

/* ---- Rows ---- */

static void add_matches(struct table *diff, struct joined_rows *join, uint32_t *const partners[SIDES])
{
    const struct table *old = join->tables[SIDE_OLD], *new = join->tables[SIDE_NEW];
    uint32_t rows = new->row_count;

    array_each (row, &old->order)
        rows += partners[SIDE_OLD][*row] == NONE;
    table_init(diff, rows);
    if (!(join->matches = table_allocate(diff, rows, sizeof *join->matches)))
        return;
    for (uint32_t row = 0; row < new->row_count; row++)
        join->matches[row] = (struct match){{partners[SIDE_NEW][row], row}};
    diff->order.count = 0;
    array_each (row, &new->order)
        diff->order.at[diff->order.count++] = *row;
    rows = new->row_count;
    array_each (row, &old->order) {
        if (partners[SIDE_OLD][*row] == NONE) {
            join->matches[rows] = (struct match){{*row, NONE}};
            diff->order.at[diff->order.count++] = rows++;
        }
    }
}

static void add_rows(struct table *diff, struct joined_rows *join)
{
    struct table scratch = {0};
    uint32_t *const partners[SIDES] = {
        table_allocate(&scratch, join->tables[SIDE_OLD]->row_count, sizeof(uint32_t)),
        table_allocate(&scratch, join->tables[SIDE_NEW]->row_count, sizeof(uint32_t))};

    *diff = (struct table){.out_of_memory = true};
    if (!scratch.out_of_memory && join_tables(join->tables, partners))
        add_matches(diff, join, partners);
    table_free(&scratch);
}

/* ---- Columns ---- */

static void copy_cells(struct column *to, uint32_t first, const struct column *from)
{
    if (from && !column_is_untouched(from)) {
        memcpy(to->cells + first, from->cells, from->count * sizeof *from->cells);
        memcpy(to->marks + first, from->marks, from->count);
    }
}

/* The copy has the new side's cells, one empty cell, and the old side's, and each row points at one. */
static void copy_identity(struct table *diff, const struct joined_rows *join, const struct column *new)
{
    const struct column *old = table_column(join->tables[SIDE_OLD], new->name);
    uint32_t *cell_of = table_allocate(diff, diff->row_count, sizeof *cell_of), first_old = new->count + 1;
    struct column *copy = table_add_grouped(diff, new->name, new->type, new->flags, cell_of,
                                            first_old + (old ? old->count : 0));

    if (!column_enclose(copy, new->before, new->after))
        return;
    copy_cells(copy, 0, new);
    copy_cells(copy, first_old, old);
    for (uint32_t i = 0; i < diff->row_count; i++) {
        const uint32_t *rows = join->matches[i].rows;

        if (rows[SIDE_NEW] != NONE)
            cell_of[i] = column_cell(new, rows[SIDE_NEW]);
        else
            cell_of[i] = old ? first_old + column_cell(old, rows[SIDE_OLD]) : new->count;
    }
}

static cost value_of(const struct column *column, uint32_t row)
{
    return row == NONE ? 0 : column_number(column, row);
}

static cost per_launch(const struct joined_rows *join, enum side side, cost count)
{
    return join->launches.count[side] == 1 ? count : number_divide(count, join->launches.count[side]);
}

static cost side_value(const struct joined_rows *join, enum side side, const struct column *column,
                       uint32_t row)
{
    return per_launch(join, side, value_of(column, join->matches[row].rows[side]));
}

struct change {
    struct column *sides[SIDES], *delta;
};

/* Inclusive costs have bounds. The change is not known if either is a range, or if their bounds overlap. */
static void mark_unknown(const struct joined_rows *join, struct twins twins, const struct change *change,
                         uint32_t row)
{
    cost low[SIDES], high[SIDES];
    bool has_range = false;

    for (enum side side = SIDE_OLD; side < SIDES; side++) {
        uint32_t own = join->matches[row].rows[side];

        low[side] = side_value(join, side, twins.columns[side]->low, row);
        high[side] = side_value(join, side, twins.columns[side]->high, row);
        if (own != NONE && column_mark(twins.columns[side], own) == MARK_RANGE) {
            column_set_mark(change->sides[side], row, MARK_RANGE);
            has_range = true;
        }
    }

    bool overlap = low[SIDE_OLD] <= high[SIDE_NEW] && low[SIDE_NEW] <= high[SIDE_OLD];

    if (has_range || (overlap && column_number(change->delta, row))) {
        column_add(change->delta, row, -column_number(change->delta, row));
        column_set_mark(change->delta, row, MARK_BLANK);
    }
}

static struct column *add_bound(struct table *diff, const struct joined_rows *join, enum side side,
                                const struct column *from, const char *name)
{
    struct column *bound = table_add_column(diff, name, COLUMN_COUNT, COLUMN_DETAIL);

    for (uint32_t i = 0; i < diff->row_count; i++)
        column_add(bound, i, side_value(join, side, from, i));
    return bound;
}

static void add_bounds(struct table *diff, const struct joined_rows *join, struct twins twins,
                       struct change change)
{
    for (enum side side = SIDE_OLD; side < SIDES && twins.columns[side]->high && !diff->out_of_memory;
         side++) {
        struct column *column = change.sides[side];

        column->low =
            add_bound(diff, join, side, twins.columns[side]->low, table_keep(diff, "%s_low", column->name));
        column->high =
            add_bound(diff, join, side, twins.columns[side]->high, table_keep(diff, "%s_high", column->name));
    }
}

static struct change add_change(struct table *diff, const struct joined_rows *join, struct twins twins,
                                bool main)
{
    const char *name = twins.columns[SIDE_NEW]->name;
    unsigned flags = (twins.columns[SIDE_OLD]->flags | twins.columns[SIDE_NEW]->flags) &
                     ~(unsigned)(COLUMN_WANTED | COLUMN_DETAIL);
    unsigned side_flags = flags | (main ? COLUMN_WANTED : 0);
    struct change change;

    change.sides[SIDE_OLD] =
        table_add_column(diff, main ? "old" : table_keep(diff, "%s_old", name), COLUMN_COUNT, side_flags);
    change.sides[SIDE_NEW] =
        table_add_column(diff, main ? "new" : table_keep(diff, "%s_new", name), COLUMN_COUNT, side_flags);
    change.delta = table_add_column(diff, main ? "delta" : table_keep(diff, "%s_delta", name), COLUMN_COUNT,
                                    flags | COLUMN_CHANGE | COLUMN_WANTED);
    for (uint32_t i = 0; i < diff->row_count; i++) {
        cost old = side_value(join, SIDE_OLD, twins.columns[SIDE_OLD], i);
        cost new = side_value(join, SIDE_NEW, twins.columns[SIDE_NEW], i);

        column_add(change.sides[SIDE_OLD], i, old);
        column_add(change.sides[SIDE_NEW], i, new);
        column_add(change.delta, i, new - old);
        if (twins.columns[SIDE_NEW]->high)
            mark_unknown(join, twins, &change, i);
    }
    for (enum side side = SIDE_OLD; side < SIDES && !diff->out_of_memory; side++)
        change.sides[side]->total = per_launch(join, side, twins.columns[side]->total);
    return change;
}

/* The change in a row's count or, `of_share`, in its share of the total, which is OProfile's "diff %". */
static void add_percentages(struct table *diff, const struct change *change, bool of_share)
{
    struct column *percent =
        table_add_column(diff, of_share ? "diff_percent" : "change_percent", COLUMN_HUNDREDTHS,
                         COLUMN_CHANGE | (of_share ? 0 : COLUMN_WANTED));

    if (diff->out_of_memory)
        return;

    const struct column *before = change->sides[SIDE_OLD], *after = change->sides[SIDE_NEW];
    long double old_total = of_share ? (long double)before->total : 1,
                new_total = of_share ? (long double)after->total : 1;

    percent->heading = of_share ? "share_change%" : "change%";
    for (uint32_t i = 0; i < diff->row_count; i++) {
        long double old = (long double)column_number(before, i), new = (long double)column_number(after, i);
        bool is_known = column_mark(change->delta, i) != MARK_BLANK;

        if (is_known && (old == 0 || new == 0)) {
            column_set_mark(percent, i, new != 0 ? MARK_NEW : old != 0 ? MARK_GONE : MARK_NONE);
        } else if (!is_known || old_total == 0 || new_total == 0) {
            column_set_mark(percent, i, MARK_BLANK);
        } else {
            long double base = old * new_total, hundredths = 10000 * (old_total * new - base) / base;

            hundredths = hundredths > 1e19L ? 1e19L : hundredths < -1e19L ? -1e19L : hundredths;
            column_add(percent, i, (cost)(hundredths + (hundredths < 0 ? -0.5L : 0.5L)));
        }
    }
}

static void add_wanted_changes(struct table *diff, const struct joined_rows *join)
{
    array_each (column, &join->tables[SIDE_NEW]->columns) {
        const struct column *twin = table_column(join->tables[SIDE_OLD], (*column)->name);
        struct twins twins = {{twin, *column}};

        if ((*column)->type == COLUMN_COUNT && (*column)->flags & COLUMN_WANTED && twin &&
            *column != join->tables[SIDE_NEW]->main)
            add_bounds(diff, join, twins, add_change(diff, join, twins, false));
    }
}

static void add_estimates(struct table *diff, const struct joined_rows *join)
{
    if (!join->tables[SIDE_NEW]->estimate)
        return;
    table_add_estimate(diff, NULL, diff->row_count);
    for (uint32_t i = 0; i < diff->row_count; i++)
        for (int side = SIDE_OLD; side < SIDES; side++)
            table_mark_estimate(diff, i, value_of(join->tables[side]->estimate, join->matches[i].rows[side]));
}

void diff_tables(struct table *diff, const struct table *old, const struct table *new,
                 struct launches launches)
{
    struct joined_rows join = {.tables = {old, new}, .launches = launches};

    add_rows(diff, &join);
    if (!join.matches)
        return;
    array_each (column, &new->columns)
        if ((*column)->flags & (COLUMN_KEY | COLUMN_QUALIFIER) && !((*column)->flags & COLUMN_HIDDEN))
            copy_identity(diff, &join, *column);

    struct twins mains = {{old->main, new->main}};
    struct change change = add_change(diff, &join, mains, true);

    add_percentages(diff, &change, true);
    add_percentages(diff, &change, false);
    add_bounds(diff, &join, mains, change);
    add_wanted_changes(diff, &join);
    add_estimates(diff, &join);
    table_sort_by_size(diff, change.delta);
}

static bool bounds_differ(const struct table *diff, uint32_t row)
{
    const struct column *old = table_column(diff, "old"), *new = table_column(diff, "new");

    return column_number(old->low, row) != column_number(new->low, row) ||
           column_number(old->high, row) != column_number(new->high, row);
}

static bool has_changed(const struct table *diff, uint32_t row)
{
    if (column_mark(diff->main, row) == MARK_BLANK && bounds_differ(diff, row))
        return true;
    return array_any(column, &diff->columns,
                     (*column)->flags & COLUMN_CHANGE && (*column)->type == COLUMN_COUNT &&
                         column_number(*column, row));
}

void diff_for_people(struct table *changes, const struct table *diff)
{
    struct column *of_share = table_column(diff, "diff_percent"),
                  *plain = table_column(diff, "change_percent");

    *changes = (struct table){diff->row_count, .main = diff->main, .estimate = diff->estimate,
                              .method_of = diff->method_of};
    array_each (column, &diff->columns)
        changes->out_of_memory |= !array_push(&changes->columns, *column == of_share ? plain
                                                                 : *column == plain  ? of_share
                                                                                     : *column);
    array_each (row, &diff->order)
        changes->out_of_memory |= has_changed(diff, *row) && !array_push(&changes->order, *row);
    changes->labelled_as = diff;
}
