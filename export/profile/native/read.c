/* Reads profile.iprof. The file may be damaged or hostile, so every size and index is checked. */
#include "export/profile/merge/merge.h"
#include "export/profile/model/index.h"
#include "export/profile/model/shape.h"
#include "export/profile/native/check.h"
#include "export/profile/native/coding.h"
#include "export/profile/native/native.h"

#include <inttypes.h>

#define REMEDY "; get a sound copy, or leave it out"

enum {
    KNOWN_FLAGS = PROFILE_INCOMPLETE | PROFILE_ABNORMAL | PROFILE_LIVE | PROFILE_DUMP | PROFILE_TIMED |
                  PROFILE_STACKS | PROFILE_OUTERMOST_COSTS | PROFILE_GUESSED_COSTS | PROFILE_MIDWAY,
    LEAST_GROUP_BYTES = 2
};

/* Each step is false once the file has broken a rule or memory has run out. */
struct native_reader {
    struct profile *profile;
    struct cursor in;
    const char *broken; /* The rule that the file broke; NULL for a value that is out of range. */
    struct group group; /* The group of values that was read last. */
    uint64_t version;
};

/* Whether the file has a table or field that the schema gives this `only_version`. */
static bool version_has(const struct native_reader *reader, uint8_t only_version)
{
    return !only_version || only_version == reader->version;
}

static bool obeys(struct native_reader *reader, const char *broken)
{
    reader->broken = broken;
    return !broken;
}

static bool has_memory(const struct native_reader *reader, bool allocated)
{
    reader->profile->out_of_memory |= !allocated;
    return !reader->profile->out_of_memory;
}

/*
 * Whether the rest of the file is long enough for so many values. It is asked before allocating, so that a
 * small file cannot claim a lot of memory.
 */
static bool could_hold(const struct native_reader *reader, uint64_t values)
{
    return !reader->in.failed && values < NONE &&
           values / GROUP_VALUES * LEAST_GROUP_BYTES <= (uint64_t)(reader->in.end - reader->in.at);
}

static bool take_values(struct native_reader *reader, uint32_t count, uint64_t most)
{
    return group_take(&reader->in, &reader->group, count, most);
}

static bool take_text(struct native_reader *reader, text_id *text)
{
    uint64_t number = number_take(&reader->in);

    *text = (text_id)number;
    return number < index_text_count(reader->profile);
}

static bool read_texts(struct native_reader *reader)
{
    const char *previous = "";

    for (uint64_t count = number_take(&reader->in); count; count--) {
        size_t size = strnlen((const char *)reader->in.at, (size_t)(reader->in.end - reader->in.at));
        const char *text = bytes_take(&reader->in, size + 1);

        if (!text || strcmp(previous, text) >= 0 || !index_add_text(reader->profile, text, size))
            return false;
        previous = text;
    }
    return true;
}

enum list {
    LIST_MEMBERS,
    LIST_NOTES,
    LIST_DECLARED_OPCODES,
    LIST_EVENTS,
    LIST_LAUNCHES, /* Not in version 1. */
    LIST_OPCODES
};

static bool add_to_list(struct profile *profile, enum list list, uint64_t value)
{
    if (list == LIST_OPCODES)
        return array_push(&profile->opcodes, (text_id)value);
    if (list == LIST_MEMBERS)
        return array_push(&profile->members, value);
    if (list == LIST_LAUNCHES)
        return array_push(&profile->launches, value);
    if (list == LIST_EVENTS)
        return array_push(&profile->events, (text_id)value);
    if (list == LIST_NOTES)
        index_note(profile, (text_id)value);
    else
        index_declare_opcode(profile, (text_id)value);
    return true;
}

/* Reads `count` values into one of the profile's lists. All but the members and launches are texts. */
static bool read_list(struct native_reader *reader, uint64_t count, enum list list)
{
    uint64_t most =
        list == LIST_MEMBERS || list == LIST_LAUNCHES ? UINT64_MAX : index_text_count(reader->profile) - 1;

    if (!could_hold(reader, count))
        return false;
    for (uint64_t first = 0; first < count; first += GROUP_VALUES) {
        if (!take_values(reader, group_size(first, count), most))
            return false;
        for (uint32_t i = 0; i < group_size(first, count); i++)
            if (!has_memory(reader, add_to_list(reader->profile, list, group_value(&reader->group, i))))
                return false;
    }
    return true;
}

