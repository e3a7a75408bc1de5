/* A radix sort for lists of indexes. A table may have millions of rows, and is sorted as its host exits. */
#ifndef EXPORT_TABLES_SORT_H
#define EXPORT_TABLES_SORT_H

#include "export/base/array.h"

/* Stable, smallest key first. Sorts by several keys run from the least significant. False without memory. */
bool sort_indexes(uint32_t *indexes, uint32_t count, uint64_t (*key_of)(uint32_t index, const void *context),
                  const void *context);

#endif
