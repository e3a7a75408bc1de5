/* What changed between two tables of the same kind. */
#ifndef EXPORT_COMMAND_COMPARE_DIFF_H
#define EXPORT_COMMAND_COMPARE_DIFF_H

#include "export/command/compare/join.h"

/*
 * Joins the rows by their keys, into a table with `old`, `new`, `delta` and `diff_percent` for each side's
 * main column, and NAME_old, NAME_new and NAME_delta for each count that both have as COLUMN_WANTED. The
 * largest change comes first. `diff` borrows texts from both sides. Test it with table_check().
 */
void diff_tables(struct table *diff, const struct table *old, const struct table *new);

#endif
