/* Columns that several views share. */
#ifndef EXPORT_OUTPUT_TABLES_VIEW_PARTS_H
#define EXPORT_OUTPUT_TABLES_VIEW_PARTS_H

#include "export/output/tables/label.h"
#include "export/output/tables/views.h"
#include "export/profile/model/method_label.h"
#include "export/profile/model/unit.h"

/* The names of the columns that identify a method.  */
struct method_role {
    const char *name, *qualifiers[QUALIFIERS];
};

extern const struct method_role role_method, role_caller, role_callee;

/* Starts a table with room for each row's method in `method_of`. False if memory ran out. */
bool view_start(struct table *table, uint32_t rows);

/* Starts a table whose rows are the methods, in their fixed order. False if memory ran out. */
bool view_start_methods(const struct view *view, struct table *table);

/* Columns for each row's method in `methods`. They have one further cell, for no method. */
struct column *view_add_name(const struct view *view, struct table *table, const char *name,
                             const uint32_t *methods);
void view_add_qualifiers(const struct view *view, struct table *table, const struct method_role *role,
                         const uint32_t *methods);

/* Both of the above. Returns the name's column. */
struct column *view_add_method(const struct view *view, struct table *table, const struct method_role *role,
                               const uint32_t *methods);

/* Calls table_add_estimate() if the profile has blocks, since only their counts can be estimates. */
void view_add_estimate(const struct view *view, struct table *table, const uint32_t *group_of,
                       uint32_t groups);

/* Adds `estimate`, by each row's method. */
void view_add_method_estimate(const struct view *view, struct table *table);

/* Sampled time. Both are NULL if the profile has none. */
struct time_columns {
    struct column *cpu_ns, *samples;
};

struct time_columns view_add_time(const struct view *view, struct table *table);
void time_columns_add(const struct time_columns *columns, uint32_t row, uint64_t cpu_ns, uint64_t samples);

/* Makes the columns' shares be of all the sampled time, for a table that holds only some of it. */
void time_columns_share_all(const struct time_columns *columns, const struct view *view);

/* Adds a column of nanoseconds for each unit of `count`, if there is time. */
void view_add_time_per(struct table *table, const char *name, const struct column *cpu_ns,
                       const struct column *count);

/* The table's row that a position's costs belong to, or NONE. */
typedef uint32_t position_row(const struct profile_position *position);

/* Adds a column for each stored measure, if there are any, and sorts by the first. Each position's costs go
 * to the row that `row_of` gives or, if that is NULL, to its entry in `rows`. */
void view_add_stored(const struct view *view, struct table *table, position_row *row_of,
                     const uint32_t *rows);

/* A measure's inclusive costs, with their bounds. */
struct inclusive_columns {
    struct column *figure, *low, *high;
    cost total;
};

struct inclusive_columns view_add_inclusive_columns(const struct view *view, const struct callgraph *graph,
                                                    uint32_t measure, struct table *table);
void inclusive_columns_set(const struct inclusive_columns *columns, uint32_t row, struct bounds bounds);

/* Adds the column that lists which columns are estimates. */
void view_list_estimated_columns(struct table *table);

enum extra_rows {
    EXTRA_METHODS,
    EXTRA_BLOCKS,
    EXTRA_THREADS
};

/* Adds the columns that the user defined. */
void view_add_extras(const struct view *view, struct table *table, enum extra_rows rows);

/* Adds the columns that tell apart each row's shape, and then its method's qualifiers. */
void view_add_shapes(const struct view *view, struct table *table, const uint32_t *shape_of,
                     unsigned digest_flags);

/* Whether the shape has any of these flags, or its method's totals are saturated. */
static inline bool view_shape_is_estimate(const struct view *view, uint32_t index, uint32_t flags)
{
    const struct profile_shape *shape = &view->profile->shapes.at[index];

    return shape->flags & flags || view->totals.methods[shape->method].saturated;
}

/* For tables that sum over methods, and so cannot hide them afterwards. */
static inline bool view_includes(const struct view *view, uint32_t method)
{
    return (!view->chosen || view->chosen[method]) && unit_includes(view->profile, method);
}

/* A column of the profile's texts with one cell for each, so that one that many rows share is handled once.
 */
struct column *view_add_texts(const struct profile *profile, struct table *table, const char *name,
                              unsigned flags);

static inline void view_set_text(const struct profile *profile, struct column *texts, uint32_t row,
                                 text_id text)
{
    if (!texts)
        return;
    ((text_id *)texts->group_of)[row] = text;
    if (text && !texts->cells[text].text)
        column_set_text(texts, text, profile_text(profile, text));
}

/* Sets a new cell, or makes it blank for line 0. */
static inline void column_set_line(struct column *column, uint32_t row, uint32_t line)
{
    column_set_index(column, row, line ? line : NONE);
}

/* For an index into columns by method. */
static inline uint32_t view_method_or_none(const struct view *view, uint32_t method)
{
    return method == NONE ? view->profile->methods.count : method;
}

#endif
