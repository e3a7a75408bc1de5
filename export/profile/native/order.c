/* Sorts texts and rows into the order of profile.iprof, so that equal profiles give equal files. */
#include "export/profile/native/order.h"

#include "export/base/sort.h"
#include "export/profile/model/index.h"

enum {
    AHEAD = 16 /* How many rows to fetch early. */
};

static void mark_list(uint32_t *used, const text_id *texts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        used[texts[i]] = true;
}

static void mark_texts(uint32_t *used, const struct profile *profile)
{
    used[profile->program] = used[profile->unit] = used[profile->label] = true;
    mark_list(used, profile->notes.at, profile->notes.count);
    mark_list(used, profile->events.at, profile->events.count);
    mark_list(used, profile->declared_opcodes.at, profile->declared_opcodes.count);
    array_each (block, &profile->blocks)
        span_each (i, block->opcodes)
            used[profile->opcodes.at[i]] = true;
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        for (const struct schema_field *field = schemas[table].fields; field->size; field++)
            if (field->holds == HOLDS_TEXT)
                for (uint32_t i = 0; i < schema_rows(profile, table)->count; i++)
                    used[field_get(field, schema_row(profile, table, i))] = true;
}

static bool order_texts(struct order *order, const struct profile *profile)
{
    uint32_t *rows = order->rows.of[HOLDS_TEXT], *numbers = order->numbers.of[HOLDS_TEXT];
    uint32_t count = index_text_count(profile);
    const uint32_t *ranks = profile_text_ranks(profile);

    if (!ranks)
        return false;
    for (text_id text = 0; text < count; text++)
        rows[ranks[text]] = text;
    mark_texts(numbers, profile);
    numbers[0] = true;
    for (uint32_t i = 0; i < count; i++) {
        text_id text = rows[i];

        if (numbers[text]) {
            rows[order->text_count] = text;
            numbers[text] = order->text_count++;
        }
    }
    return true;
}

struct row_sorter {
    const struct profile *profile;
    struct order *order;
    enum table_id table;
    const struct schema_field *field;
};

static uint64_t field_of(uint32_t row, const void *context)
{
    const struct row_sorter *sorter = context;

    return field_rank(sorter->field,
                      field_renumbered(sorter->field, schema_row(sorter->profile, sorter->table, row),
                                       &sorter->order->numbers));
}

/*
 * Whether sorting by this field could change anything. This reads rows in memory order, which is far quicker
 * than the sort.
 */
static bool field_varies(const struct row_sorter *sorter)
{
    const struct rows *rows = schema_rows(sorter->profile, sorter->table);
    size_t row_size = schemas[sorter->table].row_size;

    for (uint32_t i = 1; i < rows->count; i++)
        if (field_get(sorter->field, rows->at + i * row_size) != field_get(sorter->field, rows->at))
            return true;
    return false;
}

static bool sort_by_fields(struct row_sorter *sorter, struct span places, const struct schema_field *fields,
                           int count)
{
    uint32_t *rows = sorter->order->rows.of[sorter->table] + places.first;
    bool whole_table = places.count == schema_rows(sorter->profile, sorter->table)->count;

    while (count--) {
        sorter->field = &fields[count];
        if ((!whole_table || field_varies(sorter)) && !sort_indexes(rows, places.count, field_of, sorter))
            return false;
    }
    return true;
}

static bool sort_by_key(struct row_sorter *sorter, struct span places)
{
    return sort_by_fields(sorter, places, schemas[sorter->table].fields, schemas[sorter->table].key_count);
}

static void number_rows(const struct row_sorter *sorter, struct span places)
{
    span_each (i, places)
        sorter->order->numbers.of[sorter->table][sorter->order->rows.of[sorter->table][i]] = i;
}

/* The places after `previous` whose rows have the same key as the first of them. */
static struct span next_ties(const uint32_t *rows, uint32_t count, struct span previous,
                             uint64_t (*key_of)(uint32_t, const void *), const void *context)
{
    struct span ties = {previous.first + previous.count, 0};

    while (ties.first + ties.count < count &&
           key_of(rows[ties.first + ties.count], context) == key_of(rows[ties.first], context))
        ties.count++;
    return ties;
}

