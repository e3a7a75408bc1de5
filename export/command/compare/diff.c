/* Builds the table of differences from the rows that join.c has paired. */
#include "export/command/compare/diff.h"

#include "export/output/tables/label.h"

struct match {
    uint32_t rows[SIDES]; /* NONE where it is missing. */
};

struct twins {
    const struct column *columns[SIDES];
};

/* The diff's rows are the new table's, hidden ones too, and then the old rows that have no partner. */
struct joined_rows {
    const struct table *tables[SIDES];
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

struct change {
    struct column *sides[SIDES], *delta;
};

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
        cost old = value_of(twins.columns[SIDE_OLD], join->matches[i].rows[SIDE_OLD]);
        cost new = value_of(twins.columns[SIDE_NEW], join->matches[i].rows[SIDE_NEW]);

        column_add(change.sides[SIDE_OLD], i, old);
        column_add(change.sides[SIDE_NEW], i, new);
        column_add(change.delta, i, new - old);
    }
    for (int side = SIDE_OLD; side < SIDES && !diff->out_of_memory; side++)
        change.sides[side]->total = twins.columns[side]->total;
    return change;
}

/* OProfile's "diff %": how much the row's share of the total changed, as a percentage of its old share. */
static void add_share_changes(struct table *diff, const struct change *change)
{
    struct column *percent =
        table_add_column(diff, "diff_percent", COLUMN_HUNDREDTHS, COLUMN_CHANGE | COLUMN_WANTED);

    for (uint32_t i = 0; !diff->out_of_memory && i < diff->row_count; i++) {
        const struct column *before = change->sides[SIDE_OLD], *after = change->sides[SIDE_NEW];
        long double old = (long double)column_number(before, i), new = (long double)column_number(after, i);

        if (old == 0 || new == 0) {
            column_set_mark(percent, i, new != 0 ? MARK_NEW : old != 0 ? MARK_GONE : MARK_NONE);
        } else if (!before->total || !after->total) {
            column_set_mark(percent, i, MARK_BLANK);
        } else {
            long double base = old * (long double)after->total;
            long double hundredths = 10000 * (new *(long double)before->total - base) / base;

            hundredths = hundredths > 1e19L ? 1e19L : hundredths < -1e19L ? -1e19L : hundredths;
            column_add(percent, i, (cost)(hundredths + (hundredths < 0 ? -0.5L : 0.5L)));
        }
    }
}

static void add_wanted_changes(struct table *diff, const struct joined_rows *join)
{
    array_each (column, &join->tables[SIDE_NEW]->columns) {
        const struct column *twin = table_column(join->tables[SIDE_OLD], (*column)->name);

        if ((*column)->type == COLUMN_COUNT && (*column)->flags & COLUMN_WANTED && twin &&
            *column != join->tables[SIDE_NEW]->main)
            add_change(diff, join, (struct twins){{twin, *column}}, false);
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

void diff_tables(struct table *diff, const struct table *old, const struct table *new)
{
    struct joined_rows join = {.tables = {old, new}};

    add_rows(diff, &join);
    if (!join.matches)
        return;
    array_each (column, &new->columns)
        if ((*column)->flags & (COLUMN_KEY | COLUMN_QUALIFIER) && !((*column)->flags & COLUMN_HIDDEN))
            copy_identity(diff, &join, *column);

    struct change change = add_change(diff, &join, (struct twins){{old->main, new->main}}, true);

    add_share_changes(diff, &change);
    add_wanted_changes(diff, &join);
    add_estimates(diff, &join);
    table_sort_by_size(diff, change.delta);
}
