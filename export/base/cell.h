/* Users' names as cells of a tab-separated file. docs/tables.md gives the rules. */
#ifndef EXPORT_BASE_CELL_H
#define EXPORT_BASE_CELL_H

#include "export/base/sink.h"

/* Spreadsheets, awk and CSV readers keep what this writes as text, and gnuplot decodes it. */
void cell_write(struct sink *out, const char *text);

#endif
