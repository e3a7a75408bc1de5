/* Long names, cut so that what tells them apart is left. */
#ifndef EXPORT_OUTPUT_TABLES_SHORTEN_H
#define EXPORT_OUTPUT_TABLES_SHORTEN_H

#include "export/base/sink.h"

/* What stands for a cut, with Unicode and without. */
#define WIDE_GAP "\u2026"
#define NARROW_GAP ".."

/*
 * Writes at most `most` characters of the name, and a NUL. Template arguments go first, then parameters, and
 * then the early middle, since a qualified name ends with its own part. `gap` stands for each cut.
 */
void shorten_name(struct sink *out, const char *name, size_t most, const char *gap);

#endif
