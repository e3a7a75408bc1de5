#include "export/analysis/diff.h"

#include "export/base/lookup.h"
#include "export/tables/label.h"

enum side {
    OLD,
    NEW,
    SIDES
};

/* Two builds seldom share their folders, so rows that find no partner try again with less of each path. */
enum strictness {
    WHOLE_PATHS,
    FILE_NAMES,
    NO_PATHS,
    STRICTNESSES
};

/* A row, or a column, on each side. */
struct match {
    uint32_t rows[SIDES]; /* NONE where it is missing. */
};

struct twins {
    const struct column *columns[SIDES];
};

struct join {
    const struct table *tables[SIDES];
    ARRAY(struct twins) keys;
    enum strictness strictness;
    ARRAY(struct match) matches;
    bool out_of_memory;
};

/* ---- Joining ---- */

static const char *key_text(const struct join *join, const struct column *column, uint32_t row)
{
    const char *text = column_text(column, row);

    if (join->strictness == WHOLE_PATHS || !column_holds_path(column, text))
        return text;
    return join->strictness == FILE_NAMES || !(column->flags & COLUMN_QUALIFIER)
               ? column_short_text(column, text)
               : "/";
}

/* 128 bits, so equal digests stand for equal keys. */
static struct digest digest_of(const struct join *join, enum side side, uint32_t row, struct sink *scratch)
{
    scratch->size = 0;
    array_each (key, &join->keys) {
        const struct column *column = key->columns[side];

        if (column->type == COLUMN_TEXT) {
            const char *text = key_text(join, column, row);

            sink_bytes(scratch, text, strlen(text) + 1);
        } else {
            sink_bytes(scratch, &column->cells[column_cell(column, row)], sizeof(union cell));
        }
    }
    return hash_digest(scratch->bytes, scratch->size);
}

struct keyed {
    uint64_t check;
    uint32_t match, next; /* The next old row with the same key, or NONE. */
};

/* Gives the entry that heads the list of rows with this key; or NONE, with *hash ready for lookup_add(). */
static uint32_t find_key(const struct lookup *lookup, const struct keyed *entries, struct digest digest,
                         uint64_t *hash)
{
    uint32_t index;

    *hash = digest.low;
    while ((index = lookup_next(lookup, hash)) != NONE && entries[index].check != digest.high)
        continue;
    return index;
}

static void pair_lone_rows(struct join *join, struct keyed *entries)
{
    struct sink scratch = SINK_IN_MEMORY;
    struct lookup lookup = {0};
    struct match *matches = join->matches.at;
    uint64_t hash;

    for (uint32_t i = join->matches.count; i-- > 0;) {
        if (matches[i].rows[NEW] != NONE || matches[i].rows[OLD] == NONE)
            continue;

        struct digest digest = digest_of(join, OLD, matches[i].rows[OLD], &scratch);
        uint32_t head = find_key(&lookup, entries, digest, &hash);

        entries[i] = (struct keyed){digest.high, i, head == NONE ? NONE : entries[head].match};
        if (head == NONE)
            join->out_of_memory |= !lookup_add(&lookup, hash, i);
        else
            entries[head].match = i;
    }
    for (uint32_t i = 0; i < join->matches.count; i++) {
        if (matches[i].rows[OLD] != NONE || matches[i].rows[NEW] == NONE)
            continue;

        uint32_t head =
            find_key(&lookup, entries, digest_of(join, NEW, matches[i].rows[NEW], &scratch), &hash);
        uint32_t partner = head == NONE ? NONE : entries[head].match;

        if (partner != NONE) {
            entries[head].match = entries[partner].next;
            matches[i].rows[OLD] = matches[partner].rows[OLD];
            matches[partner].rows[OLD] = NONE;
        }
    }
    join->out_of_memory |= sink_finish(&scratch) != 0;
    lookup_free(&lookup);
}

static void drop_emptied(struct join *join)
{
    uint32_t left = 0;

    array_each (match, &join->matches)
        if (match->rows[OLD] != NONE || match->rows[NEW] != NONE)
            join->matches.at[left++] = *match;
    join->matches.count = left;
}

static void join_rows(struct join *join)
{
    array_each (column, &join->tables[NEW]->columns) {
        const struct column *twin = table_column(join->tables[OLD], (*column)->name);

        if ((*column)->flags & COLUMN_KEY && twin && twin->flags & COLUMN_KEY)
            join->out_of_memory |= !array_push(&join->keys, (struct twins){{twin, *column}});
    }
    array_each (row, &join->tables[NEW]->order)
        join->out_of_memory |= !array_push(&join->matches, (struct match){{NONE, *row}});
    array_each (row, &join->tables[OLD]->order)
        join->out_of_memory |= !array_push(&join->matches, (struct match){{*row, NONE}});

    struct keyed *entries = calloc(join->matches.count + 1UL, sizeof *entries);

    join->out_of_memory |= !entries;
    for (; entries && join->strictness < STRICTNESSES; join->strictness++) {
        pair_lone_rows(join, entries);
        drop_emptied(join);
    }
    free(entries);
}

