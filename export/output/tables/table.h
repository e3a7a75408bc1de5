/*
 * Named columns of equal length, and an order for their rows. TSV files, terminal output, diffs and charts
 * all start from one. export/output/tables/views.h makes them from a profile; to make another:
 *
 *     struct table table;
 *     table_init(&table, rows);
 *     struct column *name = table_add_column(&table, "class", COLUMN_TEXT, COLUMN_KEY);
 *     struct column *count = table_add_column(&table, "instructions", COLUMN_COUNT, 0);
 *     for (each row) {
 *         column_set_text(name, row, ...);
 *         column_add(count, row, ...);
 *     }
 *     table_sort_by_keys(&table);
 *     table_sort(&table, count);
 *     return table_check(&table, error);
 *
 * Failure is sticky: table_add_column() returns NULL, and every function here accepts a NULL column.
 * A table borrows its names and texts, unless they came from table_keep().
 */
#ifndef EXPORT_OUTPUT_TABLES_TABLE_H
#define EXPORT_OUTPUT_TABLES_TABLE_H

#include "export/profile/model/profile.h"

enum column_type {
    COLUMN_TEXT,
    COLUMN_COUNT,      /* Adds up, so it has a total and shares. */
    COLUMN_NUMBER,     /* An integer that does not add up, such as a line. */
    COLUMN_ADDRESS,    /* Written as 0x... */
    COLUMN_HUNDREDTHS, /* 1234 is written as 12.34. */
};

enum column_flag {
    COLUMN_KEY = 1,         /* Part of a row's identity, which diffs join on, and of its label. */
    COLUMN_QUALIFIER = 2,   /* Tells like rows apart: last in a TSV, and in a label only if rows differ. */
    COLUMN_SYMBOL = 4,      /* A function's name, demangled for people. */
    COLUMN_PATH = 8,        /* May be a path, of which people see only the last part. */
    COLUMN_DETAIL = 16,     /* Left out of labels, and on a terminal. */
    COLUMN_HIDDEN = 32,     /* Left out everywhere. */
    COLUMN_WANTED = 64,     /* The user asked for it, so a narrow terminal keeps it. */
    COLUMN_SAMPLED = 128,   /* From time samples. */
    COLUMN_ESTIMATED = 256, /* Every cell is an estimate. */
    COLUMN_DURATION = 512,  /* Nanoseconds. */
    COLUMN_CHANGE = 1024,   /* A difference, shown with its sign. */
    COLUMN_OFFSET = 2048,   /* Hexadecimal in a label. */
    COLUMN_OVERLAPS = 4096, /* Rows share some of their counts, so their sum means nothing. */
    COLUMN_MINOR = 8192,    /* A narrow terminal drops it first. */
};

enum mark {
    MARK_NONE,
    MARK_NEGATIVE,
    MARK_BLANK,
    MARK_NEW,   /* +++ */
    MARK_GONE,  /* --- */
    MARK_RANGE, /* Only bounds are known. The cell holds the lower, by which it sorts. */
};

extern const char *const mark_texts[];

union cell {
    uint64_t magnitude;
    const char *text; /* NULL is "". */
};

struct column {
    const char *name;
    enum column_type type;
    unsigned flags;
    const char *heading;        /* A terminal's, if the name is too wide; else NULL. */
    const struct column *whole; /* If set, a terminal shows each cell as a share of the row's cell there. */
    const struct column *low, *high; /* The bounds of the cells that have MARK_RANGE. */
    const char *before, *after;      /* Around its cell in a label; NULL for a space and nothing. */
    uint32_t count;                  /* Of cells and marks. */
    union cell *cells;
    uint8_t *marks;
    const uint32_t *group_of; /* NULL: a cell for each row. Otherwise row r shows cell group_of[r]. */
    cost total;               /* The 100% that shares are of. Hiding rows does not change it. */
    bool overflow;
};

struct table {
    uint32_t row_count;
    ARRAY(struct column *) columns;
    ARRAY(uint32_t) order;   /* The rows to show, in order. */
    struct column *main;     /* The count that rows were last sorted by, which bars measure. */
    struct column *estimate; /* 1 in each row whose counts are estimates; or NULL. */
    uint32_t *method_of;     /* Each row's method (for none, the number of methods); or NULL. */
    const struct table
        *labelled_as; /* A table with more of the same rows, which labels must tell apart; or NULL. */
    ARRAY(void *) owned;
    bool out_of_memory;
};

/* Every row starts out shown, in its own order. */
void table_init(struct table *table, uint32_t rows);
void table_free(struct table *table);

/* False if memory ran out, or if a cell is saturated and there is no `estimate` column to say so. */
bool table_check(const struct table *table, struct error *error);

