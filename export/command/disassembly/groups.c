/* Groups rows with a counting sort. */
#include "export/command/disassembly/groups.h"

static uint32_t key_at(const void *rows, size_t offset)
{
    uint32_t key;

    memcpy(&key, (const char *)rows + offset, sizeof key);
    return key;
}

bool groups_build_from(struct groups *groups, const void *rows, uint32_t count, size_t row_size,
                       size_t field_offset, uint32_t keys)
{
    uint32_t *starts = groups->starts = calloc((size_t)keys + 2, sizeof *starts);

    groups->rows = calloc((size_t)count + 1, sizeof *groups->rows);
    if (!starts || !groups->rows)
        return false;
    for (uint32_t row = 0; row < count; row++) {
        size_t key = key_at(rows, row * row_size + field_offset);

        if (key != NONE)
            starts[key + 2]++;
    }
    for (size_t key = 0; key < keys; key++)
        starts[key + 2] += starts[key + 1];
    /* Filling moves each start up to the next one, which is why they were put one place late. */
    for (uint32_t row = 0; row < count; row++) {
        size_t key = key_at(rows, row * row_size + field_offset);

        if (key != NONE)
            groups->rows[starts[key + 1]++] = row;
    }
    return true;
}

void groups_free(struct groups *groups)
{
    free(groups->starts);
    free(groups->rows);
}
