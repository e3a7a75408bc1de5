/* From text to a filter. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_FILTER_PARSE_H
#define EXPORT_COMMAND_DISASSEMBLY_FILTER_PARSE_H

#include "export/command/disassembly/filter/scanner.h"

/*
 * Takes as much as makes a filter, which may refer to the `earlier` counters. The filter's origin must be
 * set. It may have no more than `node_limit` nodes.
 */
bool filter_parse(struct filter *filter, struct scanner *scanner, const struct counters *earlier,
                  uint32_t node_limit, struct error *error);

/* The counter with that name, or NONE. */
uint32_t counter_named(const struct counters *counters, struct token name);

#endif
