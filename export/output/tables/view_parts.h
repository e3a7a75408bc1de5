/* Columns that several views share. */
#ifndef EXPORT_OUTPUT_TABLES_VIEW_PARTS_H
#define EXPORT_OUTPUT_TABLES_VIEW_PARTS_H

#include "export/output/tables/label.h"
#include "export/output/tables/views.h"

/* The names of the columns that identify a method. Its source does so only in a Callgrind file. */
struct method_role {
    const char *name, *tier, *source, *module;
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

/* Adds `estimate`, by each row's method. */
void view_add_method_estimate(const struct view *view, struct table *table);

/* Sampled time. Both are NULL if the profile has none. */
struct time_columns {
    struct column *cpu_ns, *samples;
};

struct time_columns view_add_time(const struct view *view, struct table *table);
void time_columns_add(const struct time_columns *columns, uint32_t row, uint64_t cpu_ns, uint64_t samples);

/* Adds a column of nanoseconds for each unit of `count`, if there is time. */
void view_add_time_per(struct table *table, const char *name, const struct column *cpu_ns,
                       const struct column *count);

/* Adds a column for each of a Callgrind file's events, and returns the index of the first. */
uint32_t view_add_events(const struct view *view, struct table *table);
void view_add_costs(const struct view *view, struct table *table, uint32_t first_column, uint32_t row,
                    const struct profile_position *position);

/* Sorts by the first of those columns. */
void view_sort_by_events(struct table *table, uint32_t first_column);

/* Adds the columns that the user defined. `values_of` picks the numbers for this table's rows. */
void view_add_extras(const struct view *view, struct table *table,
                     const uint64_t *(*values_of)(const struct extra_column *));

/* A Callgrind file's stand-in for blocks. */
void view_positions(const struct view *view, struct table *table);

/* For an index into columns by method. */
static inline uint32_t view_method_or_none(const struct view *view, uint32_t method)
{
    return method == NONE ? view->profile->methods.count : method;
}

#endif
