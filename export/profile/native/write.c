/* Writes profile.iprof, with its texts and rows in the order that order.c gives. */
#include "export/profile/native/native.h"

#include "export/base/sort.h"
#include "export/profile/model/index.h"
#include "export/profile/native/coding.h"
#include "export/profile/native/order.h"

#include <errno.h>

enum {
    AHEAD = 16 /* How many texts to fetch early. */
};

struct native_writer {
    const struct profile *profile;
    struct order order;
    struct sink out;
    uint64_t held[GROUP_VALUES]; /* The part of a list that is not yet written. */
    uint32_t held_count;
};

static void list_end(struct native_writer *writer)
{
    if (writer->held_count)
        group_put(&writer->out, writer->held, writer->held_count);
    writer->held_count = 0;
}

static void list_add(struct native_writer *writer, uint64_t value)
{
    writer->held[writer->held_count++] = value;
    if (writer->held_count == GROUP_VALUES)
        list_end(writer);
}

static const void *row_in_place(const struct native_writer *writer, enum table_id table, uint32_t place)
{
    return schema_row(writer->profile, table, writer->order.rows.of[table][place]);
}

static uint32_t text_number(const struct native_writer *writer, text_id text)
{
    return writer->order.numbers.of[HOLDS_TEXT][text];
}

/* Keys to fill in, and the order to write them in. */
struct keys {
    uint64_t *at;
    uint32_t *order;
    uint32_t count; /* 0 if memory ran out. */
};

static struct keys keys_make(struct native_writer *writer, uint32_t count)
{
    uint64_t *memory = calloc(count + 1UL, sizeof(uint64_t) + sizeof(uint32_t));

    if (!memory) {
        writer->out.error = ENOMEM;
        return (struct keys){0};
    }

    struct keys keys = {memory, (uint32_t *)(memory + count), count};

    for (uint32_t i = 0; i < count; i++)
        keys.order[i] = i;
    return keys;
}

static uint64_t key_at(uint32_t index, const void *keys)
{
    return ((const uint64_t *)keys)[index];
}

static void keys_sort(struct native_writer *writer, struct keys keys)
{
    if (!sort_indexes(keys.order, keys.count, key_at, keys.at))
        writer->out.error = ENOMEM;
}

/* Writes the number of keys and then the keys, and frees them. */
static void write_keys(struct native_writer *writer, struct keys keys, bool sorted)
{
    if (sorted)
        keys_sort(writer, keys);
    number_put(&writer->out, keys.count);
    for (uint32_t i = 0; i < keys.count; i++)
        list_add(writer, keys.at[keys.order[i]]);
    list_end(writer);
    free(keys.at);
}

static void write_text_list(struct native_writer *writer, const text_id *texts, uint32_t count, bool sorted)
{
    struct keys keys = keys_make(writer, count);

    for (uint32_t i = 0; i < keys.count; i++)
        keys.at[i] = text_number(writer, texts[i]);
    write_keys(writer, keys, sorted);
}

static void write_ids(struct native_writer *writer, const uint64_t *ids, uint32_t count)
{
    struct keys keys = keys_make(writer, count);

    for (uint32_t i = 0; i < keys.count; i++)
        keys.at[i] = ids[i];
    write_keys(writer, keys, true);
}

static void write_texts(struct native_writer *writer)
{
    const uint32_t *order = writer->order.rows.of[HOLDS_TEXT], count = writer->order.text_count;

    number_put(&writer->out, count - 1);
    for (uint32_t i = 1; i < count; i++) {
        const struct text *texts = writer->profile->index->texts.at;

        if (i + 2 * AHEAD < count) {
            __builtin_prefetch(&texts[order[i + 2 * AHEAD]]);
            __builtin_prefetch(texts[order[i + AHEAD]].bytes);
        }
        sink_bytes(&writer->out, texts[order[i]].bytes, texts[order[i]].size + 1UL);
    }
}

