/*
 * Pairs the rows of two tables by hashing each row's key columns and sorting the hashes. Rows that stay
 * unpaired ("lone") are tried again with only the file names of their paths, and then with no paths.
 */
#include "export/command/compare/join.h"

#include "export/base/sort.h"
#include "export/output/tables/label.h"

enum {
    AHEAD = 16 /* How many keys to fetch early. */
};

enum strictness {
    WHOLE_PATHS,
    FILE_NAMES,
    NO_PATHS,
    STRICTNESSES
};

/* An index here is an old row, or the number of old rows plus a new row. */
struct table_join {
    const struct table *const *tables;
    uint32_t *const *partners;
    enum strictness strictness;
    struct digest *keys; /* By index. 128 bits, so equal digests stand for equal keys. */
    uint32_t *lone, lone_counts[SIDES];
};

static uint32_t first_index(const struct table_join *join, enum side side)
{
    return side == SIDE_NEW ? join->tables[SIDE_OLD]->row_count : 0;
}

static struct digest digest_text(const struct table_join *join, const struct column *column, const char *text)
{
    if (!text)
        text = "";
    if (join->strictness != WHOLE_PATHS && column_holds_path(column, text))
        text = join->strictness == NO_PATHS && column->flags & COLUMN_QUALIFIER
                   ? "/"
                   : column_short_text(column, text);
    return hash_digest(text, strlen(text));
}

/* Hashes one key column into the digest of each of a side's lone rows, in memory order for speed. */
static bool add_key(struct table_join *join, enum side side, const struct column *column)
{
    struct digest *keys = join->keys + first_index(join, side);
    struct digest *texts = column->type == COLUMN_TEXT ? calloc(column->count + 1UL, sizeof *texts) : NULL;

    if (column->type == COLUMN_TEXT && !texts)
        return false;
    for (uint32_t row = 0; row < join->tables[side]->row_count; row++) {
        if (join->partners[side][row] != NONE)
            continue;

        uint32_t cell = column_cell(column, row);

        if (texts && !texts[cell].low)
            texts[cell] = digest_text(join, column, column->cells[cell].text);

        struct digest both[] = {keys[row],
                                texts ? texts[cell] : (struct digest){column->cells[cell].magnitude, 0}};

        keys[row] = hash_digest(both, sizeof both);
    }
    free(texts);
    return true;
}

static const struct column *twin_key(const struct table_join *join, const struct column *column)
{
    const struct column *twin = table_column(join->tables[SIDE_OLD], column->name);

    if (!twin || !(column->flags & twin->flags & COLUMN_KEY))
        return NULL;
    return column_is_untouched(column) && column_is_untouched(twin) ? NULL : twin;
}

static bool digest_keys(struct table_join *join)
{
    array_each (column, &join->tables[SIDE_NEW]->columns) {
        const struct column *twin = twin_key(join, *column);

        if (twin && !(add_key(join, SIDE_OLD, twin) && add_key(join, SIDE_NEW, *column)))
            return false;
    }
    return true;
}

/*
 * Lists the unpaired rows: the old side's first, and each side's hottest first. Rows with equal keys are
 * later paired in that order.
 */
static uint32_t list_lone_rows(struct table_join *join)
{
    uint32_t count = 0;

    for (enum side side = SIDE_OLD; side < SIDES; side++) {
        uint32_t first = count;

        array_each (row, &join->tables[side]->order)
            if (join->partners[side][*row] == NONE)
                join->lone[count++] = first_index(join, side) + *row;
        join->lone_counts[side] = count - first;
    }
    return count;
}

/* The sort key: 32 bits of the digest, which brings equal keys together with few others among them. */
static uint64_t short_key(uint32_t index, const void *keys)
{
    return (uint32_t)((const struct digest *)keys)[index].low;
}

/* Gives an old row the first of the candidates, which are new rows, that is free and has its key. */
static void find_partner(struct table_join *join, uint32_t old, const uint32_t *candidates,
                         const uint32_t *end)
{
    for (; candidates < end; candidates++) {
        uint32_t new = *candidates - first_index(join, SIDE_NEW);

        if (join->partners[SIDE_NEW][new] == NONE &&
            memcmp(&join->keys[old], &join->keys[*candidates], sizeof *join->keys) == 0) {
            join->partners[SIDE_OLD][old] = new;
            join->partners[SIDE_NEW][new] = old;
            return;
        }
    }
}

static void pair_equal_keys(struct table_join *join, uint32_t count)
{
    const uint32_t first_new = first_index(join, SIDE_NEW), *last = join->lone + count;

    for (const uint32_t *old = join->lone, *end = old; old < last; old = end) {
        const uint32_t *new = old;

        for (; end < last && short_key(*end, join->keys) == short_key(*old, join->keys); end++) {
            __builtin_prefetch(&join->keys[last - end > AHEAD ? end[AHEAD] : 0]);
            new += *end < first_new;
        }
        for (; new < end && *old < first_new; old++) {
            find_partner(join, *old, new, end);
            while (new < end && join->partners[SIDE_NEW][*new - first_new] != NONE)
                new ++;
        }
    }
}

bool join_tables(const struct table *const tables[SIDES], uint32_t *const partners[SIDES])
{
    size_t indexes = (size_t)tables[SIDE_OLD]->row_count + tables[SIDE_NEW]->row_count;
    struct table_join join = {tables, partners, .keys = calloc(indexes + 1, sizeof *join.keys),
                              .lone = calloc(indexes + 1, sizeof *join.lone)};
    bool has_paths = array_any(column, &tables[SIDE_NEW]->columns,
                               (*column)->flags & COLUMN_KEY && (*column)->flags & COLUMN_PATH &&
                                   !column_is_untouched(*column));
    enum strictness end = has_paths ? STRICTNESSES : WHOLE_PATHS + 1;
    bool sound = join.keys && join.lone && indexes < NONE;

    for (enum side side = SIDE_OLD; side < SIDES; side++)
        memset(partners[side], 0xff, tables[side]->row_count * sizeof *partners[side]);
    for (; sound && join.strictness < end; join.strictness++) {
        uint32_t count = list_lone_rows(&join);

        if (!join.lone_counts[SIDE_OLD] || !join.lone_counts[SIDE_NEW])
            break;
        memset(join.keys, 0, indexes * sizeof *join.keys);
        sound = digest_keys(&join) && sort_indexes(join.lone, count, short_key, join.keys);
        if (sound)
            pair_equal_keys(&join, count);
    }
    free(join.keys);
    free(join.lone);
    return sound;
}
