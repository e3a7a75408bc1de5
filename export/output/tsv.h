/* A table as tab-separated values: one header row, exact numbers, and names that stay text. */
#ifndef EXPORT_OUTPUT_TSV_H
#define EXPORT_OUTPUT_TSV_H

#include "export/base/sink.h"
#include "export/output/tables/table.h"

/* Without a `header`, the rows continue an earlier table that has the same columns. */
void tsv_write(const struct table *table, bool header, struct sink *out);

#endif