static bool read_description(struct native_reader *reader)
{
    struct profile *profile = reader->profile;
    struct cursor *in = &reader->in;

    if (!take_text(reader, &profile->program) || !take_text(reader, &profile->unit) ||
        !take_text(reader, &profile->label))
        return false;

    uint64_t flags = number_take(in);

    profile->flags = (uint32_t)flags;
    profile->runs = number_take(in);
    profile->whole = number_take(in);
    for (enum list list = LIST_MEMBERS; list <= (reader->version == 1 ? LIST_EVENTS : LIST_LAUNCHES); list++)
        if (!read_list(reader, number_take(in), list))
            return false;
    launches_settle(profile);
    return !(flags & ~(uint64_t)KNOWN_FLAGS);
}

static bool take_field(struct native_reader *reader, const struct schema_field *field, uint32_t count)
{
    if (field->holds > HOLDS_TEXT)
        return take_values(reader, count, field->size == 8 ? UINT64_MAX : field->size == 4 ? UINT32_MAX : 1);

    uint64_t choices = field->holds == HOLDS_TEXT ? index_text_count(reader->profile)
                                                  : schema_rows(reader->profile, field->holds)->count;

    choices += field->optional;
    return choices && take_values(reader, count, choices - 1);
}

static bool read_costs(struct native_reader *reader, enum table_id table, struct span rows)
{
    struct profile *profile = reader->profile;
    uint32_t events = profile->events.count, first = profile->costs.count;
    uint64_t count = (uint64_t)rows.count * events;

    if (!could_hold(reader, count) || !has_memory(reader, array_append(&profile->costs, NULL, count)))
        return false;
    for (uint32_t i = 0; i < rows.count; i++)
        *schema_costs(table, schema_row(profile, table, rows.first + i)) = first + i * events;
    for (uint32_t event = 0; event < events; event++) {
        cost *costs = profile->costs.at + first + event;

        if (!take_values(reader, rows.count, UINT64_MAX))
            return false;
        for (size_t i = 0; i < rows.count; i++)
            costs[i * events] = group_value(&reader->group, i);
        if (!take_values(reader, rows.count, 1))
            return false;
        for (size_t i = 0; i < rows.count; i++)
            if (group_value(&reader->group, i))
                costs[i * events] = -costs[i * events];
    }
    return true;
}

/* This is most of the time that reading takes, so the usual size has its own loop. The rows start zeroed. */
static void unpack(struct group group, struct schema_field field, char *row, size_t row_size, uint32_t count)
{
    group.least -= field.optional;
    if (!group.bits && !group.least)
        return;
    if (field.size == sizeof(uint32_t))
        for (size_t i = 0; i < count; i++, row += row_size)
            *(uint32_t *)(row + field.offset) = (uint32_t)group_value(&group, i);
    else
        for (size_t i = 0; i < count; i++, row += row_size)
            field_set(&field, row, group_value(&group, i));
}

static bool read_rows(struct native_reader *reader, enum table_id table, struct span rows)
{
    size_t row_size = schemas[table].row_size;
    char *first = memset(schema_row(reader->profile, table, rows.first), 0, rows.count * row_size);

    for (const struct schema_field *field = schemas[table].fields; field->size; field++) {
        if (!version_has(reader, field->only_version))
            reader->group = (struct group){.bytes = reader->in.at}; /* Zeros, which stand for "not given". */
        else if (!take_field(reader, field, rows.count))
            return false;
        if (field->only_version != 1)
            unpack(reader->group, *field, first, row_size, rows.count);
    }
    return !schemas[table].costs_offset || read_costs(reader, table, rows);
}

static bool read_table(struct native_reader *reader, enum table_id table)
{
    struct rows *rows = schema_rows(reader->profile, table);
    uint64_t count = number_take(&reader->in);

    if (!could_hold(reader, count))
        return false;
    if (count && !has_memory(reader, array_grow(&rows->at, &rows->room, count, schemas[table].row_size)))
        return false;
    rows->count = (uint32_t)count; /* Before its rows, since some refer to their own table. */
    for (uint32_t first = 0; first < count; first += group_size(first, count)) {
        if (!read_rows(reader, table, (struct span){first, group_size(first, count)})) {
            rows->count = 0;
            return false;
        }
    }
    return true;
}

