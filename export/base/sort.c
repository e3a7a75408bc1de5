#include "export/base/sort.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    FEW = 48 /* So many sort quicker by insertion. */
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

static void sort_few(uint32_t *indexes, uint32_t count, uint64_t (*key_of)(uint32_t, const void *),
                     const void *context)
{
    uint64_t keys[FEW];

    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = indexes[i], place = i;
        uint64_t key = key_of(index, context);

        for (; place && keys[place - 1] > key; place--) {
            keys[place] = keys[place - 1];
            indexes[place] = indexes[place - 1];
        }
        keys[place] = key;
        indexes[place] = index;
    }
}

static bool is_sorted(const uint32_t *indexes, uint32_t count, uint64_t (*key_of)(uint32_t, const void *),
                      const void *context)
{
    uint64_t before = 0;

    for (uint32_t i = 0; i < count; i++) {
        uint64_t key = key_of(indexes[i], context);

        if (key < before)
            return false;
        before = key;
    }
    return true;
}

bool sort_indexes(uint32_t *indexes, uint32_t count, uint64_t (*key_of)(uint32_t index, const void *context),
                  const void *context)
{
    if (count <= FEW)
        sort_few(indexes, count, key_of, context);
    if (count <= FEW || is_sorted(indexes, count, key_of, context))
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
    for (uint32_t i = 0; i < count; i++)
        indexes[i] = sorter->items[i].index;
    free(sorter);
    return true;
}

/* ---- Texts, eight bytes at a time, so that each is fetched from memory a few times and not log(n) ---- */

/* Indexes whose texts agree in their first `depth` bytes. */
struct run {
    uint32_t *indexes;
    uint32_t count;
    size_t depth;
};

struct text_sorter {
    const char *const *texts;
    uint64_t *chunks; /* By index. */
    ARRAY(struct run) runs;
};

static uint64_t chunk_at(const char *text)
{
    uint64_t chunk = 0;

    for (int shift = 56; shift >= 0 && *text; shift -= 8)
        chunk |= (uint64_t)(unsigned char)*text++ << shift;
    return chunk;
}

static uint64_t chunk_of(uint32_t index, const void *chunks)
{
    return ((const uint64_t *)chunks)[index];
}

static void sort_few_texts(const char *const *texts, struct run run)
{
    for (uint32_t i = 1; i < run.count; i++) {
        uint32_t index = run.indexes[i], place = i;

        for (; place && strcmp(texts[run.indexes[place - 1]] + run.depth, texts[index] + run.depth) > 0;
             place--)
            run.indexes[place] = run.indexes[place - 1];
        run.indexes[place] = index;
    }
}

static bool split_run(struct text_sorter *sorter, struct run run)
{
    uint64_t *chunks = sorter->chunks;

    for (uint32_t i = 0; i < run.count; i++)
        chunks[run.indexes[i]] = chunk_at(sorter->texts[run.indexes[i]] + run.depth);
    if (!sort_indexes(run.indexes, run.count, chunk_of, chunks))
        return false;
    for (uint32_t first = 0, end = 0; first < run.count; first = end) {
        uint64_t chunk = chunks[run.indexes[first]];

        while (end < run.count && chunks[run.indexes[end]] == chunk)
            end++;
        if (end - first > 1 && chunk & 0xff &&
            !array_push(&sorter->runs,
                        (struct run){run.indexes + first, end - first, run.depth + sizeof chunk}))
            return false;
    }
    return true;
}

bool sort_by_texts(uint32_t *indexes, uint32_t count, const char *const *texts)
{
    struct text_sorter sorter = {texts, .chunks = malloc((count + 1UL) * sizeof *sorter.chunks)};
    bool sorted = sorter.chunks && array_push(&sorter.runs, (struct run){indexes, count, 0});

    for (uint32_t i = 0; i < count; i++)
        indexes[i] = i;
    while (sorted && sorter.runs.count) {
        struct run run = sorter.runs.at[--sorter.runs.count];

        if (run.count <= FEW)
            sort_few_texts(texts, run);
        else
            sorted = split_run(&sorter, run);
    }
    free(sorter.chunks);
    array_free(&sorter.runs);
    return sorted;
}