static void write_description(struct native_writer *writer)
{
    const struct profile *profile = writer->profile;

    number_put(&writer->out, text_number(writer, profile->program));
    number_put(&writer->out, text_number(writer, profile->unit));
    number_put(&writer->out, text_number(writer, profile->label));
    number_put(&writer->out, profile->flags);
    number_put(&writer->out, profile->runs);
    number_put(&writer->out, profile->whole);
    write_ids(writer, profile->members.at, profile->members.count);
    write_text_list(writer, profile->notes.at, profile->notes.count, true);
    write_text_list(writer, profile->declared_opcodes.at, profile->declared_opcodes.count, true);
    write_text_list(writer, profile->events.at, profile->events.count, false);
    write_ids(writer, profile->launch ? &profile->launch : profile->launches.at,
              profile_launch_count(profile));
}

static void write_costs(struct native_writer *writer, enum table_id table, struct span places)
{
    for (uint32_t event = 0; event < writer->profile->events.count; event++) {
        for (int signs = 0; signs < 2; signs++) {
            span_each (i, places) {
                cost value =
                    writer->profile->costs.at[*schema_costs(table, row_in_place(writer, table, i)) + event];

                list_add(writer, signs ? value < 0 : (uint64_t)(cost_magnitude(value)));
            }
            list_end(writer);
        }
    }
}

static void write_rows(struct native_writer *writer, enum table_id table, struct span places)
{
    const void *rows[GROUP_VALUES];

    for (uint32_t i = 0; i < places.count; i++)
        __builtin_prefetch(rows[i] = row_in_place(writer, table, places.first + i));
    for (const struct schema_field *shared = schemas[table].fields; shared->size; shared++) {
        const struct schema_field field = *shared; /* A copy, which the stores below cannot alias. */

        if (field.only_version && field.only_version != NATIVE_VERSION)
            continue;
        for (uint32_t i = 0; i < places.count; i++)
            writer->held[i] = field_rank(&field, field_renumbered(&field, rows[i], &writer->order.numbers));
        group_put(&writer->out, writer->held, places.count);
    }
    if (schemas[table].costs_offset)
        write_costs(writer, table, places);
}

static void write_table(struct native_writer *writer, enum table_id table)
{
    uint32_t count = schema_rows(writer->profile, table)->count;

    number_put(&writer->out, count);
    for (uint32_t first = 0; first < count; first += group_size(first, count))
        write_rows(writer, table, (struct span){first, group_size(first, count)});
}

static void write_opcodes_and_code(struct native_writer *writer)
{
    const struct profile *profile = writer->profile;

    for (uint32_t i = 0; profile->opcodes.count && i < profile->blocks.count; i++) {
        const struct profile_block *block = row_in_place(writer, TABLE_BLOCKS, i);

        span_each (opcode, block->opcodes)
            list_add(writer, text_number(writer, profile->opcodes.at[opcode]));
    }
    list_end(writer);
    for (uint32_t i = 0; i < profile->codes.count; i++) {
        const struct profile_code *code = row_in_place(writer, TABLE_CODES, i);

        if (code->bytes.count)
            sink_bytes(&writer->out, profile->code_bytes.at + code->bytes.first, code->bytes.count);
    }
}

/* Whether the threads' per-thread counts of this kind add up to its totals. */
static bool thread_counts_are_complete(struct native_writer *writer, enum count_kind kind)
{
    const struct profile *profile = writer->profile;
    uint32_t count = schema_rows(profile, count_table(kind))->count;

    if (!count)
        return true;

    uint64_t *sums = calloc(count + 1UL, sizeof *sums);
    bool complete = sums;

    if (!sums)
        writer->out.error = ENOMEM;
    array_each (thread, &profile->threads)
        array_each (per_thread, &thread->counts)
            if (complete && per_thread->kind == kind)
                complete = profile_count_add(&sums[per_thread->index], per_thread->count);
    for (uint32_t i = 0; complete && i < count; i++)
        complete = sums[i] == *count_total(profile, kind, i);
    free(sums);
    return complete;
}