static bool read_opcodes_and_code(struct native_reader *reader)
{
    struct profile *profile = reader->profile;
    uint64_t opcode_count, code_size;

    if (!obeys(reader, native_link(profile, &opcode_count, &code_size)) ||
        !read_list(reader, opcode_count, LIST_OPCODES))
        return false;

    const void *code = bytes_take(&reader->in, code_size);

    return code && has_memory(reader, array_append(&profile->code_bytes, code, code_size));
}

/* Exits were part of a shape's identity in version 1, so such a file may repeat both shapes and exits. */
static bool has_split_shapes(const struct native_reader *reader)
{
    return reader->version == 1 && reader->profile->exits.count;
}

static bool check_tables(struct native_reader *reader)
{
    struct profile *profile = reader->profile;
    uint64_t *zeros = calloc(profile->blocks.count + 1UL, sizeof *zeros);
    bool sound = has_memory(reader, zeros) && obeys(reader, native_check(profile, zeros));

    free(zeros);
    array_each (shape, &profile->shapes) {
        if (reader->version == 1)
            shape->source = profile->methods.at[shape->method].source;
        sound = sound && has_memory(reader, shape_identify(profile, shape));
    }
    return sound && obeys(reader, native_check_order(profile, has_split_shapes(reader)));
}

/* The counts that threads have parts of are numbered through the blocks, exits, sites and edges in turn. */
struct count_numbering {
    uint64_t first[COUNT_KINDS + 1];
    uint64_t *claimed; /* How much of each total the threads read so far have; NULL at first. */
};

/*
 * Adds `size` counts to the thread. `gaps` says how many numbers are skipped before each, and reader->group
 * has their values. Moves *next past the last one's number.
 */
static bool add_thread_counts(struct native_reader *reader, const struct count_numbering *numbering,
                              struct profile_thread *thread, struct group gaps, uint32_t size, uint64_t *next)
{
    const struct count_numbering all = *numbering; /* Copies, which the stores below cannot alias. */
    const struct group counts = reader->group;
    struct profile_thread_count *list = thread->counts.at + thread->counts.count;
    enum count_kind kind = COUNT_BLOCK;
    uint64_t number = *next;

    for (uint32_t i = 0; i < size; i++, number++) {
        uint64_t gap = group_value(&gaps, i), count = group_value(&counts, i);

        if (gap >= all.first[COUNT_KINDS] - number)
            return false;
        for (number += gap; number >= all.first[kind + 1];)
            kind++;

        uint32_t index = (uint32_t)(number - all.first[kind]);

        profile_count_add(&all.claimed[number], count);
        if (!count || all.claimed[number] > *count_total(reader->profile, kind, index))
            return obeys(reader, "its threads' counts disagree with its totals");
        list[i] = (struct profile_thread_count){kind, index, count};
    }
    thread->counts.count += size;
    *next = number;
    return true;
}

static bool read_thread_counts(struct native_reader *reader, struct count_numbering *numbering,
                               struct profile_thread *thread)
{
    uint64_t count = number_take(&reader->in), end = numbering->first[COUNT_KINDS], next = 0;

    if (!could_hold(reader, count) || !has_memory(reader, array_reserve(&thread->counts, count)))
        return false;
    if (count && !numbering->claimed)
        numbering->claimed = calloc(end + 1, sizeof *numbering->claimed);
    if (count && !has_memory(reader, numbering->claimed))
        return false;
    for (uint64_t first = 0; first < count; first += GROUP_VALUES) {
        uint32_t size = group_size(first, count);
        struct group gaps;

        if (!group_take(&reader->in, &gaps, size, UINT64_MAX) || !take_values(reader, size, UINT64_MAX) ||
            !add_thread_counts(reader, numbering, thread, gaps, size, &next))
            return false;
    }
    return true;
}

/* The file leaves out one thread's counts. They are what the other threads leave of each total. */
static bool imply_thread_counts(struct native_reader *reader, const struct count_numbering *numbering,
                                struct profile_thread *thread)
{
    if (!has_memory(reader, array_reserve(&thread->counts, numbering->first[COUNT_KINDS] + 1)))
        return false;

    const struct profile copy = *reader->profile; /* Which the stores below cannot alias. */
    struct profile_thread_count *next = thread->counts.at;

