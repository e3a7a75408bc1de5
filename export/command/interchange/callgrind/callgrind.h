/* Valgrind's Callgrind format, and the dialects of Cachegrind and other producers. */
#ifndef EXPORT_COMMAND_INTERCHANGE_CALLGRIND_CALLGRIND_H
#define EXPORT_COMMAND_INTERCHANGE_CALLGRIND_CALLGRIND_H

#include "export/profile/model/profile.h"

/* How the `desc:` lines that carry a profile's notes begin. */
#define CALLGRIND_NOTE "Note: "
#define CALLGRIND_INCOMPLETE "Incomplete: "

/* The `desc:` lines that stand for PROFILE_OUTERMOST_COSTS and PROFILE_GUESSED_COSTS. */
#define CALLGRIND_OUTERMOST "Calls: A call to a function that is already active has no cost."
#define CALLGRIND_GUESSED "Calls: Inclusive costs are lower bounds, and their shares by caller are estimates."

/* Fills an empty profile from a file's bytes, gzipped or not, or leaves it empty. */
bool callgrind_read(struct profile *profile, const void *bytes, size_t size, struct error *error);

/* The same, but several times faster: each function has one position, with no line, address or jump. */
bool callgrind_read_functions(struct profile *profile, const void *bytes, size_t size, struct error *error);

#endif
