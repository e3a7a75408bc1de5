#include "export/command/compare/markdown.h"

#include "export/base/text.h"
#include "export/command/cli/names.h"
#include "export/output/tables/label.h"
#include "export/output/tables/numbers.h"
#include "export/output/tables/shorten.h"

enum {
    NAME_CHARACTERS = 100
};

/* Longer than any run of backticks in the text. */
static void write_fence(struct sink *out, const char *text)
{
    size_t longest = 0;

    for (; (text = strchr(text, '`')); text += strspn(text, "`"))
        longest = MAX(longest, strspn(text, "`"));
    for (size_t i = 0; i <= longest; i++)
        sink_char(out, '`');
}

/* A bar ends a table's cell even within code. Renderers disagree on one that follows two backslashes. */
static void write_code(struct sink *out, const char *text, bool in_cell)
{
    const char *padding = strchr(text, '`') ? " " : "";

    write_fence(out, text);
    sink_text(out, padding);
    for (const char *at = text; *at;) {
        size_t length = text_printable_length(at);
        bool is_bar = in_cell && *at == '|';

        if (!length || (is_bar && at > text && at[-1] == '\\'))
            sink_printf(out, "\\%03o", (unsigned char)*at);
        else if (is_bar)
            sink_text(out, "\\|");
        else
            sink_bytes(out, at, length);
        at += length ? length : 1;
    }
    sink_text(out, padding);
    write_fence(out, text);
}

void markdown_write_code(struct sink *out, const char *text)
{
    write_code(out, text, false);
}

static bool is_shown(const struct column *column)
{
    return column->type != COLUMN_TEXT &&
           !(column->flags & (COLUMN_KEY | COLUMN_QUALIFIER | COLUMN_DETAIL | COLUMN_HIDDEN));
}

static void write_heading(struct sink *out, const struct table *table)
{
    sink_text(out, "| ");
    write_code(out, table_label_heading(table), true);
    array_each (column, &table->columns) {
        if (!is_shown(*column))
            continue;
        sink_text(out, (*column)->flags & (COLUMN_ESTIMATED | COLUMN_SAMPLED) ? " | \\~" : " | ");
        write_code(out, (*column)->heading ? (*column)->heading : (*column)->name, true);
    }
    sink_text(out, " |\n|:--|");
    array_each (column, &table->columns)
        sink_text(out, is_shown(*column) ? "--:|" : "");
    sink_char(out, '\n');
}

static void write_row(struct sink *out, struct labeller *labeller, uint32_t row)
{
    struct sink name = SINK_IN_MEMORY;
    char text[NUMBER_TEXT_BYTES];

    shorten_name(&name, labeller_text(labeller, row), NAME_CHARACTERS, WIDE_GAP);
    sink_text(out, column_number(labeller->table->estimate, row) ? "| \\~ " : "| ");
    write_code(out, name.error ? labeller_text(labeller, row) : name.bytes, true);
    array_each (column, &labeller->table->columns)
        if (is_shown(*column))
            sink_printf(out, " | %s", number_of_row(text, *column, row));
    sink_text(out, " |\n");
    sink_finish(&name);
}

void markdown_write_table(struct sink *out, const struct table *table, uint32_t rows)
{
    struct labeller labeller = labeller_open(table, name_demangle);
    char count[NUMBER_TEXT_BYTES];

    write_heading(out, table);
    for (uint32_t i = 0; i < rows && i < table->order.count; i++)
        write_row(out, &labeller, table->order.at[i]);
    if (rows < table->order.count)
        sink_printf(out, "\nThese are the first %u of %s rows.\n", rows,
                    number_count(count, table->order.count));
    if (table_sum(table, table->estimate) ||
        array_any(column, &table->columns,
                  is_shown(*column) && (*column)->flags & (COLUMN_ESTIMATED | COLUMN_SAMPLED)))
        sink_text(out, "\n\\~ marks an estimate.\n");
    labeller_close(&labeller);
}
