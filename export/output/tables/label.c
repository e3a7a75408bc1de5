/* Joins a row's key columns into the label that terminals and charts show. */
#include "export/output/tables/label.h"

#include <inttypes.h>

static bool rows_differ(const struct table *table, const struct column *column)
{
    uint32_t first = table->order.count ? table->order.at[0] : 0;

    if (column_is_untouched(column))
        return false;
    if (column->type == COLUMN_TEXT)
        return array_any(row, &table->order,
                         strcmp(column_text(column, *row), column_text(column, first)) != 0);
    return array_any(row, &table->order, column_number(column, *row) != 0);
}

struct labeller labeller_open(const struct table *table, demangler *demangle)
{
    struct labeller labeller = {table, demangle, 0, SINK_IN_MEMORY};

    for (uint32_t i = 0; i < table->columns.count && i < 64; i++) {
        const struct column *column = table->columns.at[i];

        if (!(column->flags & (COLUMN_HIDDEN | COLUMN_DETAIL)) &&
            (column->flags & COLUMN_QUALIFIER ? rows_differ(table, column) : column->flags & COLUMN_KEY))
            labeller.columns |= UINT64_C(1) << i;
    }
    return labeller;
}

void labeller_close(struct labeller *labeller)
{
    sink_finish(&labeller->text);
}

struct column *column_enclose(struct column *column, const char *before, const char *after)
{
    if (column) {
        column->before = before;
        column->after = after;
    }
    return column;
}

/* A qualifier is a path only if it starts with '/' or '.', since a module can be named "java/util". */
bool column_holds_path(const struct column *column, const char *text)
{
    return column->flags & COLUMN_PATH &&
           (*text == '/' || *text == '.' || !(column->flags & COLUMN_QUALIFIER));
}

const char *column_short_text(const struct column *column, const char *text)
{
    const char *slash = column_holds_path(column, text) ? strrchr(text, '/') : NULL;

    return slash && slash[1] ? slash + 1 : text;
}

static void write_text(struct labeller *labeller, const struct column *column, const char *text)
{
    char *readable = column->flags & COLUMN_SYMBOL && labeller->demangle ? labeller->demangle(text) : NULL;

    sink_text(&labeller->text, readable ? readable : column_short_text(column, text));
    free(readable);
}

static bool is_empty(const struct column *column, uint32_t row)
{
    if (column->type == COLUMN_TEXT)
        return !*column_text(column, row);
    return column_mark(column, row) == MARK_BLANK ||
           (column->flags & COLUMN_QUALIFIER && !column_number(column, row));
}

static void write_part(struct labeller *labeller, const struct column *column, uint32_t row)
{
    struct sink *out = &labeller->text;

    sink_text(out, column->before ? column->before : out->size ? " " : "");
    if (column->type == COLUMN_TEXT)
        write_text(labeller, column, column_text(column, row));
    else
        sink_printf(
            out, column->type == COLUMN_ADDRESS || column->flags & COLUMN_OFFSET ? "0x%" PRIx64 : "%" PRIu64,
            (uint64_t)column_number(column, row));
    sink_text(out, column->after ? column->after : "");
}

const char *labeller_text(struct labeller *labeller, uint32_t row)
{
    labeller->text.size = 0;
    for (uint64_t left = labeller->columns; left; left &= left - 1) {
        const struct column *column = labeller->table->columns.at[__builtin_ctzll(left)];

        if (!is_empty(column, row))
            write_part(labeller, column, row);
    }
    if (!labeller->text.size)
        sink_text(&labeller->text, "(not given)");
    sink_char(&labeller->text, '\0');
    return labeller->text.error ? "" : labeller->text.bytes;
}
