#include "export/tables/sort.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS
};

/* Half of a key. Most keys differ in only one half, and small items move faster. */
struct item {
    uint32_t key, index;
};

struct sorter {
    struct item *items, *spare;
    uint32_t count;
    uint32_t starts[DIGITS];
    struct item memory[];
};

static void sort_by_digit(struct sorter *sorter, int shift)
{
    struct item *from = sorter->items, *to = sorter->spare;
    uint32_t count = sorter->count, *starts = memset(sorter->starts, 0, sizeof sorter->starts);

    for (uint32_t i = 0; i < count; i++)
        starts[from[i].key >> shift & (DIGITS - 1)]++;
    for (uint32_t digit = 0, start = 0; digit < DIGITS; digit++) {
        start += starts[digit];
        starts[digit] = start - starts[digit];
    }
    for (uint32_t i = 0; i < count; i++)
        to[starts[from[i].key >> shift & (DIGITS - 1)]++] = from[i];
    sorter->items = to;
    sorter->spare = from;
}

static void sort_by_bits(struct sorter *sorter, uint32_t varying)
{
    while (varying) {
        int shift = __builtin_ctz(varying);

        sort_by_digit(sorter, shift);
        varying &= ~((uint32_t)(DIGITS - 1) << shift);
    }
}

bool sort_indexes(uint32_t *indexes, uint32_t count, uint64_t (*key_of)(uint32_t index, const void *context),
                  const void *context)
{
    if (count < 2)
        return true;

    struct sorter *sorter = malloc(sizeof *sorter + 2 * (size_t)count * sizeof(struct item));
    uint64_t first = key_of(indexes[0], context), varying = 0;

    if (!sorter)
        return false;
    sorter->items = sorter->memory;
    sorter->spare = sorter->memory + count;
    sorter->count = count;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t key = key_of(indexes[i], context);

        varying |= key ^ first;
        sorter->items[i] = (struct item){(uint32_t)key, indexes[i]};
    }
    sort_by_bits(sorter, (uint32_t)varying);
    for (uint32_t i = 0; varying >> 32 && i < count; i++)
        sorter->items[i].key = (uint32_t)(key_of(sorter->items[i].index, context) >> 32);
    sort_by_bits(sorter, (uint32_t)(varying >> 32));
    for (uint32_t i = 0; varying && i < count; i++)
        indexes[i] = sorter->items[i].index;
    free(sorter);
    return true;
}
