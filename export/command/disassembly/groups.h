/* The rows of an array, grouped by one of their fields: each block's exits, say. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_GROUPS_H
#define EXPORT_COMMAND_DISASSEMBLY_GROUPS_H

#include "export/base/array.h"

struct groups {
    uint32_t *starts; /* For each key, where its group starts in `rows`. */
    uint32_t *rows;   /* Indexes of rows, group by group, in their original order. */
};

/* The field is a uint32_t below `keys`, or NONE for a row in no group. False if memory ran out. */
#define groups_build(groups, array, field, keys)                                \
    groups_build_from(groups, (array)->at, (array)->count, sizeof *(array)->at, \
                      offsetof(__typeof__(*(array)->at), field), keys)

bool groups_build_from(struct groups *groups, const void *rows, uint32_t count, size_t row_size,
                       size_t field_offset, uint32_t keys);
void groups_free(struct groups *groups);

/* The key's part of `rows`. */
static inline struct span group_of(const struct groups *groups, uint32_t key)
{
    return (struct span){groups->starts[key], groups->starts[key + 1] - groups->starts[key]};
}

#endif
