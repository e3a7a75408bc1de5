/* Finding the rows of two tables that have the same keys. */
#ifndef EXPORT_COMMAND_COMPARE_JOIN_H
#define EXPORT_COMMAND_COMPARE_JOIN_H

#include "export/output/tables/table.h"

enum side {
    SIDE_OLD,
    SIDE_NEW,
    SIDES
};

/*
 * Sets partners[side][row] for every row: the other side's row, or NONE. Hidden rows get none. Two builds
 * seldom share their folders, so rows that find no partner try again with less of each path. False if memory
 * ran out.
 */
bool join_tables(const struct table *const tables[SIDES], uint32_t *const partners[SIDES]);

#endif
