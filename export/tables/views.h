/* The tables that a profile can be seen as. docs/tables.md lists their columns. */
#ifndef EXPORT_TABLES_VIEWS_H
#define EXPORT_TABLES_VIEWS_H

#include "export/analysis/totals.h"
#include "export/tables/table.h"

/*
 * A further column for the method, block and thread tables. Each count adds its weight: a block's weight is
 * what one whole run of it is worth, and an exit's (zero or negative) takes back the part that did not run.
 * Weights do not depend on counts, so the same ones serve for any thread.
 */
struct weighted_column {
    const char *name;
    const int64_t *weights[CELL_KINDS]; /* By block, exit, site and edge; NULL for all zero. */
};

/* What the tables of one profile share. They borrow the profile's texts, and nothing from here. */
struct view {
    const struct profile *profile;
    struct totals totals;
    uint32_t *methods;      /* Every method, in an order that depends only on their identities. */
    uint32_t *method_rank;  /* Its inverse. */
    uint32_t *shapes;       /* Every shape: by method in that order, then most compiled first. */
    uint32_t *shape_number; /* Each shape's place among those of its method, from 0. */

    /* Optional; set these after view_open(). */
    const bool *chosen; /* By method: leaves out what the others did. */
    const struct weighted_column *extras;
    uint32_t extra_count;
};

bool view_open(struct view *view, const struct profile *profile, struct error *error);
void view_close(struct view *view);

/* Each fills a new table, hottest row first. Test it with table_check(), and free it either way. */
void view_methods(const struct view *view, struct table *table);
void view_blocks(const struct view *view, struct table *table);
void view_helpers(const struct view *view, struct table *table);
void view_threads(const struct view *view, struct table *table);
void view_opcodes(const struct view *view, struct table *table);
void view_edges(const struct view *view, struct table *table);
void view_calls(const struct view *view, struct table *table);
void view_time(const struct view *view, struct table *table);     /* All sampled time, by where it went. */
void view_timeline(const struct view *view, struct table *table); /* Earliest interval first. */

#endif
