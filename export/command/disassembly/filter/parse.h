/* From text to a filter. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_FILTER_PARSE_H
#define EXPORT_COMMAND_DISASSEMBLY_FILTER_PARSE_H

#include "export/command/disassembly/filter/scanner.h"

/*
 * Takes as much as makes a filter, which may refer to the `earlier` filters. The filter's origin must be
 * set. It may have no more than `node_limit` nodes.
 */
bool filter_parse(struct filter *filter, struct scanner *scanner, const struct filters *earlier,
                  uint32_t node_limit, struct error *error);

/* The filter with that name, or NONE. */
uint32_t filter_named(const struct filters *filters, struct token name);

#endif
