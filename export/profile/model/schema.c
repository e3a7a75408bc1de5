/* Describes the fields of each of the profile's arrays, and uses that to compare, find and add rows. */
#include "export/profile/model/schema.h"

#include "export/profile/model/index.h"
#include "export/profile/model/method_label.h"

#define TABLE(array) .name = #array, offsetof(struct profile, array), sizeof(ROW)
#define FIELD(field, ...) .offset = offsetof(ROW, field), sizeof((ROW *)0)->field, __VA_ARGS__
#define NUMBER(field) FIELD(field, HOLDS_NUMBER, false)
#define NUMBER_OR_NONE(field) FIELD(field, HOLDS_NUMBER_OR_NONE, true)
#define TEXT(field) FIELD(field, HOLDS_TEXT, false)
#define INDEX(field, table) FIELD(field, TABLE_##table, false)
#define INDEX_OR_NONE(field, table) FIELD(field, TABLE_##table, true)
#define DROPPED_NUMBER \
    .size = sizeof(uint32_t), HOLDS_NUMBER, false /* Read from an older version, and ignored. */

/*
 * This is also the layout of profile.iprof, so a change here needs a new format version. A number after a
 * field or table is the only version that has it.
 */
// clang-format off
const struct schema schemas[TABLE_COUNT] = {
#define ROW struct profile_method
    {TABLE(methods), 0, 6, {{NUMBER(kind)}, {TEXT(module)}, {TEXT(name)}, {TEXT(tier)}, {TEXT(unit), 2},
                            {TEXT(source)}, {TEXT(tags)}, {NUMBER(file_address)}}},
#undef ROW
#define ROW struct profile_inline
    {TABLE(inlines), 0, 4, {{INDEX_OR_NONE(caller, INLINES)}, {TEXT(function)}, {TEXT(source)},
                            {NUMBER(call_line)}}, 2},
#undef ROW
#define ROW struct profile_shape
    {TABLE(shapes), 0, 2, {{INDEX(method, METHODS)}, {TEXT(source), 2}, {NUMBER(bytecode_size)},
                           {NUMBER(blocks.count)}, {DROPPED_NUMBER, 1}, {NUMBER(sites.count)},
                           {NUMBER(edges.count)}, {NUMBER(codes.count)}, {NUMBER(locations.count), 2},
                           {NUMBER(flags)}, {NUMBER(compilations)}}},
#undef ROW
#define ROW struct profile_block
    {TABLE(blocks), 0, 0, {{NUMBER(instructions)}, {NUMBER_OR_NONE(offset)}, {NUMBER(line)}, {TEXT(source)},
                           {NUMBER(opcodes.count)}, {NUMBER(runs)}}},
#undef ROW
#define ROW struct profile_exit
    {TABLE(exits), 0, 7, {{INDEX(block, BLOCKS)}, {NUMBER(executed)}, {NUMBER_OR_NONE(code_bytes)},
                          {TEXT(reason), 2}, {INDEX_OR_NONE(inlined, INLINES), 2}, {NUMBER(line), 2},
                          {INDEX_OR_NONE(target, METHODS), 2}, {NUMBER(taken)}}},
#undef ROW
#define ROW struct profile_site
    {TABLE(sites), 0, 0, {{INDEX(block, BLOCKS)}, {INDEX(callee, METHODS)}, {NUMBER_OR_NONE(at)},
                          {NUMBER(calls)}}},
#undef ROW
#define ROW struct profile_edge
    {TABLE(edges), 0, 0, {{INDEX(from, BLOCKS)}, {INDEX(to, BLOCKS)}, {NUMBER(taken)}}},
#undef ROW
#define ROW struct profile_code
    {TABLE(codes), 0, 0, {{INDEX(block, BLOCKS)}, {NUMBER(isa)}, {NUMBER(offset)}, {NUMBER(bytes.count)}}},
#undef ROW
#define ROW struct profile_location
    {TABLE(locations), 0, 0, {{INDEX(block, BLOCKS)}, {NUMBER(first)}, {INDEX_OR_NONE(inlined, INLINES)},
                              {NUMBER(line)}}, 2},
#undef ROW
#define ROW struct profile_thread
    {TABLE(threads), 0, 2, {{NUMBER(serial)}, {TEXT(name)}, {NUMBER(pooled)}, {NUMBER(block_runs)},
                            {NUMBER(instructions)}, {NUMBER(helper_calls)}}},
#undef ROW
#define ROW struct profile_call
    {TABLE(calls), offsetof(ROW, costs), 6, {{INDEX_OR_NONE(thread, THREADS)}, {INDEX(caller, METHODS)},
                                             {INDEX(callee, METHODS)}, {TEXT(source)}, {NUMBER(line)},
                                             {NUMBER(address)}, {NUMBER(calls)}}},
#undef ROW
#define ROW struct profile_time
    {TABLE(times), 0, 4, {{INDEX_OR_NONE(thread, THREADS)}, {INDEX_OR_NONE(method, METHODS)},
                          {INDEX_OR_NONE(block, BLOCKS)}, {INDEX_OR_NONE(callee, METHODS)}, {NUMBER(cpu_ns)},
                          {NUMBER(samples)}, {NUMBER(wall_ns)}}},
#undef ROW
#define ROW struct profile_frame
    {TABLE(frames), 0, 3, {{INDEX_OR_NONE(parent, FRAMES)}, {INDEX_OR_NONE(thread, THREADS)},
                           {INDEX(method, METHODS)}, {NUMBER(entries)}, {NUMBER(instructions)}}},
#undef ROW
#define ROW struct profile_position
    {TABLE(positions), offsetof(ROW, costs), 5, {{INDEX_OR_NONE(thread, THREADS)}, {INDEX(method, METHODS)},
                                                 {TEXT(source)}, {NUMBER(line)}, {NUMBER(address)}}},
#undef ROW
#define ROW struct profile_jump
    {TABLE(jumps), 0, 2, {{INDEX(from, POSITIONS)}, {INDEX(to, POSITIONS)}, {NUMBER(executed)},
                          {NUMBER(taken)}}},
#undef ROW
#define ROW struct profile_tick
    {TABLE(ticks), 0, 3, {{NUMBER(start_ms)}, {NUMBER(end_ms)}, {INDEX_OR_NONE(method, METHODS)},
                          {NUMBER(block_runs)}, {NUMBER(instructions)}, {NUMBER(helper_calls)}}},
#undef ROW
#define ROW struct profile_link
    {TABLE(links), 0, 3, {{INDEX_OR_NONE(thread, THREADS)}, {INDEX(block, BLOCKS)}, {INDEX(target, METHODS)},
                          {NUMBER(taken)}}, 2},
#undef ROW
#define ROW struct profile_stat
    {TABLE(stats), 0, 2, {{INDEX_OR_NONE(thread, THREADS)}, {TEXT(name)}, {NUMBER(count)}}, 2},
#undef ROW
};
// clang-format on

