/* Chooses the shapes to cut, and copies the others. */
#include "export/profile/emulated/emulated.h"

#include "export/profile/emulated/rebuild.h"
#include "export/profile/model/index.h"

enum {
    LONGEST_BLOCK = 1024
};

/* An emulator's shape has at most one piece of code for each block, and nothing that belongs in mid-block. */
static bool is_plain(const struct profile *profile, const struct profile_shape *shape)
{
    bool plain = shape->blocks.count && !shape->edges.count;

    span_each (i, shape->blocks)
        plain &= !profile->blocks.at[i].opcodes.count && profile->blocks.at[i].instructions <= LONGEST_BLOCK;
    span_each (i, shape->sites)
        plain &=
            profile->sites.at[i].at == NONE && profile->blocks.at[profile->sites.at[i].block].instructions;
    span_each (i, shape->codes)
        plain &= i == shape->codes.first || profile->codes.at[i].block > profile->codes.at[i - 1].block;
    return plain;
}

/* Returns whether there are any. */
static bool choose_shapes(const struct profile *profile, bool *chosen)
{
    for (uint32_t i = 0; i < profile->shapes.count; i++)
        chosen[i] = method_is_emulated(profile, profile->shapes.at[i].method) &&
                    is_plain(profile, &profile->shapes.at[i]);
    array_each (exit, &profile->exits)
        chosen[profile->blocks.at[exit->block].shape] = false;
    array_each (link, &profile->links)
        chosen[profile->blocks.at[link->block].shape] = false;
    array_each (time, &profile->times)
        if (time->block != NONE)
            chosen[profile->blocks.at[time->block].shape] = false;
    return memchr(chosen, true, profile->shapes.count);
}

#define MOVE_TABLE(to, from, table) \
    ((to)->table = (from)->table, memset(&(from)->table, 0, sizeof(from)->table))

static void take_shapes(struct profile *old, struct profile *profile)
{
    MOVE_TABLE(old, profile, shapes);
    MOVE_TABLE(old, profile, blocks);
    MOVE_TABLE(old, profile, sites);
    MOVE_TABLE(old, profile, edges);
    MOVE_TABLE(old, profile, codes);
    MOVE_TABLE(old, profile, locations);
    MOVE_TABLE(old, profile, code_bytes);
    MOVE_TABLE(old, profile, calls);
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        lookup_free(&profile->index->finders[table].lookup);
        profile->index->finders[table] = (struct finder){0};
    }
}

/* Copies a shape's rows in one table, moving their references to blocks by `shift`. */
static bool copy_rows(struct rebuilder *rebuilder, enum table_id table, struct span *span, uint32_t shift)
{
    struct rows *rows = schema_rows(rebuilder->profile, table);
    size_t needed = (size_t)rows->count + span->count, size = schemas[table].row_size;

    if (needed > rows->room && !array_grow(&rows->at, &rows->room, needed, size))
        return false;
    span_each (i, *span) {
        void *row = memcpy(schema_row(rebuilder->profile, table, rows->count++),
                           schema_row(&rebuilder->old, table, i), size);

        for (const struct schema_field *field = schemas[table].fields; field->size; field++)
            if (field->holds == TABLE_BLOCKS)
                field_set(field, row, (uint32_t)(field_get(field, row) + shift));
    }
    span->first = rows->count - span->count;
    return true;
}

static bool copy_shape(struct rebuilder *rebuilder, const struct profile_shape *old)
{
    struct profile *profile = rebuilder->profile;
    struct profile_shape shape = *old;
    uint32_t shift = profile->blocks.count - old->blocks.first;

    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        if (table_is_in_shapes(table) && !copy_rows(rebuilder, table, shape_rows(&shape, table), shift))
            return false;
    span_each (i, old->blocks) {
        profile->blocks.at[i + shift].shape = profile->shapes.count;
        rebuilder->blocks[i] = (struct span){rebuilder->parts.count, 1};
        if (!array_push(&rebuilder->parts, i + shift))
            return false;
    }
    span_each (i, old->sites)
        rebuilder->sites[i] = i - old->sites.first + shape.sites.first;
    span_each (i, old->edges)
        rebuilder->edges[i] = i - old->edges.first + shape.edges.first;
    span_each (i, shape.codes) {
        struct span *bytes = &profile->codes.at[i].bytes;

        if (bytes->count &&
            !array_append(&profile->code_bytes, rebuilder->old.code_bytes.at + bytes->first, bytes->count))
            return false;
        bytes->first = profile->code_bytes.count - bytes->count;
    }
    return array_push(&profile->shapes, shape);
}

