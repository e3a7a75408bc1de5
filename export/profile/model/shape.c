/* Identifies a shape by a digest of its structure, and adds up compilations that have the same one. */
#include "export/profile/model/shape.h"

#include "export/profile/model/index.h"

#include <endian.h>

static uint64_t pair(uint32_t low, uint32_t high)
{
    return htole64((uint64_t)high << 32 | low);
}

static uint64_t text_word(const struct profile *profile, text_id text)
{
    return htole64(index_text_hash(profile, text));
}

static size_t most_words(const struct profile *profile, const struct profile_shape *shape)
{
    size_t count = 4 + 4UL * shape->blocks.count + 3UL * shape->locations.count + 5UL * shape->sites.count +
                   shape->edges.count + 2UL * shape->codes.count;

    if (profile->opcodes.count)
        span_each (i, shape->blocks)
            count += profile->blocks.at[i].opcodes.count;
    return count;
}

static uint64_t *describe_blocks(const struct profile *profile, struct span blocks, uint64_t *word)
{
    span_each (i, blocks) {
        const struct profile_block *block = &profile->blocks.at[i];

        *word++ = pair(block->instructions, block->offset);
        *word++ = pair(block->line, block->opcodes.count);
        span_each (opcode, block->opcodes)
            *word++ = text_word(profile, profile->opcodes.at[opcode]);
    }
    return word;
}

/* Few blocks have a source of their own, so those come last and the rest cost nothing. */
static uint64_t *describe_sources(const struct profile *profile, struct span blocks, uint64_t *word)
{
    span_each (i, blocks) {
        if (profile->blocks.at[i].source) {
            *word++ = pair(i - blocks.first, 0);
            *word++ = text_word(profile, profile->blocks.at[i].source);
        }
    }
    return word;
}

static uint64_t *describe_parts(const struct profile *profile, const struct profile_shape *shape,
                                uint64_t *word)
{
    uint32_t entry = shape->blocks.first;

    span_each (i, shape->sites) {
        const struct profile_method *callee = &profile->methods.at[profile->sites.at[i].callee];

        *word++ = pair(profile->sites.at[i].block - entry, profile->sites.at[i].at);
        *word++ = pair(callee->kind, 0);
        *word++ = text_word(profile, callee->module);
        *word++ = text_word(profile, callee->name);
        *word++ = text_word(profile, callee->tier);
    }
    span_each (i, shape->edges)
        *word++ = pair(profile->edges.at[i].from - entry, profile->edges.at[i].to - entry);
    span_each (i, shape->codes) {
        *word++ = pair(profile->codes.at[i].block - entry, profile->codes.at[i].isa);
        *word++ = pair(profile->codes.at[i].bytes.count, 0);
    }
    span_each (i, shape->locations) {
        const struct profile_location *location = &profile->locations.at[i];

        *word++ = pair(location->block - entry, location->first);
        *word++ = pair(location->line, 0);
        *word++ = location->inlined == NONE ? 0 : profile->index->inline_hashes.at[location->inlined];
    }
    return word;
}

/* Hashes the inlined functions that are new since the last call. False if memory ran out. */
static bool hash_inlines(const struct profile *profile, struct profile_index *index)
{
    while (index->inline_hashes.count < profile->inlines.count) {
        const struct profile_inline *row = &profile->inlines.at[index->inline_hashes.count];
        uint64_t words[] = {row->caller == NONE ? 0 : index->inline_hashes.at[row->caller],
                            text_word(profile, row->function), text_word(profile, row->source),
                            pair(row->call_line, 0)};

        if (!array_push(&index->inline_hashes, htole64(hash_bytes(words, sizeof words, 0))))
            return false;
    }
    return true;
}

bool shape_identify(struct profile *profile, struct profile_shape *shape)
{
    struct profile_index *index = index_of(profile);
    size_t room = most_words(profile, shape);

    if (!index || !array_reserve(&index->words, room) || !hash_inlines(profile, index))
        return false;

    uint64_t *word = index->words.at;

    *word++ = pair(shape->bytecode_size, shape->blocks.count);
    *word++ = pair(shape->locations.count, shape->sites.count);
    *word++ = pair(shape->edges.count, shape->codes.count);
    *word++ = pair(shape->flags & SHAPE_FRAGMENT, 0);
    word = describe_blocks(profile, shape->blocks, word);
    word = describe_parts(profile, shape, word);
    word = describe_sources(profile, shape->blocks, word);
    shape->digest = hash_digest(index->words.at, (size_t)(word - index->words.at) * sizeof *word);
    return true;
}

/*
 * Two different shapes can be crafted to have one digest, so the sizes and indexes that memory safety depends
 * on are also compared directly.
 */