/* ---- Columns ---- */

static void copy_identity(struct table *diff, const struct join *join, const struct column *model)
{
    const struct column *sides[SIDES] = {table_column(join->tables[OLD], model->name), model};
    struct column *copy = table_add_column(diff, model->name, model->type, model->flags);

    column_enclose(copy, model->before, model->after);
    for (uint32_t i = 0; copy && i < join->matches.count; i++) {
        enum side side = join->matches.at[i].rows[NEW] == NONE ? OLD : NEW;
        uint32_t row = join->matches.at[i].rows[side];

        if (sides[side])
            copy->cells[i] = sides[side]->cells[column_cell(sides[side], row)];
        if (column_mark(sides[side], row))
            column_set_mark(copy, i, column_mark(sides[side], row));
    }
}

static cost value_of(const struct column *column, uint32_t row)
{
    return row == NONE ? 0 : column_number(column, row);
}

struct change {
    struct column *sides[SIDES], *delta;
};

static struct change add_change(struct table *diff, const struct join *join, struct twins twins, bool main)
{
    const char *name = twins.columns[NEW]->name;
    unsigned flags =
        (twins.columns[OLD]->flags | twins.columns[NEW]->flags) & ~(unsigned)(COLUMN_WANTED | COLUMN_DETAIL);
    unsigned side_flags = flags | (main ? COLUMN_WANTED : 0);
    struct change change;

    change.sides[OLD] =
        table_add_column(diff, main ? "old" : table_keep(diff, "%s_old", name), COLUMN_COUNT, side_flags);
    change.sides[NEW] =
        table_add_column(diff, main ? "new" : table_keep(diff, "%s_new", name), COLUMN_COUNT, side_flags);
    change.delta = table_add_column(diff, main ? "delta" : table_keep(diff, "%s_delta", name), COLUMN_COUNT,
                                    flags | COLUMN_CHANGE | COLUMN_WANTED);
    for (uint32_t i = 0; i < join->matches.count; i++) {
        cost old = value_of(twins.columns[OLD], join->matches.at[i].rows[OLD]);
        cost new = value_of(twins.columns[NEW], join->matches.at[i].rows[NEW]);

        column_add(change.sides[OLD], i, old);
        column_add(change.sides[NEW], i, new);
        column_add(change.delta, i, new - old);
    }
    for (int side = OLD; side < SIDES && !diff->out_of_memory; side++)
        change.sides[side]->total = twins.columns[side]->total;
    return change;
}

/* OProfile's "diff %": how much the row's share of the total changed, as a percentage of its old share. */
static void add_share_changes(struct table *diff, const struct change *change)
{
    struct column *percent =
        table_add_column(diff, "diff_percent", COLUMN_HUNDREDTHS, COLUMN_CHANGE | COLUMN_WANTED);

    for (uint32_t i = 0; !diff->out_of_memory && i < diff->row_count; i++) {
        const struct column *before = change->sides[OLD], *after = change->sides[NEW];
        long double old = (long double)column_number(before, i), new = (long double)column_number(after, i);

        if (!old || !new) {
            column_set_mark(percent, i, new ? MARK_NEW : old ? MARK_GONE : MARK_NONE);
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

static void add_wanted_changes(struct table *diff, const struct join *join)
{
    array_each (column, &join->tables[NEW]->columns) {
        const struct column *twin = table_column(join->tables[OLD], (*column)->name);

        if ((*column)->type == COLUMN_COUNT && (*column)->flags & COLUMN_WANTED && twin &&
            *column != join->tables[NEW]->main)
            add_change(diff, join, (struct twins){{twin, *column}}, false);
    }
}

static void add_estimates(struct table *diff, const struct join *join)
{
    if (!join->tables[NEW]->estimate)
        return;
    table_add_estimate(diff, NULL, diff->row_count);
    for (uint32_t i = 0; i < join->matches.count; i++)
        for (int side = OLD; side < SIDES; side++)
            table_mark_estimate(diff, i,
                                value_of(join->tables[side]->estimate, join->matches.at[i].rows[side]));
}

void diff_tables(struct table *diff, const struct table *old, const struct table *new)
{
    struct join join = {.tables = {old, new}};

    join_rows(&join);
    table_init(diff, join.matches.count);
    diff->out_of_memory |= join.out_of_memory;
    array_each (column, &new->columns)
        if ((*column)->flags & (COLUMN_KEY | COLUMN_QUALIFIER) && !((*column)->flags & COLUMN_HIDDEN))
            copy_identity(diff, &join, *column);

    struct change change = add_change(diff, &join, (struct twins){{old->main, new->main}}, true);

    add_share_changes(diff, &change);
    add_wanted_changes(diff, &join);
    add_estimates(diff, &join);
    table_sort_by_size(diff, change.delta);
    array_free(&join.keys);
    array_free(&join.matches);
}