    for (enum count_kind kind = 0; kind < COUNT_KINDS; kind++) {
        const uint64_t *claimed = numbering->claimed ? numbering->claimed + numbering->first[kind] : NULL;

        for (uint32_t i = 0, count = schema_rows(reader->profile, count_table(kind))->count; i < count; i++) {
            uint64_t rest = *count_total(&copy, kind, i) - (claimed ? claimed[i] : 0);

            *next = (struct profile_thread_count){kind, i, rest};
            next += rest != 0;
        }
    }
    thread->counts.count = (uint32_t)(next - thread->counts.at);
    return true;
}

static bool read_threads(struct native_reader *reader)
{
    const struct profile *profile = reader->profile;
    struct count_numbering numbering = {0};
    uint64_t implied = number_take(&reader->in);
    bool sound = implied <= profile->threads.count;

    for (enum count_kind kind = 0; kind < COUNT_KINDS; kind++)
        numbering.first[kind + 1] = numbering.first[kind] + schema_rows(profile, count_table(kind))->count;
    for (uint32_t i = 0; sound && i < profile->threads.count; i++)
        sound = i + 1 == implied || read_thread_counts(reader, &numbering, &profile->threads.at[i]);
    sound = sound && (!implied || imply_thread_counts(reader, &numbering, &profile->threads.at[implied - 1]));
    free(numbering.claimed);
    return sound;
}

static bool read_body(struct native_reader *reader)
{
    if (!read_texts(reader) || !read_description(reader))
        return false;
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        if (version_has(reader, schemas[table].only_version) && !read_table(reader, table))
            return false;
    if (!read_opcodes_and_code(reader) || !check_tables(reader) || !read_threads(reader))
        return false;
    index_settle_units(reader->profile);
    return !reader->in.failed && reader->in.at == reader->in.end && has_memory(reader, true);
}

/* Adding a profile to an empty one sums the rows that it repeats. */
static bool join_shapes(struct profile *profile, struct error *error)
{
    struct profile split = *profile;

    *profile = (struct profile){0};

    bool joined = profile_merge(profile, &split, error);

    profile_free(&split);
    if (!joined)
        profile_free(profile);
    return joined;
}

bool native_recognize(const void *bytes, size_t size)
{
    size_t same = 0, compared = MIN(size, WORD_BYTES);

    for (size_t i = 0; i < compared; i++)
        same += ((const char *)bytes)[i] == NATIVE_MAGIC[i];
    return size && (same == compared || same >= WORD_BYTES - 2);
}

static bool check_envelope(const uint8_t *bytes, size_t size, struct error *error)
{
    if (!native_recognize(bytes, size))
        return fail_input(error, "not a profile.iprof");
    if (size < HEADER_BYTES + WORD_BYTES)
        return fail_input(error, "damaged: it is cut short at %zu bytes" REMEDY, size);

    uint64_t version = native_word_get(bytes + WORD_BYTES),
             stated_size = native_word_get(bytes + 2 * WORD_BYTES);
    bool has_magic = memcmp(bytes, NATIVE_MAGIC, WORD_BYTES) == 0;
    bool intact = native_word_get(bytes + size - WORD_BYTES) == hash_bytes(bytes, size - WORD_BYTES, 0);

    if (has_magic && version > NATIVE_VERSION)
        return fail_input(
            error, "%sin format version %" PRIu64 ", which is newer than this iprof's %d; upgrade iprof",
            intact ? "" : "damaged, or ", version, NATIVE_VERSION);
    if (has_magic && stated_size != size)
        return fail_input(error, "damaged: it has %zu bytes but should have %" PRIu64 REMEDY, size,
                          stated_size);
    if (!has_magic || !intact || !version)
        return fail_input(error, "damaged: its checksum does not match" REMEDY);
    return true;
}

bool native_read(struct profile *profile, const void *bytes, size_t size, struct error *error)
{
    const uint8_t *file = bytes;

    if (!check_envelope(file, size, error))
        return false;

    struct native_reader reader = {profile,
                                   {file + HEADER_BYTES, file + size - WORD_BYTES, false},
                                   .version = native_word_get(file + WORD_BYTES)};

    if (read_body(&reader))
        return !has_split_shapes(&reader) || join_shapes(profile, error);
    if (profile->out_of_memory)
        error_no_memory(error);
    else
        error_format(error, 0, "damaged: %s" REMEDY,
                     reader.broken ? reader.broken : "a value is missing or out of range");
    profile_free(profile);
    return false;
}
