/* Formats counts, durations and percentages for people. */
#include "export/output/tables/numbers.h"

#include <inttypes.h>
#include <stdio.h>

static char *write_decimal(char *text, cost value, int decimals)
{
    char reversed[NUMBER_TEXT_BYTES], *to = text;
    cost left = cost_magnitude(value);
    int length = 0;

    for (int place = -decimals; left || place <= 0; place++, left /= 10) {
        if (length && place >= 0 && place % 3 == 0)
            reversed[length++] = place ? ',' : '.';
        reversed[length++] = (char)('0' + left % 10);
    }
    if (value < 0)
        *to++ = '-';
    while (length)
        *to++ = reversed[--length];
    *to = '\0';
    return text;
}

static char *append(char *text, const char *suffix)
{
    size_t length = strlen(text);

    snprintf(text + length, NUMBER_TEXT_BYTES - length, "%s", suffix);
    return text;
}

cost number_divide(cost dividend, cost divisor)
{
    cost doubled = 2 * dividend / divisor;

    return (doubled + (doubled < 0 ? -1 : 1)) / 2;
}

char *number_count(char text[NUMBER_TEXT_BYTES], cost count)
{
    return write_decimal(text, count, 0);
}

char *number_duration(char text[NUMBER_TEXT_BYTES], cost ns)
{
    static const char *const units[] = {" ns", " us", " ms", " s"};
    cost magnitude = cost_magnitude(ns), scale = 1;
    size_t unit = 0;

    for (; unit + 1 < COUNT_OF(units) && magnitude >= 1000 * scale; unit++)
        scale *= 1000;
    if (!unit)
        return append(number_count(text, ns), units[0]);
    return append(write_decimal(text, number_divide(100 * ns, scale), 2), units[unit]);
}

char *number_share(char text[NUMBER_TEXT_BYTES], cost part, cost whole)
{
    *text = '\0';
    return whole ? append(write_decimal(text, number_divide(1000 * part, whole), 1), "%") : text;
}

char *number_range(char text[NUMBER_TEXT_BYTES], cost low, cost high, cost whole)
{
    char upper[NUMBER_TEXT_BYTES];

    if (whole <= 0 || low < 0)
        return append(append(number_count(text, low), ".."), number_count(upper, high));
    write_decimal(upper, (1000 * high + whole - 1) / whole, 1);
    return append(append(append(write_decimal(text, 1000 * low / whole, 1), "%.."), upper), "%");
}

char *number_in_column(char text[NUMBER_TEXT_BYTES], const struct column *column, cost value)
{
    if (column->type == COLUMN_ADDRESS)
        snprintf(text, NUMBER_TEXT_BYTES, "0x%" PRIx64, (uint64_t)value);
    else if (column->flags & COLUMN_DURATION)
        number_duration(text, value);
    else
        write_decimal(text, value, column->type == COLUMN_HUNDREDTHS ? 2 : 0);
    if (column->flags & COLUMN_CHANGE && value > 0) {
        memmove(text + 1, text, strlen(text) + 1);
        *text = '+';
    }
    return text;
}

char *number_of_row(char text[NUMBER_TEXT_BYTES], const struct column *column, uint32_t row)
{
    enum mark mark = column_mark(column, row);

    if (mark == MARK_NONE || mark == MARK_NEGATIVE)
        return number_in_column(text, column, column_number(column, row));
    if (mark == MARK_RANGE)
        return number_range(text, column_number(column->low, row), column_number(column->high, row),
                            column->total);
    *text = '\0';
    return append(text, mark_texts[mark]);
}
