/* Valgrind's Callgrind format, and the dialects of Cachegrind and other producers. */
#ifndef EXPORT_COMMAND_INTERCHANGE_CALLGRIND_CALLGRIND_H
#define EXPORT_COMMAND_INTERCHANGE_CALLGRIND_CALLGRIND_H

#include "export/profile/model/profile.h"

/* How the `desc:` lines that carry a profile's notes begin. */
#define CALLGRIND_NOTE "Note: "
#define CALLGRIND_INCOMPLETE "Incomplete: "

/* Fills an empty profile from a file's bytes, gzipped or not, or leaves it empty. */
bool callgrind_read(struct profile *profile, const void *bytes, size_t size, struct error *error);

/* The same, but several times faster: each function has one position, with no line, address or jump. */
bool callgrind_read_functions(struct profile *profile, const void *bytes, size_t size, struct error *error);

#endif
