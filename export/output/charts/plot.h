/*
 * Charts of tables, as a gnuplot script and the data file that it reads. gnuplot runs commands that it finds
 * in a script's strings, so every text that came from a user goes in the data file.
 */
#ifndef EXPORT_OUTPUT_CHARTS_PLOT_H
#define EXPORT_OUTPUT_CHARTS_PLOT_H

#include "export/output/tables/label.h"
#include "export/profile/callgraph/stacks.h"

#define PLOT_SCRIPT_NAME "plot.gp"
#define PLOT_DATA_NAME "plot.dat"

struct plot {
    struct sink script, data; /* In memory. */
    uint32_t datasets;
    const char *subject; /* What was profiled. */
    const char *unit;    /* What an instruction is, or "". */
    char suffix[40];     /* Of each chart's file name. */
    bool incomplete;
    demangler *demangle; /* It starts as outline_name(). */
};

/* What a chart shows. Each kind draws nothing if its first column is NULL or all zero. */
struct chart {
    const char *file; /* Without its extension. Only letters, digits, '-', '.' and '_' are kept. */
    const char *title;
    const struct table *table;
    struct column *const *columns;
    uint32_t column_count;
};

void plot_open(struct plot *plot, const struct profile *profile);
/* The charts that follow are of the `number`th unit of several, which is the profile's; or of all, for NULL.
 */
void plot_set_unit(struct plot *plot, const struct profile *profile, uint32_t number);
void plot_close(struct plot *plot);

/* The table's first rows, with a bar for each column: all on one scale, or each as a share of its total. */
void plot_bars(struct plot *plot, const struct chart *chart);
void plot_shares(struct plot *plot, const struct chart *chart);

/* The table's first rows, with a bar to either side for the one column's change from `old`. */
void plot_changes(struct plot *plot, const struct chart *chart, const struct column *old);

/* The table's first rows, each split among the columns. */
void plot_stacks(struct plot *plot, const struct chart *chart);

/* How much of the total the first n rows of each table hold. `blocks` may be NULL. */
void plot_coverage(struct plot *plot, const struct table *methods, const struct table *blocks);

/* The rates of the hottest methods in view_timeline(), stacked. */
void plot_timeline(struct plot *plot, const struct table *timeline);

/* The stacks, by the profile's first measure. False if memory ran out. */
bool plot_flame(struct plot *plot, const struct profile *profile, const struct stacks *stacks);

#endif
