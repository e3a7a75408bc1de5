/* The model's arrays, described field by field, so that finding, merging and storing are written once. */
#ifndef EXPORT_PROFILE_MODEL_SCHEMA_H
#define EXPORT_PROFILE_MODEL_SCHEMA_H

#include "export/profile/model/profile.h"

/* A table's key refers only to earlier tables, and to its own earlier rows. */
enum table_id {
    TABLE_METHODS,
    TABLE_INLINES,
    TABLE_SHAPES,
    TABLE_BLOCKS,
    TABLE_EXITS,
    TABLE_SITES,
    TABLE_EDGES,
    TABLE_CODES,
    TABLE_LOCATIONS,
    TABLE_THREADS,
    TABLE_CALLS,
    TABLE_TIMES,
    TABLE_FRAMES,
    TABLE_POSITIONS,
    TABLE_JUMPS,
    TABLE_TICKS,
    TABLE_LINKS,
    TABLE_STATS,
    TABLE_COUNT,
    FIRST_SUMMED_TABLE = TABLE_CALLS, /* From here on, a row is a key followed by sums. */

    /* What else a field may hold. */
    HOLDS_TEXT = TABLE_COUNT,
    HOLDS_NUMBER,
    HOLDS_NUMBER_OR_NONE
};

enum {
    MOST_FIELDS = 11
};

struct schema_field {
    uint8_t offset, size;
    uint8_t holds;        /* An enum table_id. */
    bool optional;        /* The row that it refers to may be NONE. */
    uint8_t only_version; /* The one format version that has it, or 0 for all. */
};

struct schema {
    const char *name;
    size_t array_offset, row_size;
    uint8_t costs_offset;                        /* Of the row's `costs`, or 0 if it has none. */
    uint8_t key_count;                           /* The key is the first fields. */
    struct schema_field fields[MOST_FIELDS + 1]; /* Ends with a zeroed one. */
    uint8_t only_version;                        /* As for a field. */
};

extern const struct schema schemas[TABLE_COUNT];

/* Any table's array. */
struct __attribute__((may_alias)) rows {
    char *at;
    uint32_t count, room;
};

static inline struct rows *schema_rows(const struct profile *profile, enum table_id table)
{
    return (struct rows *)((char *)profile + schemas[table].array_offset);
}

static inline void *schema_row(const struct profile *profile, enum table_id table, uint32_t row)
{
    return schema_rows(profile, table)->at + row * schemas[table].row_size;
}

/* The row's `costs`, in a table that has them. */
static inline uint32_t *schema_costs(enum table_id table, const void *row)
{
    return (uint32_t *)((char *)row + schemas[table].costs_offset);
}

static inline uint64_t field_get(const struct schema_field *field, const void *row)
{
    const void *at = (const char *)row + field->offset;

    return field->size == 4   ? *(const uint32_t *)at
           : field->size == 8 ? *(const uint64_t *)at
                              : *(const bool *)at;
}

static inline void field_set(const struct schema_field *field, void *row, uint64_t value)
{
    void *at = (char *)row + field->offset;

    if (field->size == 4)
        *(uint32_t *)at = (uint32_t)value;
    else if (field->size == 8)
        *(uint64_t *)at = value;
    else
        *(bool *)at = value;
}

/* NONE becomes 0 and other values move up, so that NONE sorts first and packs well. */
static inline uint64_t field_rank(const struct schema_field *field, uint64_t value)
{
    return field->optional ? (uint32_t)(value + 1) : value;
}

/* For each table, and for the texts: a map from old indexes to new ones. */
struct renumbering {
    uint32_t *of[HOLDS_TEXT + 1];
};

/* False if memory ran out; free it either way. */
bool renumbering_start(struct renumbering *numbers, const struct profile *profile);
void renumbering_free(struct renumbering *numbers);

static inline uint64_t field_renumbered(const struct schema_field *field, const void *row,
                                        const struct renumbering *numbers)
{
    uint64_t value = field_get(field, row);

    return field->holds > HOLDS_TEXT || value == NONE ? value : numbers->of[field->holds][value];
}

/* Whether the table's rows are parts of shapes. */
static inline bool table_is_in_shapes(enum table_id table)
{
    return table >= TABLE_BLOCKS && table <= TABLE_LOCATIONS && table != TABLE_EXITS;
}

/* A shape's rows in such a table. */
static inline struct span *shape_rows(const struct profile_shape *shape, enum table_id table)
{
    const struct span *spans[] = {&shape->blocks, NULL,          &shape->sites,
                                  &shape->edges,  &shape->codes, &shape->locations};

    return (struct span *)spans[table - TABLE_BLOCKS];
}

static inline enum table_id count_table(enum count_kind kind)
{
    return (enum table_id)(TABLE_BLOCKS + kind);
}

/* The total, over all threads, of the count with this kind and index. */
static inline uint64_t *count_total(const struct profile *profile, enum count_kind kind, uint32_t index)
{
    return kind == COUNT_BLOCK  ? &profile->blocks.at[index].runs
           : kind == COUNT_EXIT ? &profile->exits.at[index].taken
           : kind == COUNT_SITE ? &profile->sites.at[index].calls
                                : &profile->edges.at[index].taken;
}

/* Orders two rows by their keys. */
int schema_compare(const struct profile *profile, enum table_id table, const void *a, const void *b);

/* The row with this row's key, or NONE; also NONE, with `out_of_memory` set, if memory ran out. */
uint32_t schema_find(struct profile *profile, enum table_id table, const void *key);

/* The same, but adds a missing row, with zeros outside its key. */
uint32_t schema_find_or_add(struct profile *profile, enum table_id table, const void *key);

#endif