static bool rows_line_up(const struct profile *sum, const struct profile_shape *known,
                         const struct profile *part, const struct profile_shape *shape)
{
    bool same = known->blocks.count == shape->blocks.count && known->sites.count == shape->sites.count &&
                known->edges.count == shape->edges.count && known->codes.count == shape->codes.count;

    for (uint32_t i = 0; same && i < shape->codes.count; i++)
        same = sum->codes.at[known->codes.first + i].bytes.count ==
               part->codes.at[shape->codes.first + i].bytes.count;
    return same;
}

/*
 * A shape holds one copy of machine code. This keeps whichever has the lower bytes, and then the lower
 * offsets, so that the order of merging does not matter.
 */
static void choose_code(struct profile *sum, struct profile_shape *known, const struct profile *part,
                        const struct profile_shape *shape)
{
    struct profile_code *kept = sum->codes.at + known->codes.first;
    const struct profile_code *offered = part->codes.at + shape->codes.first;
    int order = 0;

    for (uint32_t i = 0; !order && i < shape->codes.count; i++)
        if (kept[i].bytes.count)
            order = memcmp(part->code_bytes.at + offered[i].bytes.first,
                           sum->code_bytes.at + kept[i].bytes.first, kept[i].bytes.count);
    if (order)
        known->flags |= SHAPE_CODE_VARIES;
    for (uint32_t i = 0; !order && i < shape->codes.count; i++)
        order = COMPARE(offered[i].offset, kept[i].offset);
    for (uint32_t i = 0; order < 0 && i < shape->codes.count; i++) {
        kept[i].offset = offered[i].offset;
        if (kept[i].bytes.count)
            memmove(sum->code_bytes.at + kept[i].bytes.first, part->code_bytes.at + offered[i].bytes.first,
                    kept[i].bytes.count);
    }
}

bool shape_add(struct profile *sum, struct profile_shape *known, const struct profile *part,
               const struct profile_shape *shape, struct error *error)
{
    const char *name = profile_text(sum, sum->methods.at[known->method].name);

    if (!rows_line_up(sum, known, part, shape))
        return fail_input(error, "two different shapes of '%s' have one digest", name);
    profile_count_add(&known->compilations, shape->compilations);
#pragma GCC unroll 4
    for (enum count_kind kind = 0; kind < COUNT_KINDS; kind++) {
        if (!table_is_in_shapes(count_table(kind)))
            continue;

        struct span to = *shape_rows(known, count_table(kind)), from = *shape_rows(shape, count_table(kind));

        for (uint32_t i = 0; i < from.count; i++)
            profile_count_add(count_total(sum, kind, to.first + i), *count_total(part, kind, from.first + i));
    }
    known->flags |= shape->flags;
    if (shape->codes.count)
        choose_code(sum, known, part, shape);
    return true;
}

struct profile_shape profile_shape_begin(const struct profile *profile, uint32_t method)
{
    return (struct profile_shape){.method = method,
                                  .blocks.first = profile->blocks.count,
                                  .sites.first = profile->sites.count,
                                  .edges.first = profile->edges.count,
                                  .codes.first = profile->codes.count,
                                  .locations.first = profile->locations.count,
                                  .compilations = 1};
}

static void drop_from(uint32_t *count, struct span dropped)
{
    if (dropped.count && dropped.first < *count)
        *count = dropped.first;
}

static void drop_rows(struct profile *profile, const struct profile_shape *shape)
{
    span_each (i, shape->blocks)
        drop_from(&profile->opcodes.count, profile->blocks.at[i].opcodes);
    span_each (i, shape->codes)
        drop_from(&profile->code_bytes.count, profile->codes.at[i].bytes);
    profile->blocks.count = shape->blocks.first;
    profile->locations.count = shape->locations.first;
    profile->sites.count = shape->sites.first;
    profile->edges.count = shape->edges.first;
    profile->codes.count = shape->codes.first;
}

static uint32_t fail_shape(struct profile *profile, struct error *error)
{
    error_no_memory(error);
    return index_fail(profile);
}

uint32_t profile_shape_end(struct profile *profile, struct profile_shape *shape, struct error *error)
{
    shape->blocks.count = profile->blocks.count - shape->blocks.first;
    shape->sites.count = profile->sites.count - shape->sites.first;
    shape->edges.count = profile->edges.count - shape->edges.first;
    shape->codes.count = profile->codes.count - shape->codes.first;
    shape->locations.count = profile->locations.count - shape->locations.first;
    if (profile->out_of_memory || !shape_identify(profile, shape))
        return fail_shape(profile, error);
    if (!shape->source)
        shape->source = profile->methods.at[shape->method].source;

    uint32_t known = schema_find(profile, TABLE_SHAPES, shape);

    if (known != NONE) {
        bool added = shape_add(profile, &profile->shapes.at[known], profile, shape, error);

        drop_rows(profile, shape);
        return added ? known : NONE;
    }
    span_each (i, shape->blocks)
        profile->blocks.at[i].shape = profile->shapes.count;
    if (profile->out_of_memory || !array_push(&profile->shapes, *shape))
        return fail_shape(profile, error);
    return profile->shapes.count - 1;
}