static uint64_t method_and_source(uint32_t index, const void *shapes)
{
    const struct profile_shape *shape = (const struct profile_shape *)shapes + index;

    return (uint64_t)shape->method << 32 | shape->source;
}

static bool sort_by_digest(struct row_sorter *sorter)
{
    static const struct schema_field digest[] = {
        {offsetof(struct profile_shape, digest.high), 8, .holds = HOLDS_NUMBER},
        {offsetof(struct profile_shape, digest.low), 8, .holds = HOLDS_NUMBER}};
    const struct profile *profile = sorter->profile;
    const uint32_t *rows = sorter->order->rows.of[TABLE_SHAPES];

    for (struct span ties = {0};
         (ties = next_ties(rows, profile->shapes.count, ties, method_and_source, profile->shapes.at)).count;)
        if (ties.count > 1 && !sort_by_fields(sorter, ties, digest, COUNT_OF(digest)))
            return false;
    return true;
}

static uint64_t depth_of(uint32_t row, const void *depths)
{
    return ((const uint32_t *)depths)[row];
}

/* For a table whose key starts with the place of a row's parent: rows are placed one depth at a time. */
static bool order_tree(struct row_sorter *sorter)
{
    enum table_id table = sorter->table;
    uint32_t count = schema_rows(sorter->profile, table)->count, *rows = sorter->order->rows.of[table];
    uint32_t *depths = sorter->order->numbers.of[table]; /* Borrowed until each row is numbered. */

    for (uint32_t i = 0; i < count; i++) {
        uint64_t parent = field_get(schemas[table].fields, schema_row(sorter->profile, table, i));

        depths[i] = parent == NONE ? 0 : depths[parent] + 1;
    }
    if (!sort_indexes(rows, count, depth_of, depths))
        return false;
    for (struct span level = {0}; (level = next_ties(rows, count, level, depth_of, depths)).count;) {
        if (!sort_by_key(sorter, level))
            return false;
        number_rows(sorter, level);
    }
    return true;
}

static void order_by_shape(const struct row_sorter *sorter, enum table_id table)
{
    const struct profile *profile = sorter->profile;
    struct order *order = sorter->order;

    for (uint32_t i = 0, place = 0; place < schema_rows(profile, table)->count; i++) {
        const uint32_t *shapes = order->rows.of[TABLE_SHAPES];
        struct span rows = *shape_rows(&profile->shapes.at[shapes[i]], table);

        if (i + AHEAD < profile->shapes.count)
            __builtin_prefetch(shape_rows(&profile->shapes.at[shapes[i + AHEAD]], table));
        span_each (row, rows) {
            order->rows.of[table][place] = row;
            order->numbers.of[table][row] = place++;
        }
    }
}

static bool order_table(struct row_sorter *sorter)
{
    enum table_id table = sorter->table;
    struct span all = {0, schema_rows(sorter->profile, table)->count};

    if (table_is_in_shapes(table)) {
        order_by_shape(sorter, table);
        return true;
    }
    span_each (i, all)
        sorter->order->rows.of[table][i] = i;
    if (schemas[table].fields[0].holds == table)
        return order_tree(sorter);
    if (!sort_by_key(sorter, all) || (table == TABLE_SHAPES && !sort_by_digest(sorter)))
        return false;
    number_rows(sorter, all);
    return true;
}

bool order_compute(struct order *order, const struct profile *profile)
{
    *order = (struct order){0};

    bool made = renumbering_start(&order->rows, profile) && renumbering_start(&order->numbers, profile) &&
                order_texts(order, profile);

    for (enum table_id table = 0; made && table < TABLE_COUNT; table++)
        made = order_table(&(struct row_sorter){profile, order, table, NULL});
    return made;
}

void order_free(struct order *order)
{
    renumbering_free(&order->rows);
    renumbering_free(&order->numbers);
}
