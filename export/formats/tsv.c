#include "export/formats/tsv.h"

#include "export/base/cell.h"

#include <errno.h>
#include <inttypes.h>

enum {
    NUMBER_BYTES = 32,
    ROWS_AHEAD = 16 /* Sorted rows lie scattered in memory, so their cells are fetched early. */
};

struct field {
    struct column column;
    struct span *escaped; /* By group: its text in writer.names, once a row has needed it. */
};

struct writer {
    struct sink *out;
    struct sink names;
    ARRAY(struct field) fields;
};

static bool add_fields(struct writer *writer, const struct table *table, unsigned qualifier)
{
    array_each (each, &table->columns) {
        struct field field = {**each, NULL};
        bool shared = field.column.type == COLUMN_TEXT && field.column.group_of;

        if ((field.column.flags & (COLUMN_QUALIFIER | COLUMN_HIDDEN)) != qualifier)
            continue;
        if (!array_reserve(&writer->fields, 1) ||
            (shared && !(field.escaped = calloc(field.column.count + 1UL, sizeof *field.escaped))))
            return false;
        writer->fields.at[writer->fields.count++] = field;
    }
    return true;
}

static void write_text(struct writer *writer, const struct field *field, uint32_t cell)
{
    const char *text = field->column.cells[cell].text;
    struct span *escaped = field->escaped ? &field->escaped[cell] : NULL;

    if (!text)
        return;
    if (escaped && !escaped->count && writer->names.size < INT32_MAX) {
        escaped->first = (uint32_t)writer->names.size;
        cell_write(&writer->names, text);
        escaped->count = (uint32_t)writer->names.size - escaped->first;
    }
    if (escaped && escaped->count && !writer->names.error)
        sink_bytes(writer->out, writer->names.bytes + escaped->first, escaped->count);
    else
        cell_write(writer->out, text);
}

/* Most of a large export is spent here. */
static inline void write_digits(struct sink *out, uint64_t number)
{
    char digits[2 * NUMBER_BYTES], *end = digits + NUMBER_BYTES, *first = end;
    char *to = sink_reserve(out, NUMBER_BYTES);

    if (!to)
        return;
    if (number < 10) {
        *to = (char)('0' + number);
        out->size++;
        return;
    }
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    memcpy(to, first, NUMBER_BYTES); /* A fixed size is two moves, not a call. */
    out->size += (size_t)(end - first);
}

static void write_number(struct sink *out, const struct column *column, uint32_t cell)
{
    uint64_t number = column->cells[cell].magnitude;
    enum mark mark = column->marks[cell];

    if (mark != MARK_NONE)
        sink_text(out, mark_texts[mark]);
    if (mark != MARK_NONE && mark != MARK_NEGATIVE)
        return;
    if (column->type == COLUMN_ADDRESS) {
        sink_printf(out, "0x%" PRIx64, number);
    } else if (column->type == COLUMN_HUNDREDTHS) {
        write_digits(out, number / 100);
        sink_bytes(out, (char[]){'.', (char)('0' + number / 10 % 10), (char)('0' + number % 10)}, 3);
    } else {
        write_digits(out, number);
    }
}

static void write_row(struct writer *writer, uint32_t row, uint32_t later_row)
{
    const struct field *last = writer->fields.at + writer->fields.count - 1;

    for (const struct field *field = writer->fields.at; field <= last; field++) {
        const struct column *column = &field->column;

        __builtin_prefetch(column->group_of ? (const void *)&column->group_of[later_row]
                                            : &column->cells[later_row]);
        if (column->type == COLUMN_TEXT)
            write_text(writer, field, column_cell(column, row));
        else
            write_number(writer->out, column, column_cell(column, row));
        sink_char(writer->out, field == last ? '\n' : '\t');
    }
}

static void write_rows(struct writer *writer, const struct table *table)
{
    const uint32_t *order = table->order.at;

    for (uint32_t i = 0; i < writer->fields.count; i++) {
        cell_write(writer->out, writer->fields.at[i].column.name);
        sink_char(writer->out, i + 1 == writer->fields.count ? '\n' : '\t');
    }
    for (uint32_t i = 0; i < table->order.count && !writer->out->error; i++)
        write_row(writer, order[i], order[table->order.count - i > ROWS_AHEAD ? i + ROWS_AHEAD : i]);
}

void tsv_write(const struct table *table, struct sink *out)
{
    struct writer writer = {out, .names = SINK_IN_MEMORY};

    if (!add_fields(&writer, table, 0) || !add_fields(&writer, table, COLUMN_QUALIFIER))
        out->error = ENOMEM;
    else if (writer.fields.count)
        write_rows(&writer, table);
    array_each (field, &writer.fields)
        free(field->escaped);
    array_free(&writer.fields);
    sink_finish(&writer.names);
}
