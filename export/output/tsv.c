/*
 * Writes a table as a TSV file. Sorted rows lie scattered in memory, so a batch of them is first gathered a
 * column at a time, which lets the processor fetch many cells at once, and then written a row at a time.
 */
#include "export/output/tsv.h"

#include "export/output/tsv_escape.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    NUMBER_BYTES = 32, /* More than any number takes, with its separator. */
    USUAL_TEXT_BYTES = 48,
    BATCH_ROWS = 64
};

struct tsv_field {
    const struct column *column;
    bool untouched, marked;
    size_t *ends; /* For texts that many rows share: where each group's escaped text ends in writer.names. */
    union cell cells[BATCH_ROWS];
    size_t sizes[BATCH_ROWS]; /* Of texts that are escaped already. */
    uint8_t marks[BATCH_ROWS];
};

struct tsv_writer {
    struct sink *out;
    struct sink names;
    ARRAY(struct tsv_field) fields;
};

/* ---- Preparing ---- */

static bool escape_groups(struct tsv_writer *writer, struct tsv_field *field)
{
    const struct column *column = field->column;

    if (!(field->ends = malloc((column->count + 1UL) * sizeof *field->ends)))
        return false;
    field->ends[0] = writer->names.size;
    for (uint32_t i = 0; i < column->count; i++) {
        if (column->cells[i].text)
            tsv_write_text(&writer->names, column->cells[i].text);
        field->ends[i + 1] = writer->names.size;
    }
    return sink_reserve(&writer->names, 1);
}

static bool add_fields(struct tsv_writer *writer, const struct table *table, unsigned qualifier)
{
    array_each (each, &table->columns) {
        const struct column *column = *each;

        if ((column->flags & (COLUMN_QUALIFIER | COLUMN_HIDDEN)) != qualifier)
            continue;
        if (!array_append(&writer->fields, NULL, 1))
            return false;

        struct tsv_field *field = &writer->fields.at[writer->fields.count - 1];

        field->column = column;
        field->untouched = column_is_untouched(column);
        field->marked = column_has_marks(column);
        if (column->type == COLUMN_TEXT && !field->untouched && table->order.count > column->count &&
            column->group_of && !escape_groups(writer, field))
            return false;
    }
    return true;
}

/* ---- Gathering ---- */

static void gather_texts(const struct tsv_writer *writer, struct tsv_field *field, const uint32_t *cells,
                         uint32_t count)
{
    for (uint32_t i = 0; field->ends && i < count; i++) {
        field->cells[i].text = writer->names.bytes + field->ends[cells[i]];
        field->sizes[i] = field->ends[cells[i] + 1] - field->ends[cells[i]];
    }
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(field->cells[i].text);
        __builtin_prefetch((const void *)((uintptr_t)field->cells[i].text + USUAL_TEXT_BYTES));
    }
}

static void gather(const struct tsv_writer *writer, struct tsv_field *field, const uint32_t *rows,
                   uint32_t count)
{
    const struct column *column = field->column;
    uint32_t groups[BATCH_ROWS];
    const uint32_t *cells = column->group_of ? groups : rows;

    for (uint32_t i = 0; cells == groups && i < count; i++)
        groups[i] = column->group_of[rows[i]];
    for (uint32_t i = 0; !field->ends && i < count; i++)
        field->cells[i] = column->cells[cells[i]];
    for (uint32_t i = 0; field->marked && i < count; i++)
        field->marks[i] = column->marks[cells[i]];
    if (column->type == COLUMN_TEXT)
        gather_texts(writer, field, cells, count);
}

/* ---- Writing. Each of the `put` functions gives the end of what it wrote. ---- */

static inline char *put_digits(char *to, uint64_t number)
{
    char *end = to + 1;

    if (number < 10) {
        *to = (char)('0' + number);
        return end;
    }
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        end++;
    for (char *digit = end; digit > to; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}

static char *put_number(char *to, enum column_type type, uint64_t number, enum mark mark)
{
    if (mark != MARK_NONE) {
        to = stpcpy(to, mark_texts[mark]);
        if (mark != MARK_NEGATIVE)
            return to;
    }
    if (type == COLUMN_ADDRESS)
        return to + sprintf(to, "0x%" PRIx64, number);
    if (type != COLUMN_HUNDREDTHS)
        return put_digits(to, number);
    to = put_digits(to, number / 100);
    *to++ = '.';
    return put_digits(put_digits(to, number / 10 % 10), number % 10);
}

/* `to` has room for the rest of the row's numbers. So has the result, unless it is NULL. */
static char *put_text(struct tsv_writer *writer, char *to, const struct tsv_field *field, uint32_t row)
{
    struct sink *out = writer->out;

    out->size = (size_t)(to - out->bytes);
    if (field->ends)
        sink_bytes(out, field->cells[row].text, field->sizes[row]);
    else
        tsv_write_text(out, field->cells[row].text);
    return sink_reserve(out, (size_t)writer->fields.count * NUMBER_BYTES);
}

static void write_row(struct tsv_writer *writer, uint32_t row)
{
    struct sink *out = writer->out;
    char *to = sink_reserve(out, (size_t)writer->fields.count * NUMBER_BYTES);
    const struct tsv_field *field = writer->fields.at, *end = field + writer->fields.count;

    for (; to && field < end; field++) {
        if (field->column->type != COLUMN_TEXT)
            to = put_number(to, field->column->type, field->cells[row].magnitude, field->marks[row]);
        else if (field->cells[row].text && !(to = put_text(writer, to, field, row)))
            return;
        *to++ = '\t';
    }
    if (to) {
        to[-1] = '\n';
        out->size = (size_t)(to - out->bytes);
    }
}

static void write_header(struct tsv_writer *writer)
{
    for (uint32_t i = 0; i < writer->fields.count; i++) {
        tsv_write_text(writer->out, writer->fields.at[i].column->name);
        sink_char(writer->out, i + 1 == writer->fields.count ? '\n' : '\t');
    }
}

static void write_rows(struct tsv_writer *writer, const struct table *table)
{
    for (uint32_t first = 0, count; first < table->order.count && !writer->out->error; first += count) {
        count = MIN(table->order.count - first, BATCH_ROWS);
        array_each (field, &writer->fields)
            if (!field->untouched)
                gather(writer, field, table->order.at + first, count);
        for (uint32_t row = 0; row < count; row++)
            write_row(writer, row);
    }
}

void tsv_write(const struct table *table, bool header, struct sink *out)
{
    struct tsv_writer writer = {out, .names = SINK_IN_MEMORY};

    if (!add_fields(&writer, table, 0) || !add_fields(&writer, table, COLUMN_QUALIFIER))
        out->error = ENOMEM;
    if (!out->error && header)
        write_header(&writer);
    if (!out->error && writer.fields.count)
        write_rows(&writer, table);
    array_each (field, &writer.fields)
        free(field->ends);
    array_free(&writer.fields);
    sink_finish(&writer.names);
}
