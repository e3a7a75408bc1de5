/* Tables in GitHub's Markdown, for a pull request. */
#ifndef EXPORT_COMMAND_COMPARE_MARKDOWN_H
#define EXPORT_COMMAND_COMPARE_MARKDOWN_H

#include "export/base/sink.h"
#include "export/output/tables/table.h"

/* Writes users' text as a code span, in which it cannot be markup, a link or a mention. */
void markdown_write_code(struct sink *out, const char *text);

/* The first `rows` rows, with the columns that a wide terminal would show. */
void markdown_write_table(struct sink *out, const struct table *table, uint32_t rows);

#endif
