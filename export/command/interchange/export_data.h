/* What every writer for another tool starts from. */
#ifndef EXPORT_COMMAND_INTERCHANGE_EXPORT_DATA_H
#define EXPORT_COMMAND_INTERCHANGE_EXPORT_DATA_H

#include "export/command/analysis/caveats.h"
#include "export/command/interchange/labels.h"
#include "export/profile/callgraph/callgraph.h"

struct export_data {
    const struct profile *profile;
    struct totals totals;
    struct callgraph graph;
    uint32_t measures;      /* The graph's, less time if none was sampled. */
    uint32_t measure;       /* For the formats that hold only one. */
    char **labels;          /* By method. */
    char **inline_labels;   /* By row of profile.inlines: its function's name. */
    struct caveats caveats; /* To repeat wherever the format has room. */
};

/* `spell` gives a name's readable form, which it allocates. Call export_data_close() whether or not this
 * fails. */
bool export_data_open(struct export_data *data, const struct profile *profile,
                      char *(*spell)(const char *name), struct error *error);
void export_data_close(struct export_data *data);

/* Whether the method ran, called or was called. */
bool export_data_shows(const struct export_data *data, uint32_t method);

/* Fails, naming the format, if some method's cost in the chosen measure is negative. */
bool export_data_is_positive(const struct export_data *data, const char *format, struct error *error);

void cost_write(struct sink *out, cost value);

#endif
