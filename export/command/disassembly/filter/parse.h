/* From text to a filter. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_FILTER_PARSE_H
#define EXPORT_COMMAND_DISASSEMBLY_FILTER_PARSE_H

#include "export/command/disassembly/filter/scanner.h"

/*
 * Consumes one filter, which may refer to the `earlier` ones and have up to `node_limit` nodes. The filter's
 * origin must already be set.
 */
bool filter_parse(struct filter *filter, struct scanner *scanner, const struct filters *earlier,
                  uint32_t node_limit, struct error *error);

/* The filter with that name, or NONE. */
uint32_t filter_named(const struct filters *filters, struct token name);

#endif
