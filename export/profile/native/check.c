/* Checks that the rows read from a profile.iprof agree with each other, so that other code can trust them. */
#include "export/profile/native/check.h"

#include "export/profile/model/schema.h"

#include <iprof/emit.h>

static bool claim(struct span *span, uint64_t *next, uint64_t limit)
{
    span->first = (uint32_t)*next;
    *next += span->count;
    return *next <= limit;
}

static bool link_shapes(struct profile *profile)
{
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        uint64_t next = 0, count = schema_rows(profile, table)->count;

        if (!table_is_in_shapes(table))
            continue;
        array_each (shape, &profile->shapes)
            if (!claim(shape_rows(shape, table), &next, count))
                return false;
        if (next != count)
            return false;
    }
    return true;
}

const char *native_link(struct profile *profile, uint64_t *opcode_count, uint64_t *code_size)
{
    uint64_t opcodes = 0;

    *code_size = 0;
    if (!link_shapes(profile))
        return "its shapes do not account for their rows";
    for (uint32_t shape = 0; shape < profile->shapes.count; shape++) {
        struct span blocks = profile->shapes.at[shape].blocks;

        span_each (i, blocks) {
            struct profile_block *block = &profile->blocks.at[i];

            block->shape = shape;
            if (block->opcodes.count > block->instructions || !claim(&block->opcodes, &opcodes, NONE - 1))
                return "a block has too many opcodes";
        }
    }
    array_each (code, &profile->codes)
        if (!claim(&code->bytes, code_size, NONE - 1))
            return "it has too much code";
    *opcode_count = opcodes;
    return NULL;
}

static bool is_within(uint32_t block, const struct profile_shape *shape)
{
    return block - shape->blocks.first < shape->blocks.count;
}

/* `taken` is scratch space with a zero for each block. It is zeroed again on success. */
static const char *check_exits(const struct profile *profile, uint64_t *taken)
{
    array_each (exit, &profile->exits) {
        const struct profile_block *block = &profile->blocks.at[exit->block];

        if (exit->executed > block->instructions)
            return "an exit is outside its block";
        profile_count_add(&taken[exit->block], exit->taken);
        if (taken[exit->block] > block->runs)
            return "a block was left more often than entered";
    }
    array_each (exit, &profile->exits)
        taken[exit->block] = 0;
    return NULL;
}

static const char *check_locations(const struct profile *profile, const struct profile_shape *shape)
{
    uint64_t least = 0;

    span_each (i, shape->locations) {
        const struct profile_location *location = &profile->locations.at[i];
        uint64_t place = (uint64_t)location->block << 32 | location->first;

        if (!is_within(location->block, shape) ||
            location->first >= MAX(profile->blocks.at[location->block].instructions, 1))
            return "a source position is outside its block";
        if (place < least)
            return "source positions are out of order";
        least = place + 1;
    }
    return NULL;
}

/* `seen` is scratch space, like `taken` in check_exits(). */
static const char *check_codes(const struct profile *profile, const struct profile_shape *shape,
                               uint64_t *seen)
{
    span_each (i, shape->codes) {
        const struct profile_code *code = &profile->codes.at[i];

        if (!is_within(code->block, shape) || code->isa == IPROF_ISA_HOST || code->isa > IPROF_ISA_AARCH64)
            return "a piece of code has a bad block or instruction set";
        if (seen[code->block - shape->blocks.first]++ && code[-1].block != code->block)
            return "a block's code is scattered";
    }
    span_each (i, shape->codes)
        seen[profile->codes.at[i].block - shape->blocks.first] = 0;
    return NULL;
}

static const char *check_shape(const struct profile *profile, const struct profile_shape *shape,
                               uint64_t *zeros)
{
    if (shape->flags &
        ~(uint32_t)(SHAPE_ESTIMATE | SHAPE_CODE_VARIES | SHAPE_FRAGMENT | SHAPE_EDGES_ESTIMATE))
        return "a shape has unknown flags";
    span_each (i, shape->sites) {
        const struct profile_site *site = &profile->sites.at[i];

        if (!is_within(site->block, shape) ||
            (site->at != NONE && site->at >= profile->blocks.at[site->block].instructions))
            return "a call is outside its block";
    }
    span_each (i, shape->edges)
        if (!is_within(profile->edges.at[i].from, shape) || !is_within(profile->edges.at[i].to, shape))
            return "an edge leaves its method";

    const char *broken = check_locations(profile, shape);

    return broken ? broken : check_codes(profile, shape, zeros);
}

/* Everything that only a profile with blocks can have. The analyses count on its absence from the others. */
static bool has_block_data(const struct profile *profile)
{
    return array_any(method, &profile->methods, method->kind != METHOD_GENERATED || method->unit) ||
           profile->unit || profile->shapes.count || profile->stats.count || profile->times.count ||
           profile->frames.count || profile->flags & (PROFILE_TIMED | PROFILE_STACKS);
}

static const char *check_rows(const struct profile *profile)
{
    if (profile->events.count ? has_block_data(profile) : profile->positions.count)
        return "it mixes blocks with Callgrind costs";
    if (array_any(method, &profile->methods, method->kind > METHOD_NATIVE))
        return "a method is of an unknown kind";
    if (array_any(row, &profile->inlines, row->caller != NONE && row->caller >= row - profile->inlines.at))
        return "a chain of inlined functions is broken";
    array_each (time, &profile->times)
        if (time->block != NONE &&
            profile->shapes.at[profile->blocks.at[time->block].shape].method != time->method)
            return "a time sample's block is in another method";
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        const struct profile_frame *frame = &profile->frames.at[i];

        if (frame->parent != NONE &&
            (frame->parent >= i || profile->frames.at[frame->parent].thread != frame->thread))
            return "a call stack is broken";
    }
    if (array_any(tick, &profile->ticks, tick->end_ms < tick->start_ms))
        return "an interval ends before it starts";
    return NULL;
}

static bool is_ascending(const struct profile *profile, enum table_id table)
{
    for (uint32_t i = 1; schemas[table].key_count && i < schema_rows(profile, table)->count; i++)
        if (schema_compare(profile, table, schema_row(profile, table, i - 1),
                           schema_row(profile, table, i)) >= 0)
            return false;
    return true;
}

const char *native_check(const struct profile *profile, uint64_t *zeros)
{
    const char *broken = check_rows(profile);

    for (uint32_t i = 0; !broken && i < profile->shapes.count; i++)
        broken = check_shape(profile, &profile->shapes.at[i], zeros);
    return broken ? broken : check_exits(profile, zeros);
}

const char *native_check_order(const struct profile *profile, bool split_shapes)
{
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        bool may_repeat = split_shapes && (table == TABLE_SHAPES || table == TABLE_EXITS);

        if (!may_repeat && !is_ascending(profile, table))
            return "rows are repeated or out of order";
    }
    return NULL;
}