static int key_count(const struct profile *profile, enum table_id table, const void *row)
{
    bool last_is_no_key = table == TABLE_METHODS
                              ? !qualifier_identifies(profile, QUALIFIER_SOURCE)
                              : table == TABLE_THREADS && ((const struct profile_thread *)row)->serial;

    return schemas[table].key_count - last_is_no_key;
}

int schema_compare(const struct profile *profile, enum table_id table, const void *a, const void *b)
{
    const struct schema_field *field = schemas[table].fields, *end = field + key_count(profile, table, a);

    for (; field < end; field++) {
        uint64_t first = field_get(field, a), second = field_get(field, b);

        if (first != second)
            return field_rank(field, first) < field_rank(field, second) ? -1 : 1;
    }
    return table == TABLE_SHAPES ? profile_shape_order(a, b) : 0;
}

static uint64_t key_hash(const struct profile *profile, enum table_id table, const void *row)
{
    uint64_t words[MOST_FIELDS];
    size_t count = (size_t)key_count(profile, table, row);

    for (size_t i = 0; i < count; i++)
        words[i] = field_get(&schemas[table].fields[i], row);
    if (table == TABLE_SHAPES)
        words[count++] = ((const struct profile_shape *)row)->digest.low;
    return hash_bytes(words, count * sizeof *words, 0);
}

/*
 * Whether some field of the key is larger than in any row, so that no search is needed. That is usual for a
 * new row, which tends to refer to a text or row that was just added.
 */
static bool is_beyond_rows(const struct profile *profile, struct finder *finder, enum table_id table,
                           const void *key)
{
    const struct schema_field *fields = schemas[table].fields;
    int count = key_count(profile, table, key);

    for (; finder->measured < schema_rows(profile, table)->count; finder->measured++) {
        for (int i = 0; i < schemas[table].key_count; i++) {
            uint64_t rank =
                field_rank(&fields[i], field_get(&fields[i], schema_row(profile, table, finder->measured)));

            finder->largest[i] = MAX(rank, finder->largest[i]);
        }
    }
    for (int i = 0; i < count; i++)
        if (field_rank(&fields[i], field_get(&fields[i], key)) > finder->largest[i])
            return true;
    return false;
}

static bool enter_rows(const struct profile *profile, struct finder *finder, enum table_id table)
{
    for (; finder->entered < schema_rows(profile, table)->count; finder->entered++)
        if (!lookup_add(&finder->lookup,
                        key_hash(profile, table, schema_row(profile, table, finder->entered)),
                        finder->entered))
            return false;
    return true;
}

uint32_t schema_find(struct profile *profile, enum table_id table, const void *key)
{
    struct finder *finder = index_of(profile) ? &profile->index->finders[table] : NULL;

    if (!finder || is_beyond_rows(profile, finder, table, key))
        return NONE;
    if (!enter_rows(profile, finder, table))
        return index_fail(profile);

    uint64_t hash = key_hash(profile, table, key);

    return lookup_find(&finder->lookup, hash, row,
                       !schema_compare(profile, table, schema_row(profile, table, row), key));
}

uint32_t schema_find_or_add(struct profile *profile, enum table_id table, const void *key)
{
    const struct schema *schema = &schemas[table];
    struct rows *rows = schema_rows(profile, table);
    uint32_t found = schema_find(profile, table, key), costs = profile->costs.count;

    if (found != NONE || profile->out_of_memory)
        return found;
    if (rows->count == rows->room && !array_grow(&rows->at, &rows->room, rows->count + 1UL, schema->row_size))
        return index_fail(profile);
    if (schema->costs_offset && !array_append(&profile->costs, NULL, profile_stored_measures(profile)))
        return index_fail(profile);

    void *row = memset(schema_row(profile, table, rows->count), 0, schema->row_size);

    for (int i = 0; i < schema->key_count; i++)
        field_set(&schema->fields[i], row, field_get(&schema->fields[i], key));
    if (schema->costs_offset)
        *schema_costs(table, row) = costs;
    return rows->count++;
}

bool renumbering_start(struct renumbering *numbers, const struct profile *profile)
{
    bool made = (numbers->of[HOLDS_TEXT] = calloc(index_text_count(profile), sizeof(uint32_t)));

    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        if (!(numbers->of[table] = malloc((schema_rows(profile, table)->count + 1UL) * sizeof(uint32_t))))
            made = false;
    return made;
}

void renumbering_free(struct renumbering *numbers)
{
    for (size_t i = 0; i < COUNT_OF(numbers->of); i++)
        free(numbers->of[i]);
}
