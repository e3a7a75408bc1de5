/* Radix sorts for lists of indexes. A profile may have millions of rows, and is sorted as its host exits. */
#ifndef EXPORT_BASE_SORT_H
#define EXPORT_BASE_SORT_H

#include "export/base/array.h"

/* Stable, smallest key first. Sorts by several keys run from the least significant. False without memory. */
bool sort_indexes(uint32_t *indexes, uint32_t count, uint64_t (*key_of)(uint32_t index, const void *context),
                  const void *context);

/* Fills `indexes` with those of the texts, in byte order and equal ones as they came. False without memory.
 */
bool sort_by_texts(uint32_t *indexes, uint32_t count, const char *const *texts);

#endif