/*
 * The thread whose counts the file can leave out, as its place in the file's order: the one with the most,
 * provided that the threads add up to the totals. NONE otherwise.
 */
static uint32_t find_implied_thread(struct native_writer *writer)
{
    uint32_t place = NONE, most = 0;

    for (uint32_t i = 0; i < writer->profile->threads.count; i++) {
        const struct profile_thread *thread = row_in_place(writer, TABLE_THREADS, i);

        if (thread->counts.count > most) {
            most = thread->counts.count;
            place = i;
        }
    }
    for (enum count_kind kind = 0; place != NONE && kind < COUNT_KINDS; kind++)
        if (!thread_counts_are_complete(writer, kind))
            place = NONE;
    return place;
}

static void write_thread_count_group(struct native_writer *writer, const struct profile_thread *thread,
                                     struct keys numbers, struct span places)
{
    span_each (i, places)
        list_add(writer, numbers.at[numbers.order[i]] - (i ? numbers.at[numbers.order[i - 1]] + 1 : 0));
    list_end(writer);
    span_each (i, places)
        list_add(writer, thread->counts.at[numbers.order[i]].count);
    list_end(writer);
}

/* The counts that threads have parts of are numbered through the blocks, exits, sites and edges in turn. */
static void write_thread_counts(struct native_writer *writer, const struct profile_thread *thread)
{
    struct keys numbers = keys_make(writer, thread->counts.count);
    uint32_t count = numbers.count;
    uint64_t first_number[COUNT_KINDS] = {0};

    for (enum count_kind kind = 1; kind < COUNT_KINDS; kind++)
        first_number[kind] =
            first_number[kind - 1] + schema_rows(writer->profile, count_table(kind - 1))->count;
    for (uint32_t i = 0; i < count; i++) {
        const struct profile_thread_count *per_thread = &thread->counts.at[i];

        numbers.at[i] = first_number[per_thread->kind] +
                        writer->order.numbers.of[count_table(per_thread->kind)][per_thread->index];
    }
    keys_sort(writer, numbers);
    number_put(&writer->out, count);
    for (uint32_t first = 0; first < count; first += group_size(first, count))
        write_thread_count_group(writer, thread, numbers, (struct span){first, group_size(first, count)});
    free(numbers.at);
}

static void write_body(struct native_writer *writer)
{
    uint32_t implied = find_implied_thread(writer);

    write_texts(writer);
    write_description(writer);
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        write_table(writer, table);
    write_opcodes_and_code(writer);
    number_put(&writer->out, (uint32_t)(implied + 1));
    for (uint32_t i = 0; i < writer->profile->threads.count; i++)
        if (i != implied)
            write_thread_counts(writer, row_in_place(writer, TABLE_THREADS, i));
}

void native_write(const struct profile *profile, struct sink *out)
{
    struct native_writer writer = {.profile = profile, .out = SINK_IN_MEMORY};
    struct sink *file = &writer.out;
    char header[HEADER_BYTES] = NATIVE_MAGIC, checksum[WORD_BYTES];

    native_word_set(header + WORD_BYTES, NATIVE_VERSION);
    sink_bytes(file, header, sizeof header);
    if (!profile->out_of_memory && order_compute(&writer.order, profile))
        write_body(&writer);
    else
        file->error = ENOMEM;
    order_free(&writer.order);
    if (!file->error) {
        native_word_set(file->bytes + 2 * WORD_BYTES, file->size + sizeof checksum);
        native_word_set(checksum, hash_bytes(file->bytes, file->size, 0));
        sink_bytes(out, file->bytes, file->size);
        sink_bytes(out, checksum, sizeof checksum);
    }
    if (sink_finish(file) && !out->error)
        out->error = file->error;
}
