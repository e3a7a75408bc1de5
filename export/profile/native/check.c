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
    uint64_t blocks = 0, exits = 0, sites = 0, edges = 0, codes = 0;

    array_each (shape, &profile->shapes)
        if (!claim(&shape->blocks, &blocks, profile->blocks.count) ||
            !claim(&shape->exits, &exits, profile->exits.count) ||
            !claim(&shape->sites, &sites, profile->sites.count) ||
            !claim(&shape->edges, &edges, profile->edges.count) ||
            !claim(&shape->codes, &codes, profile->codes.count))
            return false;
    return blocks == profile->blocks.count && exits == profile->exits.count &&
           sites == profile->sites.count && edges == profile->edges.count && codes == profile->codes.count;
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

/* `taken` is scratch space with a zero for each of the shape's blocks. It is zeroed again on success. */
static const char *check_exits(const struct profile *profile, const struct profile_shape *shape,
                               uint64_t *taken)
{
    span_each (i, shape->exits) {
        const struct profile_exit *exit = &profile->exits.at[i];
        const struct profile_block *block = &profile->blocks.at[exit->block];

        if (!is_within(exit->block, shape) || exit->executed > block->instructions)
            return "an exit is outside its block";

        uint64_t *sum = &taken[exit->block - shape->blocks.first];

        if (!profile_count_add(sum, exit->taken) || *sum > block->runs)
            return "a block was left more often than entered";
    }
    span_each (i, shape->exits)
        taken[profile->exits.at[i].block - shape->blocks.first] = 0;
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
    if (shape->flags & ~(uint32_t)(SHAPE_ESTIMATE | SHAPE_CODE_VARIES | SHAPE_FRAGMENT))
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

    const char *broken = check_exits(profile, shape, zeros);

    return broken ? broken : check_codes(profile, shape, zeros);
}

/* Everything that only a profile with blocks can have. The analyses count on its absence from the others. */
static bool has_block_data(const struct profile *profile)
{
    return array_any(method, &profile->methods, method->kind != METHOD_GENERATED) || profile->shapes.count ||
           profile->times.count || profile->frames.count || profile->flags & (PROFILE_TIMED | PROFILE_STACKS);
}

static const char *check_rows(const struct profile *profile)
{
    if (profile->events.count ? has_block_data(profile) : profile->positions.count)
        return "it mixes blocks with Callgrind costs";
    if (array_any(method, &profile->methods, method->kind > METHOD_NATIVE))
        return "a method is of an unknown kind";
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
    for (enum table_id table = 0; !broken && table < TABLE_COUNT; table++)
        if (!is_ascending(profile, table))
            broken = "rows are repeated or out of order";
    return broken;
}