/* Zeroed memory, and a formatted string, that last as long as the table. NULL if memory ran out. */
void *table_allocate(struct table *table, size_t count, size_t size);
const char *table_keep(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Its cells start out as 0 or "". */
struct column *table_add_column(struct table *table, const char *name, enum column_type type, unsigned flags);

/* A column with one cell for each group of rows. Its setters take a group where they say `row`. */
struct column *table_add_grouped(struct table *table, const char *name, enum column_type type, unsigned flags,
                                 const uint32_t *group_of, uint32_t groups);

/* Adds the `estimate` column. `group_of` may be NULL. */
void table_add_estimate(struct table *table, const uint32_t *group_of, uint32_t groups);

/* Ignores letter case. NULL if there is none. */
struct column *table_column(const struct table *table, const char *name);

/* Stable: numbers largest first, with blanks last; texts in byte order. */
void table_sort(struct table *table, struct column *column);

/* The same for a count, but without regard to sign. */
void table_sort_by_size(struct table *table, struct column *column);

/* By each key column in turn, smallest first, so that a later table_sort() breaks ties the same way. */
void table_sort_by_keys(struct table *table);

/*
 * Sorts by keys, and adds the counts of rows with equal keys to the first of them, hiding the others. The
 * counts and `estimate` must have a cell for each row.
 */
void table_group(struct table *table);

/* Adds a column that has this text in every row. */
void table_add_constant(struct table *table, const char *name, unsigned flags, const char *text);

/* The sum over the rows that are shown. */
cost table_sum(const struct table *table, const struct column *column);

/* Hides each `row` for which `condition` is false, as in table_show_only(table, row, column_number(calls,
 * row)).
 */
// NOLINTBEGIN(bugprone-macro-parentheses): `row` is a name being declared.
#define table_show_only(table, row, condition)    \
    ({                                            \
        uint32_t kept_ = 0;                       \
        array_each (place_, &(table)->order) {    \
            uint32_t row = *place_;               \
            if (condition)                        \
                (table)->order.at[kept_++] = row; \
        }                                         \
        (table)->order.count = kept_;             \
    })
// NOLINTEND(bugprone-macro-parentheses)

/* Both read memory in order, so they are far quicker than a pass over sorted rows. */
bool column_has_marks(const struct column *column);
bool column_is_untouched(const struct column *column); /* Every cell is still 0 or "". */

static inline uint32_t column_cell(const struct column *column, uint32_t row)
{
    return column->group_of ? column->group_of[row] : row;
}

static inline enum mark column_mark(const struct column *column, uint32_t row)
{
    return column ? column->marks[column_cell(column, row)] : MARK_BLANK;
}

static inline cost column_number(const struct column *column, uint32_t row)
{
    cost magnitude = column ? column->cells[column_cell(column, row)].magnitude : 0;

    return column_mark(column, row) == MARK_NEGATIVE ? -magnitude : magnitude;
}

static inline const char *column_text(const struct column *column, uint32_t row)
{
    const char *text = column ? column->cells[column_cell(column, row)].text : NULL;

    return text ? text : "";
}

static inline void column_set_text(struct column *column, uint32_t row, const char *text)
{
    if (column)
        column->cells[row].text = text;
}

static inline void column_set_mark(struct column *column, uint32_t row, enum mark mark)
{
    if (column)
        column->marks[row] = (uint8_t)mark;
}

/* Marks a row, or a group, as an estimate if `estimate` is true. */
static inline void table_mark_estimate(struct table *table, uint32_t row, bool estimate)
{
    if (estimate && table->estimate)
        table->estimate->cells[row].magnitude = 1;
}

/* Adds to a cell, which saturates, and to the column's total. */
static inline void column_add(struct column *column, uint32_t row, cost amount)
{
    if (!column || !amount)
        return;

    bool was_negative = column->marks[row] == MARK_NEGATIVE;
    cost before = column->cells[row].magnitude, sum = (was_negative ? -before : before) + amount;
    cost magnitude = sum < 0 ? -sum : sum;

    column->overflow |= magnitude > UINT64_MAX;
    column->cells[row].magnitude = count_saturate(magnitude);
    if (was_negative != (sum < 0))
        column->marks[row] = sum < 0 ? MARK_NEGATIVE : MARK_NONE;
    column->total += amount;
}

/* Sets a new cell, or makes it blank for NONE. */
static inline void column_set_index(struct column *column, uint32_t row, uint32_t index)
{
    if (index == NONE)
        column_set_mark(column, row, MARK_BLANK);
    else
        column_add(column, row, index);
}

/* Sets a cell of a COLUMN_HUNDREDTHS, rounded; blank if the divisor is 0. */
void column_set_ratio(struct column *column, uint32_t row, cost dividend, cost divisor);

#endif
