/* A table's memory, and the sorting, filtering and summing of its rows. */
#include "export/output/tables/table.h"

#include "export/base/sort.h"
#include "export/output/tables/numbers.h"

#include <stdarg.h>
#include <stdio.h>

const char *const mark_texts[] = {[MARK_NONE] = "",   [MARK_NEGATIVE] = "-", [MARK_BLANK] = "",
                                  [MARK_NEW] = "+++", [MARK_GONE] = "---",   [MARK_RANGE] = ""};

void table_init(struct table *table, uint32_t rows)
{
    *table = (struct table){.row_count = rows};
    table->out_of_memory = !array_reserve(&table->order, rows);
    for (uint32_t row = 0; row < rows && !table->out_of_memory; row++)
        table->order.at[table->order.count++] = row;
}

void table_free(struct table *table)
{
    array_each (memory, &table->owned)
        free(*memory);
    array_free(&table->owned);
    array_free(&table->columns);
    array_free(&table->order);
    *table = (struct table){0};
}

bool table_check(const struct table *table, struct error *error)
{
    if (table->out_of_memory)
        return fail_memory(error);
    array_each (column, &table->columns)
        if ((*column)->overflow && !table->estimate)
            return fail_input(error, "a sum in the column '%s' overflows 64 bits", (*column)->name);
    return true;
}

void *table_allocate(struct table *table, size_t count, size_t size)
{
    void *memory = table->out_of_memory ? NULL : calloc(count ? count : 1, size);

    if (memory && array_push(&table->owned, memory))
        return memory;
    free(memory);
    table->out_of_memory = true;
    return NULL;
}

const char *table_keep(struct table *table, const char *format, ...)
{
    va_list arguments, again;

    va_start(arguments, format);
    va_copy(again, arguments);

    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = table_allocate(table, size + 1, 1);

    if (text)
        vsnprintf(text, size, format, again);
    va_end(again);
    va_end(arguments);
    return text;
}

struct column *table_add_grouped(struct table *table, const char *name, enum column_type type, unsigned flags,
                                 const uint32_t *group_of, uint32_t groups)
{
    struct column *column = table_allocate(table, 1, sizeof *column + groups * (sizeof(union cell) + 1));

    if (!column || !array_push(&table->columns, column)) {
        table->out_of_memory = true;
        return NULL;
    }
    *column =
        (struct column){.name = name, .type = type, .flags = flags, .count = groups, .group_of = group_of};
    column->cells = (union cell *)(column + 1);
    column->marks = (uint8_t *)(column->cells + groups);
    return column;
}

struct column *table_add_column(struct table *table, const char *name, enum column_type type, unsigned flags)
{
    return table_add_grouped(table, name, type, flags, NULL, table->row_count);
}

void table_add_estimate(struct table *table, const uint32_t *group_of, uint32_t groups)
{
    table->estimate = table_add_grouped(table, "estimate", COLUMN_NUMBER, COLUMN_DETAIL, group_of, groups);
}

void table_add_constant(struct table *table, const char *name, unsigned flags, const char *text)
{
    uint32_t *all_one_group = table_allocate(table, table->row_count, sizeof *all_one_group);

    column_set_text(table_add_grouped(table, name, COLUMN_TEXT, flags, all_one_group, 1), 0, text);
}

struct column *table_column(const struct table *table, const char *name)
{
    struct column *found = NULL;

    array_each (column, &table->columns) {
        if (!name || !(*column)->name) /* table_keep() failed. */
            continue;
        if (strcmp((*column)->name, name) == 0)
            return *column;
        if (!found && (strcasecmp((*column)->name, name) == 0 ||
                       ((*column)->heading && strcasecmp((*column)->heading, name) == 0)))
            found = *column;
    }
    return found;
}

