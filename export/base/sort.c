#include "export/base/sort.h"

enum {
    MOST_DIGIT_BITS = 11,
    AHEAD = 8, /* How many texts to fetch early. */
    FEW = 48   /* So many sort quicker by insertion. */
};

/* Half of a key. Most keys differ in only one half, and small items move faster. */
struct sort_item {
    uint32_t key, index;
};

struct radix_sorter {
    struct sort_item *items, *spare;
    uint32_t count;
    uint32_t starts[1 << MOST_DIGIT_BITS];
    struct sort_item memory[];
};

static void sort_by_digit(struct radix_sorter *sorter, int shift, uint32_t mask)
{
    struct sort_item *from = sorter->items, *to = sorter->spare;
    uint32_t count = sorter->count, *starts = memset(sorter->starts, 0, (mask + 1) * sizeof *starts);

    for (uint32_t i = 0; i < count; i++)
        starts[from[i].key >> shift & mask]++;
    for (uint32_t digit = 0, start = 0; digit <= mask; digit++) {
        start += starts[digit];
        starts[digit] = start - starts[digit];
    }
    for (uint32_t i = 0; i < count; i++)
        to[starts[from[i].key >> shift & mask]++] = from[i];
    sorter->items = to;
    sorter->spare = from;
}

/* A pass costs as much for each possible digit as for each item, so few items get short digits. */
static void sort_by_bits(struct radix_sorter *sorter, uint32_t varying)
{
    uint32_t mask = ((1U << MOST_DIGIT_BITS) - 1) & UINT32_MAX >> __builtin_clz(sorter->count);

    while (varying) {
        int shift = __builtin_ctz(varying);

        sort_by_digit(sorter, shift, mask);
        varying &= ~(mask << shift);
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

    struct radix_sorter *sorter = malloc(sizeof *sorter + 2 * (size_t)count * sizeof(struct sort_item));
    uint64_t first = key_of(indexes[0], context), varying = 0;

    if (!sorter)
        return false;
    sorter->items = sorter->memory;
    sorter->spare = sorter->memory + count;
    sorter->count = count;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t key = key_of(indexes[i], context);

        varying |= key ^ first;
        sorter->items[i] = (struct sort_item){(uint32_t)key, indexes[i]};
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
struct text_run {
    uint32_t *indexes;
    uint32_t count;
    size_t depth;
};

/* All but `texts` and `runs` are by place in the run that is being split. */
struct text_sorter {
    const char *const *texts;
    uint64_t *chunks;
    uint32_t *places, *indexes;
    ARRAY(struct text_run) runs;
};

static uint64_t chunk_at(const char *text)
{
    uint64_t chunk = 0;

    for (int shift = 56; shift >= 0 && *text; shift -= 8)
        chunk |= (uint64_t)(unsigned char)*text++ << shift;
    return chunk;
}

static uint64_t chunk_of(uint32_t place, const void *chunks)
{
    return ((const uint64_t *)chunks)[place];
}

/* False if the chunks are all the same. */
static bool fetch_chunks(struct text_sorter *sorter, struct text_run run)
{
    uint64_t varying = 0;

    for (uint32_t i = 0; i < run.count; i++) {
        if (i + 2 * AHEAD < run.count)
            __builtin_prefetch(&sorter->texts[run.indexes[i + 2 * AHEAD]]);
        if (i + AHEAD < run.count)
            __builtin_prefetch(sorter->texts[run.indexes[i + AHEAD]] + run.depth);
        sorter->chunks[i] = chunk_at(sorter->texts[run.indexes[i]] + run.depth);
        sorter->places[i] = i;
        varying |= sorter->chunks[i] ^ sorter->chunks[0];
    }
    return varying;
}

/* How many more bytes the run's texts agree in. */
static size_t shared_length(const char *const *texts, struct text_run run)
{
    const char *first = texts[run.indexes[0]] + run.depth;
    size_t shared = strlen(first);

    for (uint32_t i = 1; i < run.count; i++) {
        const char *text = texts[run.indexes[i]] + run.depth;

        if (strncmp(text, first, shared) != 0)
            for (shared = 0; text[shared] == first[shared];)
                shared++;
    }
    return shared;
}

static bool split_run(struct text_sorter *sorter, struct text_run run)
{
    const uint64_t *chunks = sorter->chunks;
    uint32_t *places = sorter->places;

    if (!fetch_chunks(sorter, run)) {
        run.depth += shared_length(sorter->texts, run);
        fetch_chunks(sorter, run);
    }
    if (!sort_indexes(places, run.count, chunk_of, chunks))
        return false;
    memcpy(sorter->indexes, run.indexes, run.count * sizeof *run.indexes);
    for (uint32_t first = 0, end = 0; first < run.count; first = end) {
        uint64_t chunk = chunks[places[first]];

        for (; end < run.count && chunks[places[end]] == chunk; end++)
            run.indexes[end] = sorter->indexes[places[end]];
        if (end - first > 1 && chunk & 0xff &&
            !array_push(&sorter->runs,
                        (struct text_run){run.indexes + first, end - first, run.depth + sizeof chunk}))
            return false;
    }
    return true;
}

bool sort_by_texts(uint32_t *indexes, uint32_t count, const char *const *texts)
{
    uint32_t ordered = 1;

    for (uint32_t i = 0; i < count; i++)
        indexes[i] = i;
    while (ordered < count && strcmp(texts[ordered - 1], texts[ordered]) <= 0)
        ordered++;
    if (ordered >= count)
        return true;

    uint64_t *memory = malloc(count * (sizeof(uint64_t) + 2 * sizeof(uint32_t)));

    if (!memory)
        return false;

    struct text_sorter sorter = {
        texts, memory, (uint32_t *)(memory + count), (uint32_t *)(memory + count) + count, {0}};
    bool sorted = split_run(&sorter, (struct text_run){indexes, count, 0});

    while (sorted && sorter.runs.count)
        sorted = split_run(&sorter, sorter.runs.at[--sorter.runs.count]);
    free(memory);
    array_free(&sorter.runs);
    return sorted;
}
