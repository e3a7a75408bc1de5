/* The model's arrays, described column by column, so that finding, merging and storing are written once. */
#ifndef EXPORT_MODEL_TABLES_H
#define EXPORT_MODEL_TABLES_H

#include "export/model/profile.h"

/* A table's key refers only to earlier tables, and to its own earlier rows. */
enum table_id {
    TABLE_METHODS,
    TABLE_SHAPES,
    TABLE_BLOCKS,
    TABLE_EXITS,
    TABLE_SITES,
    TABLE_EDGES,
    TABLE_CODES,
    TABLE_THREADS,
    TABLE_CALLS,
    TABLE_TIMES,
    TABLE_FRAMES,
    TABLE_POSITIONS,
    TABLE_JUMPS,
    TABLE_TICKS,
    TABLE_COUNT,
    FIRST_SUMMED_TABLE = TABLE_CALLS, /* From here on, a row is a key followed by sums. */

    /* What else a column may hold. */
    HOLDS_TEXT = TABLE_COUNT,
    HOLDS_NUMBER,
    HOLDS_NUMBER_OR_NONE
};

enum {
    MOST_COLUMNS = 9
};

struct column {
    uint8_t offset, size;
    uint8_t holds; /* An enum table_id. */
    bool optional; /* The row that it refers to may be NONE. */
};

struct table {
    const char *name;
    size_t array_offset, row_size;
    uint8_t costs_offset; /* Of the row's `costs`, or 0 if it has none. */
    uint8_t key_count;    /* The key is the first columns. */
    struct column columns[MOST_COLUMNS + 1];
};

extern const struct table tables[TABLE_COUNT];

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name being declared.
#define columns_each(name, table) for (const struct column *name = (table)->columns; name->size; name++)
// NOLINTEND(bugprone-macro-parentheses)

/* Any table's array. */
struct __attribute__((may_alias)) rows {
    char *at;
    uint32_t count, room;
};

static inline struct rows *table_rows(const struct profile *profile, enum table_id table)
{
    return (struct rows *)((char *)profile + tables[table].array_offset);
}

static inline void *table_row(const struct profile *profile, enum table_id table, uint32_t row)
{
    return table_rows(profile, table)->at + row * tables[table].row_size;
}

/* The row's `costs`, in a table that has them. */
static inline uint32_t *table_costs(enum table_id table, const void *row)
{
    return (uint32_t *)((char *)row + tables[table].costs_offset);
}

static inline uint64_t column_get(const struct column *column, const void *row)
{
    const void *at = (const char *)row + column->offset;

    return column->size == 4   ? *(const uint32_t *)at
           : column->size == 8 ? *(const uint64_t *)at
                               : *(const bool *)at;
}

static inline void column_set(const struct column *column, void *row, uint64_t value)
{
    void *at = (char *)row + column->offset;

    if (column->size == 4)
        *(uint32_t *)at = (uint32_t)value;
    else if (column->size == 8)
        *(uint64_t *)at = value;
    else
        *(bool *)at = value;
}

/* Orders two rows by their keys. */
int table_compare(enum table_id table, const void *a, const void *b);

/* The row with this row's key, or NONE; also NONE, with `out_of_memory` set, if memory ran out. */
uint32_t table_find(struct profile *profile, enum table_id table, const void *key);

/* The same, but adds a missing row, with zeros outside its key. */
uint32_t table_find_or_add(struct profile *profile, enum table_id table, const void *key);

#endif