static bool is_zero(const void *memory, size_t size)
{
    const char *bytes = memory;

    return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

bool column_has_marks(const struct column *column)
{
    return !is_zero(column->marks, column->count);
}

bool column_is_untouched(const struct column *column)
{
    return is_zero(column->cells, column->count * sizeof *column->cells) && !column_has_marks(column);
}

cost table_sum(const struct table *table, const struct column *column)
{
    cost sum = 0;

    if (!column || column_is_untouched(column))
        return 0;
    array_each (row, &table->order)
        sum += column_number(column, *row);
    return sum;
}

void column_set_ratio(struct column *column, uint32_t row, cost dividend, cost divisor)
{
    if (!divisor) {
        column_set_mark(column, row, MARK_BLANK);
        return;
    }

    cost rounded = number_divide(100 * dividend, divisor);

    column_add(column, row, rounded > UINT64_MAX ? UINT64_MAX : rounded);
}

/* ---- Sorting ---- */

static void sort_rows(struct table *table, uint64_t (*key_of)(uint32_t, const void *), const void *context)
{
    table->out_of_memory |= !sort_indexes(table->order.at, table->order.count, key_of, context);
}

static uint64_t rising_key(uint32_t row, const void *context)
{
    const struct column *column = context;

    return column->cells[column_cell(column, row)].magnitude;
}

static uint64_t falling_key(uint32_t row, const void *column)
{
    return ~rising_key(row, column);
}

static uint64_t signed_falling_key(uint32_t row, const void *column)
{
    return column_mark(column, row) == MARK_NEGATIVE ? rising_key(row, column) : falling_key(row, column);
}

static uint64_t mark_key(uint32_t row, const void *column)
{
    static const uint8_t places[] = {[MARK_NEW] = 0,  [MARK_NONE] = 1,  [MARK_NEGATIVE] = 2,
                                     [MARK_GONE] = 3, [MARK_BLANK] = 4, [MARK_RANGE] = 1};

    return places[column_mark(column, row)];
}

struct ranking {
    const struct column *column;
    uint32_t *ranks; /* By cell. */
};

static uint64_t rank_key(uint32_t row, const void *context)
{
    const struct ranking *ranking = context;

    return ranking->ranks[column_cell(ranking->column, row)];
}

static void sort_by_text(struct table *table, const struct column *column)
{
    uint32_t *cells = calloc(2 * (size_t)column->count + 1, sizeof *cells);
    const char **texts = calloc(column->count + 1UL, sizeof *texts);

    for (uint32_t i = 0; texts && i < column->count; i++)
        texts[i] = column->cells[i].text ? column->cells[i].text : "";
    if (cells && texts && sort_by_texts(cells, column->count, texts)) {
        struct ranking ranking = {column, cells + column->count};

        for (uint32_t i = 1; i < column->count; i++)
            ranking.ranks[cells[i]] =
                ranking.ranks[cells[i - 1]] + !!strcmp(texts[cells[i - 1]], texts[cells[i]]);
        sort_rows(table, rank_key, &ranking);
    } else {
        table->out_of_memory = true;
    }
    free(cells);
    free(texts);
}

void table_sort(struct table *table, struct column *column)
{
    if (!column || table->out_of_memory)
        return;
    if (column->type == COLUMN_COUNT)
        table->main = column;
    if (column->type == COLUMN_TEXT) {
        sort_by_text(table, column);
    } else if (column_has_marks(column)) {
        sort_rows(table, signed_falling_key, column);
        sort_rows(table, mark_key, column);
    } else {
        sort_rows(table, falling_key, column);
    }
}

void table_sort_by_size(struct table *table, struct column *column)
{
    if (column && !table->out_of_memory)
        sort_rows(table, falling_key, table->main = column);
}

void table_sort_by_keys(struct table *table)
{
    for (uint32_t i = table->columns.count; i-- > 0 && !table->out_of_memory;) {
        const struct column *column = table->columns.at[i];

        if (column->flags & COLUMN_KEY && column->type == COLUMN_TEXT)
            sort_by_text(table, column);
        else if (column->flags & COLUMN_KEY)
            sort_rows(table, rising_key, column);
    }
}

/* ---- Grouping ---- */

static bool cells_differ(const struct column *column, uint32_t a, uint32_t b)
{
    if (column->type != COLUMN_TEXT)
        return column_number(column, a) != column_number(column, b);
    return column_text(column, a) != column_text(column, b) &&
           strcmp(column_text(column, a), column_text(column, b)) != 0;
}

static void add_row(struct table *table, uint32_t sum, uint32_t row)
{
    array_each (each, &table->columns) {
        cost amount = (*each)->type == COLUMN_COUNT ? column_number(*each, row) : 0;

        column_add(*each, sum, amount);
        (*each)->total -= amount;
    }
    table_mark_estimate(table, sum, column_number(table->estimate, row));
}

void table_group(struct table *table)
{
    uint32_t kept = 0;

    table_sort_by_keys(table);
    if (table->out_of_memory)
        return;
    array_each (row, &table->order) {
        uint32_t last = kept ? table->order.at[kept - 1] : NONE;

        if (!kept || array_any(column, &table->columns,
                               (*column)->flags & COLUMN_KEY && cells_differ(*column, last, *row)))
            table->order.at[kept++] = *row;
        else
            add_row(table, last, *row);
    }
    table->order.count = kept;
}
