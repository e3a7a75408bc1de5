/* Writers for other tools' formats. Each writes to a sink in memory, whose error the caller must check. */
#ifndef EXPORT_COMMAND_INTERCHANGE_WRITERS_H
#define EXPORT_COMMAND_INTERCHANGE_WRITERS_H

#include "export/command/interchange/export_data.h"

bool callgrind_write(const struct export_data *data, struct sink *out, struct error *error);

/* These two set *estimate if the stacks that they wrote are guesses, or leave out callers. With `lines`, each
 * folded stack ends in its source line. */
bool folded_write(const struct export_data *data, bool lines, struct sink *out, bool *estimate,
                  struct error *error);
bool pprof_write(const struct export_data *data, struct sink *out, bool *estimate, struct error *error);

/* Draws the `most` methods with the highest inclusive costs. */
bool dot_write(const struct export_data *data, uint64_t most, struct sink *out, struct error *error);

/* Draws the `most` methods that exits and links pass through most, with those exits and links. */
bool traces_write(const struct export_data *data, uint64_t most, struct sink *out, struct error *error);

#endif
