/* What changed between two tables of the same kind. */
#ifndef EXPORT_COMMAND_COMPARE_DIFF_H
#define EXPORT_COMMAND_COMPARE_DIFF_H

#include "export/command/compare/join.h"

/* What each side's counts are divided by. Both are 1 if the sides had as many launches. */
struct launches {
    uint64_t count[SIDES];
};

/*
 * Joins the rows by their keys, into a table with `old`, `new`, `delta`, `diff_percent` and `change_percent`
 * for each side's main column, and NAME_old, NAME_new and NAME_delta for each count that both have as
 * COLUMN_WANTED. The largest change comes first. `diff` borrows texts from both sides. Test it with
 * table_check().
 */
void diff_tables(struct table *diff, const struct table *old, const struct table *new,
                 struct launches launches);

/* The rows that changed, with the plain percentage before the change of share. It borrows the diff's columns.
 */
void diff_for_people(struct table *changes, const struct table *diff);

#endif