static struct shape_home home_of(struct rebuilder *rebuilder, const struct profile_shape *shape)
{
    struct profile *profile = rebuilder->profile;
    struct profile_method method = profile->methods.at[shape->method];
    struct profile_block *block = &rebuilder->old.blocks.at[shape->blocks.first];
    char *name;

    if (!block->source || strcmp(profile_text(profile, method.name), ANONYMOUS_METHOD) != 0)
        return (struct shape_home){shape->method, shape->bytecode_size, shape->source, 0};

    uint32_t address = (uint32_t)strtoull(profile_text(profile, block->source), &name, 16);
    uint32_t size = (uint32_t)strtoull(name, &name, 16);

    method.name = profile_intern(profile, name + (*name == ' '));
    block->source = 0;
    return (struct shape_home){profile_add_method(profile, &method), size, 0, address};
}

static int compare_homes(const void *left, const void *right, void *homes)
{
    const struct shape_home *a = (struct shape_home *)homes + *(const uint32_t *)left,
                            *b = (struct shape_home *)homes + *(const uint32_t *)right;
    int order = COMPARE(a->method, b->method);

    order = order ? order : COMPARE(a->source, b->source);
    return order ? order : COMPARE(a->bytecode_size, b->bytecode_size);
}

static bool add_cut_shapes(struct rebuilder *rebuilder, index_list *order)
{
    struct shape_home *homes = rebuilder->homes;

    array_each (shape, order)
        homes[*shape] = home_of(rebuilder, &rebuilder->old.shapes.at[*shape]);
    if (rebuilder->profile->out_of_memory)
        return false;
    if (order->count)
        qsort_r(order->at, order->count, sizeof *order->at, compare_homes, homes);
    for (uint32_t first = 0, end; first < order->count; first = end) {
        for (end = first + 1;
             end < order->count && !compare_homes(&order->at[first], &order->at[end], homes);)
            end++;
        if (!rebuild_emulated(rebuilder, &order->at[first], end - first))
            return false;
    }
    return true;
}

static bool rebuild(struct profile *profile, const bool *chosen)
{
    struct rebuilder rebuilder = {
        profile,
        .homes = calloc(profile->shapes.count, sizeof *rebuilder.homes),
        .blocks = calloc(profile->blocks.count + 1UL, sizeof *rebuilder.blocks),
        .sites = calloc(profile->sites.count + 1UL, sizeof *rebuilder.sites),
        .edges = calloc(profile->edges.count + 1UL, sizeof *rebuilder.edges),
    };
    index_list to_cut = {0};
    bool ok = rebuilder.homes && rebuilder.blocks && rebuilder.sites && rebuilder.edges;

    take_shapes(&rebuilder.old, profile);
    for (uint32_t i = 0; ok && i < rebuilder.old.shapes.count; i++)
        ok = chosen[i] ? array_push(&to_cut, i) : copy_shape(&rebuilder, &rebuilder.old.shapes.at[i]);
    ok = ok && add_cut_shapes(&rebuilder, &to_cut) && rebuild_references(&rebuilder);
    array_free(&to_cut);
    array_free(&rebuilder.pieces.all);
    array_free(&rebuilder.pieces.whole);
    array_free(&rebuilder.parts);
    free(rebuilder.homes);
    free(rebuilder.blocks);
    free(rebuilder.sites);
    free(rebuilder.edges);
    profile_free(&rebuilder.old);
    return ok;
}

bool emulated_cut_blocks(struct profile *profile)
{
    bool *chosen = malloc(profile->shapes.count + 1UL);
    bool ok = chosen && (!choose_shapes(profile, chosen) || rebuild(profile, chosen));

    free(chosen);
    return ok && !profile->out_of_memory;
}
