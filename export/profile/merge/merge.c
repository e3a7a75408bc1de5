/*
 * Adds one profile (the part) to another (the sum), a table at a time. Runs of one program list nearly the
 * same things in the same order, so every search first tries the row after the last one found.
 */
#include "export/profile/merge/merge.h"

#include "export/profile/merge/steps.h"
#include "export/profile/model/measure.h"
#include "export/profile/model/shape.h"
#include "export/profile/model/unit.h"

static bool same_text(const struct text *a, const struct text *b)
{
    return a->hash == b->hash && a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

static bool merge_texts(const struct merger *merger)
{
    struct profile *sum = merger->sum;
    uint32_t *numbers = merger->numbers.of[HOLDS_TEXT];

    for (text_id i = 1; i < index_text_count(merger->part); i++) {
        const struct text *text = &merger->part->index->texts.at[i];
        text_id guess = numbers[i - 1] + 1;

        if (guess < index_text_count(sum) && same_text(&sum->index->texts.at[guess], text))
            numbers[i] = guess;
        else
            numbers[i] = profile_intern_bytes(sum, text->bytes, text->size);
    }
    return !sum->out_of_memory || fail_memory(merger->error);
}

/*
 * Tries the row of the sum that follows the one matched last. Returns it if it has this key, and otherwise
 * NONE.
 */
static uint32_t guess_row(const struct merger *merger, enum table_id table, uint32_t row, const void *key)
{
    uint32_t guess = row ? merger->numbers.of[table][row - 1] + 1 : 0;

    if (guess < schema_rows(merger->sum, table)->count &&
        schema_compare(merger->sum, table, schema_row(merger->sum, table, guess), key) == 0)
        return guess;
    return NONE;
}

static uint32_t place_row(const struct merger *merger, enum table_id table, uint32_t row, const void *key)
{
    uint32_t guess = guess_row(merger, table, row, key);

    return merger->numbers.of[table][row] =
               guess != NONE ? guess : schema_find_or_add(merger->sum, table, key);
}

static void copy_row(const struct merger *merger, enum table_id table, uint32_t row, void *copy)
{
    memcpy(copy, schema_row(merger->part, table, row), schemas[table].row_size);
    for (const struct schema_field *field = schemas[table].fields; field->size; field++)
        if (field->holds <= HOLDS_TEXT)
            field_set(field, copy, field_renumbered(field, copy, &merger->numbers));
}

static bool merge_methods(const struct merger *merger)
{
    const text_id *texts = merger->numbers.of[HOLDS_TEXT];

    for (uint32_t i = 0; i < merger->part->methods.count; i++) {
        const struct profile_method *row = &merger->part->methods.at[i];
        struct profile_method method = {row->kind,          texts[row->module],
                                        texts[row->name],   texts[row->tier],
                                        texts[row->source], texts[row->tags],
                                        row->file_address,  texts[unit_of_method(merger->part, row)]};
        uint32_t index = place_row(merger, TABLE_METHODS, i, &method);

        if (index == NONE)
            return fail_memory(merger->error);
        index_describe_method(merger->sum, index, &method);
    }
    return true;
}

static void number_rows(const struct merger *merger, enum table_id table, struct span rows, uint32_t first)
{
    uint32_t *numbers = merger->numbers.of[table] + rows.first;

    for (uint32_t i = 0; i < rows.count; i++)
        numbers[i] = first + i;
}

/* Copies the part's rows in `span` to the end of the sum's table, and points `span` at the copies. */
static bool copy_rows(const struct merger *merger, enum table_id table, struct span *span)
{
    struct rows *rows = schema_rows(merger->sum, table);
    size_t needed = (size_t)rows->count + span->count;

    if (needed > rows->room && !array_grow(&rows->at, &rows->room, needed, schemas[table].row_size))
        return false;
    number_rows(merger, table, *span, rows->count);
    span_each (i, *span)
        copy_row(merger, table, i, schema_row(merger->sum, table, rows->count++));
    span->first = rows->count - span->count;
    return true;
}

static bool copy_opcodes(const struct merger *merger, struct span *opcodes)
{
    struct profile *sum = merger->sum;

    span_each (i, *opcodes)
        if (!array_push(&sum->opcodes, merger->numbers.of[HOLDS_TEXT][merger->part->opcodes.at[i]]))
            return false;
    opcodes->first = sum->opcodes.count - opcodes->count;
    return true;
}

static bool copy_code(const struct merger *merger, struct span *bytes)
{
    struct profile *sum = merger->sum;

    if (bytes->count &&
        !array_append(&sum->code_bytes, merger->part->code_bytes.at + bytes->first, bytes->count))
        return false;
    bytes->first = sum->code_bytes.count - bytes->count;
    return true;
}

static bool copy_shape(const struct merger *merger, struct profile_shape *shape)
{
    struct profile *sum = merger->sum;

    for (enum table_id table = TABLE_BLOCKS; table <= TABLE_LOCATIONS; table++)
        if (table_is_in_shapes(table) && !copy_rows(merger, table, shape_rows(shape, table)))
            return false;
    span_each (i, shape->blocks) {
        sum->blocks.at[i].shape = sum->shapes.count;
        if (!copy_opcodes(merger, &sum->blocks.at[i].opcodes))
            return false;
    }
    span_each (i, shape->codes)
        if (!copy_code(merger, &sum->codes.at[i].bytes))
            return false;
    return array_push(&sum->shapes, *shape);
}

static bool merge_shape(const struct merger *merger, uint32_t row)
{
    struct profile *sum = merger->sum;
    struct profile_shape shape = merger->part->shapes.at[row];

    shape.method = merger->numbers.of[TABLE_METHODS][shape.method];
    shape.source = merger->numbers.of[HOLDS_TEXT][shape.source];

    uint32_t index = guess_row(merger, TABLE_SHAPES, row, &shape);

    if (index == NONE)
        index = schema_find(sum, TABLE_SHAPES, &shape);
    merger->numbers.of[TABLE_SHAPES][row] = index == NONE ? sum->shapes.count : index;
    if (index == NONE)
        return copy_shape(merger, &shape) || fail_memory(merger->error);

    struct profile_shape *known = &sum->shapes.at[index];

    number_rows(merger, TABLE_BLOCKS, shape.blocks, known->blocks.first);
    number_rows(merger, TABLE_SITES, shape.sites, known->sites.first);
    number_rows(merger, TABLE_EDGES, shape.edges, known->edges.first);
    return shape_add(sum, known, merger->part, &shape, merger->error);
}

static bool merge_thread(const struct merger *merger, uint32_t row)
{
    const struct profile_thread *thread = &merger->part->threads.at[row];
    uint32_t index =
        profile_add_thread(merger->sum, merger->numbers.of[HOLDS_TEXT][thread->name], thread->serial);

    if (index == NONE)
        return fail_memory(merger->error);

    struct profile_thread *known = &merger->sum->threads.at[index];

    merger->numbers.of[TABLE_THREADS][row] = index;
    known->pooled |= thread->pooled;
    profile_count_add(&known->block_runs, thread->block_runs);
    profile_count_add(&known->instructions, thread->instructions);
    profile_count_add(&known->helper_calls, thread->helper_calls);
    return merge_thread_counts(merger, index, thread) || fail_memory(merger->error);
}

static bool row_overflows(const struct merger *merger, enum table_id table, const void *row, const char *what)
{
    const struct profile *sum = merger->sum;

    for (const struct schema_field *field = schemas[table].fields; field->size; field++)
        if (field->holds == TABLE_METHODS && field_get(field, row) != NONE)
            return fail_input(merger->error, "a count of %s in '%s' overflows 64 bits", what,
                              profile_text(sum, sum->methods.at[field_get(field, row)].name));
    return fail_input(merger->error, "a count of %s overflows 64 bits", what);
}

static bool add_costs(const struct merger *merger, enum table_id table, const void *known, const void *row)
{
    const struct profile *sum = merger->sum, *part = merger->part;

    for (uint32_t i = 0; i < profile_stored_measures(part); i++) {
        cost *total = &sum->costs.at[*schema_costs(table, known) + merger->measures[i]];

        *total += part->costs.at[*schema_costs(table, row) + i];
        if (*total > (cost)UINT64_MAX || *total < -(cost)UINT64_MAX)
            return row_overflows(merger, table, known, profile_measure(part, i).name);
    }
    return true;
}

static bool merge_summed_row(const struct merger *merger, enum table_id table, uint32_t row)
{
    const struct schema *schema = &schemas[table];
    union {
        struct profile_inline inlined;
        struct profile_exit exit;
        struct profile_link link;
        struct profile_stat stat;
        struct profile_call call;
        struct profile_time time;
        struct profile_frame frame;
        struct profile_position position;
        struct profile_jump jump;
        struct profile_tick tick;
    } copy;

    copy_row(merger, table, row, &copy);

    uint32_t index = place_row(merger, table, row, &copy);

    if (index == NONE)
        return fail_memory(merger->error);

    void *known = schema_row(merger->sum, table, index);

    for (const struct schema_field *field = schema->fields + schema->key_count; field->size; field++) {
        uint64_t total = field_get(field, known);

        if (!profile_count_add(&total, field_get(field, &copy)) && !profile_has_blocks(merger->sum))
            return row_overflows(merger, table, known, schema->name);
        field_set(field, known, total);
    }
    return !schema->costs_offset || add_costs(merger, table, known, &copy);
}

static bool merge_summed_rows(const struct merger *merger, enum table_id table)
{
    for (uint32_t i = 0; i < schema_rows(merger->part, table)->count; i++)
        if (!merge_summed_row(merger, table, i))
            return false;
    return true;
}

static bool merge_tables(const struct merger *merger)
{
    const struct profile *part = merger->part;
    bool merged = merge_methods(merger) && merge_summed_rows(merger, TABLE_INLINES);

    for (uint32_t i = 0; merged && i < part->shapes.count; i++)
        merged = merge_shape(merger, i);
    merged = merged && merge_summed_rows(merger, TABLE_EXITS);
    for (uint32_t i = 0; merged && i < part->threads.count; i++)
        merged = merge_thread(merger, i);
    for (enum table_id table = FIRST_SUMMED_TABLE; merged && table < TABLE_COUNT; table++)
        merged = merge_summed_rows(merger, table);
    return merged;
}

bool series_add(struct series *series, const struct profile *part, struct error *error)
{
    struct profile *sum = series->sum;
    struct merger merger = {.series = series, .sum = sum, .part = part, .error = error};
    bool merged = (renumbering_start(&merger.numbers, part) && !part->out_of_memory) || fail_memory(error);

    if (!series->begun)
        index_settle_units(sum);
    series->begun = true;
    merged = merged && merge_texts(&merger) && merge_header(&merger) && merge_tables(&merger);
    renumbering_free(&merger.numbers);
    free(merger.measures);
    return merged && (!sum->out_of_memory || fail_memory(error));
}

bool profile_merge(struct profile *sum, const struct profile *part, struct error *error)
{
    struct series series = {.sum = sum};
    bool added = series_add(&series, part, error), ended = series_end(&series);

    return added && (ended || fail_memory(error));
}
