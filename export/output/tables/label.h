/* What people call a table's row: its key columns in one phrase, such as "fib #3 [jit] (libm.so)". */
#ifndef EXPORT_OUTPUT_TABLES_LABEL_H
#define EXPORT_OUTPUT_TABLES_LABEL_H

#include "export/base/sink.h"
#include "export/output/tables/table.h"

/* Gives a string to free, or NULL to leave the name as it is. */
typedef char *demangler(const char *name);

struct labeller {
    const struct table *table;
    demangler *demangle; /* May be NULL. */
    uint64_t columns;    /* A bit for each that labels use. */
    struct sink text;
};

struct labeller labeller_open(const struct table *table, demangler *demangle);
struct labeller labeller_open_bare(const struct table *table,
                                   demangler *demangle); /* Without modules and files. */
void labeller_close(struct labeller *labeller);

/* Valid until the next call. It holds users' bytes as they are. "" if memory ran out. */
const char *labeller_text(struct labeller *labeller, uint32_t row);

/* Says, for each of the first `rows` shown, whether no other row has its label. False if memory ran out. */
bool labeller_find_unique(const struct labeller *labeller, uint32_t rows, bool *unique);

/* What a column of labels is headed with. */
const char *table_label_heading(const struct table *table);

/* Has labels show the column between `before` and `after`. Returns it. */
struct column *column_enclose(struct column *column, const char *before, const char *after);

/* Whether one of the column's texts is a path, and the text without its folders if so. */
bool column_holds_path(const struct column *column, const char *text);
const char *column_short_text(const struct column *column, const char *text);

#endif
