/* Writers for other tools' formats. Each takes a sink in memory, and leaves its failure for the caller to
 * find. */
#ifndef EXPORT_FORMATS_VIEWERS_VIEWERS_H
#define EXPORT_FORMATS_VIEWERS_VIEWERS_H

#include "export/formats/viewers/briefing.h"

bool callgrind_write(const struct briefing *briefing, struct sink *out, struct error *error);

/* These two set *estimate if the stacks that they wrote are guesses. */
bool folded_write(const struct briefing *briefing, struct sink *out, bool *estimate, struct error *error);
bool pprof_write(const struct briefing *briefing, struct sink *out, bool *estimate, struct error *error);

/* Draws the `most` dearest methods. */
bool dot_write(const struct briefing *briefing, uint64_t most, struct sink *out, struct error *error);

#endif
