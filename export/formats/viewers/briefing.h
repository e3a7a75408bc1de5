/* What every writer for another tool starts from. */
#ifndef EXPORT_FORMATS_VIEWERS_BRIEFING_H
#define EXPORT_FORMATS_VIEWERS_BRIEFING_H

#include "export/analysis/callgraph.h"
#include "export/analysis/caveats.h"
#include "export/formats/viewers/labels.h"

struct briefing {
    const struct profile *profile;
    struct totals totals;
    struct callgraph graph;
    uint32_t measures;      /* The graph's, less time if none was sampled. */
    uint32_t measure;       /* For the formats that hold only one. */
    char **labels;          /* By method. */
    struct caveats caveats; /* To repeat wherever the format has room. */
};

/* `spell` gives a name's readable form, which it allocates. Close the briefing whether or not this fails. */
bool briefing_open(struct briefing *briefing, const struct profile *profile, char *(*spell)(const char *name),
                   struct error *error);
void briefing_close(struct briefing *briefing);

/* Whether the method ran, called or was called. */
bool briefing_shows(const struct briefing *briefing, uint32_t method);

/* Fails, naming the format, if some method's cost in the chosen measure is negative. */
bool briefing_is_positive(const struct briefing *briefing, const char *format, struct error *error);

void cost_write(struct sink *out, cost value);

#endif
