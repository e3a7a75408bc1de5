/* How a total changed between two profiles, and whether that passes the limit of `iprof diff --fail-above`.
 */
#ifndef EXPORT_COMMAND_COMPARE_GATE_H
#define EXPORT_COMMAND_COMPARE_GATE_H

#include "export/base/sink.h"
#include "export/command/compare/diff.h"

struct growth {
    const char *what, *method; /* `method` is NULL for a total over several. */
    cost totals[SIDES];
    struct launches launches;
    bool estimate;
    bool unknown; /* One of the totals is only bounded. */
};

/* Runs that do not say which launch they came from are each taken for one. */
struct launches launches_of(const struct profile *old, const struct profile *new);

/* Why the profile's totals cannot be judged, as in "is incomplete"; or NULL. */
const char *gate_objection(const struct profile *profile);

/* The sums of a column over the rows that each table shows. `method` names the only row, or is NULL. */
struct growth growth_of(const struct table tables[SIDES], const char *column, const char *method,
                        struct launches launches);

/* "instructions went from 100 to 110 (+10.00%)". `unit` may be NULL. */
void growth_describe(struct sink *out, const struct growth *growth, const char *unit);

/* Whether it grew, per launch, by more than a percentage from percent_option(). */
bool growth_passes(const struct growth *growth, const char *limit);

#endif
