/* What every writer for another tool starts from. */
#ifndef EXPORT_FORMATS_VIEWERS_SUBJECT_H
#define EXPORT_FORMATS_VIEWERS_SUBJECT_H

#include "export/analysis/callgraph.h"
#include "export/base/sink.h"

struct subject {
    const struct profile *profile;
    struct totals totals;
    struct callgraph graph;
    uint32_t measures; /* The graph's, less time if none was sampled. */
    uint32_t measure;  /* For the formats that hold only one. */
    char **labels; /* By method, and all different: the name, with kind, tier, module or file where needed. */
    ARRAY(const char *) caveats; /* Sentences to repeat wherever the format has room. */
};

/* `spell` gives a name's readable form, which it allocates. Close the subject whether or not this fails. */
bool subject_open(struct subject *subject, const struct profile *profile, char *(*spell)(const char *name),
                  struct error *error);
void subject_close(struct subject *subject);

/* Whether the method ran, called or was called. */
bool subject_shows(const struct subject *subject, uint32_t method);

/* Fails, naming the format, if some method's cost in the chosen measure is negative. */
bool subject_is_positive(const struct subject *subject, const char *format, struct error *error);

void cost_write(struct sink *out, cost value);

/* To a sink in memory: \ooo for whatever is not printable, and `instead` for each `unwanted` character. */
void label_write(struct sink *out, const char *label, char unwanted, char instead);

#endif
