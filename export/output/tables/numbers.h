/* Numbers as people read them. None of this follows a locale. */
#ifndef EXPORT_OUTPUT_TABLES_NUMBERS_H
#define EXPORT_OUTPUT_TABLES_NUMBERS_H

#include "export/output/tables/table.h"

enum {
    NUMBER_TEXT_BYTES = 64
};

/* Rounds to the nearest, and halves away from zero. */
cost number_divide(cost dividend, cost divisor);

/* Each returns `text`. */
char *number_count(char text[NUMBER_TEXT_BYTES], cost count);            /* 1,234,567 */
char *number_duration(char text[NUMBER_TEXT_BYTES], cost ns);            /* 1.23 ms */
char *number_share(char text[NUMBER_TEXT_BYTES], cost part, cost whole); /* 12.3%, or "" if `whole` is 0 */

/* 5.2%..99.5%, rounded outwards; or the counts themselves if `whole` is not positive. */
char *number_range(char text[NUMBER_TEXT_BYTES], cost low, cost high, cost whole);

/* A value in the manner of its column, and a row's cell with its mark. */
char *number_in_column(char text[NUMBER_TEXT_BYTES], const struct column *column, cost value);
char *number_of_row(char text[NUMBER_TEXT_BYTES], const struct column *column, uint32_t row);

#endif
