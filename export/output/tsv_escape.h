/* Users' names as cells of a tab-separated file. docs/tables.md gives the rules. */
#ifndef EXPORT_OUTPUT_TSV_ESCAPE_H
#define EXPORT_OUTPUT_TSV_ESCAPE_H

#include "export/base/sink.h"

/* Spreadsheets, awk and CSV readers keep what this writes as text, and gnuplot decodes it. */
void tsv_write_text(struct sink *out, const char *text);

#endif
