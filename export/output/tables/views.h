/* The tables that a profile can be seen as. docs/tables.md lists their columns. */
#ifndef EXPORT_OUTPUT_TABLES_VIEWS_H
#define EXPORT_OUTPUT_TABLES_VIEWS_H

#include "export/output/tables/table.h"
#include "export/profile/callgraph/callgraph.h"

/* A further count for the method, block and thread tables. */
struct extra_column {
    const char *name;
    const uint64_t *methods, *blocks, *threads; /* One for each of the profile's. */
    const bool *method_estimates, *block_estimates;
    bool estimate; /* Any of them is. */
};

/* What the tables of one profile share. They borrow the profile's texts, and nothing from here. */
struct view {
    const struct profile *profile;
    struct totals totals;
    uint32_t *methods;      /* Every method, in an order that depends only on their identities. */
    uint32_t *method_rank;  /* Its inverse, and one more entry, for no method. */
    uint32_t *shapes;       /* Every shape: by method in that order, then by identity. */
    bool fragments;         /* Some shapes start in mid-method, so people know a block by its offset. */
    uint32_t *shape_number; /* Each shape's place among those of its method, from 0. */

    /* Optional; set them after view_open(). */
    const struct callgraph *graph; /* Gives view_methods() and view_time() their NAME_inclusive columns. */
    const bool *chosen;            /* By method, for view_hide_unchosen(). */
    bool pairs_shapes;             /* Its tables are for a diff, and so need a key for each shape. */
    const struct extra_column *extras;
    uint32_t extra_count;
};

bool view_open(struct view *view, const struct profile *profile, struct error *error);
void view_close(struct view *view);

/* A view for each unit that a profile's instructions have. With just one, that is the profile's own view. */
struct unit_views {
    const struct view *at;
    uint32_t count;
    struct view *views; /* What it owns. */
    struct profile *profiles;
};

/* Close it whether or not this fails. */
bool unit_views_open(struct unit_views *units, const struct view *whole, struct error *error);
void unit_views_close(struct unit_views *units);

/*
 * Each fills a new table, hottest row first. Test it with table_check(), and free it either way. Those that
 * add up instructions need a view of one unit.
 */
void view_methods(const struct view *view, struct table *table);
void view_blocks(const struct view *view, struct table *table);
void view_helpers(const struct view *view, struct table *table);
void view_helper_totals(const struct view *view, struct table *table); /* From all callers. */
void view_threads(const struct view *view, struct table *table);
void view_opcodes(const struct view *view, struct table *table);
void view_edges(const struct view *view, struct table *table);
void view_calls(const struct view *view, struct table *table);
void view_time(const struct view *view, struct table *table);     /* All sampled time, by where it went. */
void view_timeline(const struct view *view, struct table *table); /* Earliest interval first. */

void view_exits(const struct view *view, struct table *table);
void view_reasons(const struct view *view, struct table *table);
void view_links(const struct view *view, struct table *table);
void view_stats(const struct view *view, struct table *table);
void view_lines(const struct view *view, struct table *table);
void view_files(const struct view *view, struct table *table);
void view_functions(const struct view *view,
                    struct table *table); /* Inlined code counts where it was written. */
void view_tiers(const struct view *view, struct table *table);
void view_modules(const struct view *view, struct table *table);

/* Adds NAME_inclusive to a table of methods, for each of the graph's first `measures` that the table has. */
void view_add_inclusive(const struct view *view, const struct callgraph *graph, uint32_t measures,
                        struct table *table);

/* Adds `unit` to a table that lacks it, if the profile is one unit's part of another. */
void view_add_unit(const struct view *view, struct table *table);

/* Hides the rows that name methods, none of which is chosen, and those of a unit that was left out. */
void view_hide_unchosen(const struct view *view, struct table *table);

/* How often one method executed one kind of instruction. */
struct mix_row {
    uint32_t method;
    bool estimate;
    const char *name;
    uint64_t instructions;
};

/* A table of such rows, with their names in the column `heading`. */
void view_mix_rows(const struct view *view, const struct mix_row *rows, uint32_t count, const char *heading,
                   struct table *table);
void view_opcodes_per_method(const struct view *view, struct table *table);

#endif
