#include "export/model/order.h"

#include "export/model/index.h"

enum {
    FEW_ITEMS = 48,
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS
};

struct sorter {
    const struct profile *profile;
    struct order *order;
    struct sort_item *items, *spare;
};

static void sort_few(struct sort_item *items, uint32_t count)
{
    for (uint32_t i = 1, place; i < count; i++) {
        struct sort_item item = items[i];

        for (place = i; place && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

static void sort_by_digit(struct sort_item *to, const struct sort_item *from, uint32_t count, int shift)
{
    uint32_t places[DIGITS + 1] = {0};

    for (uint32_t i = 0; i < count; i++)
        places[(from[i].key >> shift) % DIGITS + 1]++;
    for (int digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    for (uint32_t i = 0; i < count; i++)
        to[places[(from[i].key >> shift) % DIGITS]++] = from[i];
}

/* A radix sort: qsort() took most of the time that writing a profile does. */
void order_sort(struct sort_item *items, struct sort_item *spare, uint32_t count)
{
    struct sort_item *from = items, *to = spare;
    uint64_t varying = 0;
    bool sorted = true;

    if (count <= FEW_ITEMS) {
        sort_few(items, count);
        return;
    }
    for (uint32_t i = 1; i < count; i++) {
        varying |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    for (int shift = 0; !sorted && shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS) {
            sort_by_digit(to, from, count, shift);
            from = to;
            to = from == items ? spare : items;
        }
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

static void mark_list(uint32_t *used, const text_id *texts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        used[texts[i]] = true;
}

static void mark_texts(uint32_t *used, const struct profile *profile)
{
    used[profile->program] = used[profile->unit] = used[profile->label] = true;
    mark_list(used, profile->notes.at, profile->notes.count);
    mark_list(used, profile->events.at, profile->events.count);
    mark_list(used, profile->declared_opcodes.at, profile->declared_opcodes.count);
    array_each (block, &profile->blocks)
        span_each (i, block->opcodes)
            used[profile->opcodes.at[i]] = true;
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        for (const struct field *field = schemas[table].fields; field->size; field++)
            if (field->holds == HOLDS_TEXT)
                for (uint32_t i = 0; i < schema_rows(profile, table)->count; i++)
                    used[field_get(field, schema_row(profile, table, i))] = true;
}

static int compare_texts(const void *a, const void *b, void *profile)
{
    return strcmp(profile_text(profile, ((const struct sort_item *)a)->row),
                  profile_text(profile, ((const struct sort_item *)b)->row));
}

static void order_texts(const struct sorter *sorter)
{
    struct order *order = sorter->order;
    uint32_t *numbers = order->numbers.of[HOLDS_TEXT], count = 0;

    mark_texts(numbers, sorter->profile);
    for (text_id text = 1; text < index_text_count(sorter->profile); text++)
        if (numbers[text])
            sorter->items[count++].row = text;
    qsort_r(sorter->items, count, sizeof *sorter->items, compare_texts, (void *)sorter->profile);
    numbers[0] = 0;
    for (uint32_t i = 0; i < count; i++) {
        order->rows.of[HOLDS_TEXT][i + 1] = sorter->items[i].row;
        numbers[sorter->items[i].row] = i + 1;
    }
    order->text_count = count + 1;
}

static void sort_by_field(const struct sorter *sorter, enum table_id table, const struct field *field,
                          struct span span)
{
    span_each (i, span) {
        const void *row = schema_row(sorter->profile, table, sorter->items[i].row);

        sorter->items[i].key = field_rank(field, field_renumbered(field, row, &sorter->order->numbers));
    }
    order_sort(sorter->items + span.first, sorter->spare, span.count);
}

/* The items from `first` on that have its key. */
static struct span equal_keys(const struct sort_item *items, uint32_t first, uint32_t count)
{
    struct span span = {first, 1};

    while (first + span.count < count && items[first + span.count].key == items[first].key)
        span.count++;
    return span;
}

static void sort_by_digest(const struct sorter *sorter, struct span span)
{
    static const struct field low = {offsetof(struct profile_shape, digest.low), 8, HOLDS_NUMBER, false},
                              high = {offsetof(struct profile_shape, digest.high), 8, HOLDS_NUMBER, false};

    sort_by_field(sorter, TABLE_SHAPES, &low, span);
    sort_by_field(sorter, TABLE_SHAPES, &high, span);
}

/* Gives the rows that are in this span of `items` their places, which are the same span. */
static void place_by_key(const struct sorter *sorter, enum table_id table, struct span span)
{
    for (int i = schemas[table].key_count; i--;)
        sort_by_field(sorter, table, &schemas[table].fields[i], span);
    if (table == TABLE_SHAPES)
        for (struct span ties = {0}; ties.first + ties.count < span.count;)
            if ((ties = equal_keys(sorter->items, ties.first + ties.count, span.count)).count > 1)
                sort_by_digest(sorter, ties);
    span_each (i, span) {
        sorter->order->rows.of[table][i] = sorter->items[i].row;
        sorter->order->numbers.of[table][sorter->items[i].row] = i;
    }
}

/* A frame's key holds its parent's place, so frames are placed one depth at a time. */
static void order_frames(const struct sorter *sorter)
{
    const struct profile_frame *frames = sorter->profile->frames.at;
    uint32_t count = sorter->profile->frames.count;
    struct sort_item *items = sorter->items;

    for (uint32_t i = 0; i < count; i++)
        items[i] = (struct sort_item){frames[i].parent == NONE ? 0 : items[frames[i].parent].key + 1, i};
    order_sort(items, sorter->spare, count);
    for (struct span level = {0}; level.first + level.count < count;) {
        level = equal_keys(items, level.first + level.count, count);
        place_by_key(sorter, TABLE_FRAMES, level);
    }
}

static void order_by_shape(const struct sorter *sorter, enum table_id table)
{
    const struct profile *profile = sorter->profile;
    struct order *order = sorter->order;

    for (uint32_t i = 0, place = 0; place < schema_rows(profile, table)->count; i++) {
        struct span rows = *shape_rows(&profile->shapes.at[order->rows.of[TABLE_SHAPES][i]], table);

        span_each (row, rows) {
            order->rows.of[table][place] = row;
            order->numbers.of[table][row] = place++;
        }
    }
}

static void order_table(const struct sorter *sorter, enum table_id table)
{
    uint32_t count = schema_rows(sorter->profile, table)->count;

    if (table == TABLE_FRAMES) {
        order_frames(sorter);
    } else if (!schemas[table].key_count) {
        order_by_shape(sorter, table);
    } else {
        for (uint32_t i = 0; i < count; i++)
            sorter->items[i].row = i;
        place_by_key(sorter, table, (struct span){0, count});
    }
}

bool order_compute(struct order *order, const struct profile *profile)
{
    size_t most = index_text_count(profile);

    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        if (schemas[table].key_count && schema_rows(profile, table)->count > most)
            most = schema_rows(profile, table)->count;
    *order = (struct order){0};

    struct sort_item *items = calloc(2 * most, sizeof *items);
    bool made =
        items && renumbering_start(&order->rows, profile) && renumbering_start(&order->numbers, profile);

    if (made) {
        struct sorter sorter = {profile, order, items, items + most};

        order_texts(&sorter);
        for (enum table_id table = 0; table < TABLE_COUNT; table++)
            order_table(&sorter, table);
    }
    free(items);
    return made;
}

void order_free(struct order *order)
{
    renumbering_free(&order->rows);
    renumbering_free(&order->numbers);
}
