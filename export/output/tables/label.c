/* Joins a row's key columns into the label that terminals and charts show. */
#include "export/output/tables/label.h"

#include "export/base/lookup.h"
#include "export/profile/model/method_label.h"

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
            (column->flags & COLUMN_QUALIFIER
                 ? rows_differ(table->labelled_as ? table->labelled_as : table, column)
                 : column->flags & COLUMN_KEY))
            labeller.columns |= UINT64_C(1) << i;
    }
    return labeller;
}

struct labeller labeller_open_bare(const struct table *table, demangler *demangle)
{
    struct labeller labeller = labeller_open(table, demangle);

    for (uint32_t i = 0; i < table->columns.count && i < 64; i++) {
        unsigned flags = table->columns.at[i]->flags;

        if (flags & COLUMN_QUALIFIER && flags & COLUMN_PATH && flags & COLUMN_KEY)
            labeller.columns &= ~(UINT64_C(1) << i);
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

bool column_holds_path(const struct column *column, const char *text)
{
    return column->flags & COLUMN_PATH && (qualifier_is_path(text) || !(column->flags & COLUMN_QUALIFIER));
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

static uint64_t hash_label(struct labeller *labeller, uint32_t row)
{
    const char *text = labeller_text(labeller, row);

    return hash_bytes(text, strlen(text), 0);
}

/* A clash of hashes only makes a label seem to be repeated. */
bool labeller_find_unique(const struct labeller *labeller, uint32_t rows, bool *unique)
{
    const struct table *table = labeller->table, *all = table->labelled_as ? table->labelled_as : table;
    struct labeller stored = {table, NULL, labeller->columns, SINK_IN_MEMORY};
    struct lookup shown = {0};
    bool done = true;

    for (uint32_t place = 0; done && place < rows; place++)
        done = unique[place] = lookup_add(&shown, hash_label(&stored, table->order.at[place]), place);
    array_each (row, &all->order) {
        uint64_t hash = hash_label(&stored, *row);

        for (uint32_t place; (place = lookup_probe(&shown, &hash)) != NONE;)
            unique[place] &= table->order.at[place] == *row;
    }
    lookup_free(&shown);
    labeller_close(&stored);
    return done;
}

const char *table_label_heading(const struct table *table)
{
    const char *first_key = "";

    array_each (column, &table->columns) {
        if ((*column)->flags & COLUMN_SYMBOL)
            return (*column)->name;
        if (!*first_key && (*column)->flags & COLUMN_KEY)
            first_key = (*column)->name;
    }
    return first_key;
}
