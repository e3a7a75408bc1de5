/* Makes one shape of basic blocks from the overlapping blocks of one function. */
#include "export/base/search.h"
#include "export/profile/emulated/emulated.h"
#include "export/profile/emulated/rebuild.h"

struct cut_function {
    struct rebuilder *rebuilder;
    const uint32_t *shapes;
    uint32_t count;
    struct profile_shape shape;
    uint64_t entries;
    uint32_t has_entry_block; /* 1 or 0. */
};

struct moved_site {
    struct profile_site site;
    uint32_t old;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `shape` is a name being declared.
#define each_old_shape(shape, function)                                                                 \
    for (const uint32_t *index_ = (function)->shapes; index_ < (function)->shapes + (function)->count;  \
         index_++)                                                                                      \
        for (const struct profile_shape *shape = &(function)->rebuilder->old.shapes.at[*index_]; shape; \
             shape = NULL)
// NOLINTEND(bugprone-macro-parentheses)

static bool counts_entries(const struct profile_shape *shape, uint32_t block)
{
    return block == shape->blocks.first && !(shape->flags & SHAPE_FRAGMENT);
}

/* Collection may have begun between a block's start and its call. */
static bool has_counts(const struct profile *old, const struct profile_shape *shape, uint32_t block)
{
    bool counted = old->blocks.at[block].runs;

    for (uint32_t i = 0; !counted && i < shape->sites.count; i++)
        counted = old->sites.at[shape->sites.first + i].block == block &&
                  old->sites.at[shape->sites.first + i].calls;
    return counted;
}

/* One piece for each block that ran any instructions. A forked child has many that did not. */
static bool add_pieces(struct cut_function *function, const struct profile_shape *shape)
{
    const struct profile *old = &function->rebuilder->old;
    uint32_t code = shape->codes.first, origin = function->rebuilder->homes[shape - old->shapes.at].origin;

    span_each (i, shape->blocks) {
        const struct profile_block *block = &old->blocks.at[i];
        struct code_piece piece = {
            .offset = block->offset - origin, .instructions = block->instructions, .block = i};

        if (code < shape->codes.first + shape->codes.count && old->codes.at[code].block == i) {
            piece.size = old->codes.at[code].bytes.count;
            piece.bytes = piece.size ? old->code_bytes.at + old->codes.at[code].bytes.first : NULL;
            piece.isa = old->codes.at[code++].isa;
        }
        if (counts_entries(shape, i))
            profile_count_add(&function->entries, block->runs);
        if (piece.instructions && has_counts(old, shape, i) &&
            !array_push(&function->rebuilder->pieces.all, piece))
            return false;
    }
    return true;
}

/* Gives the new block its own line, and a location for each later change. */
static bool add_locations(struct rebuilder *rebuilder, const struct code_piece *piece,
                          struct profile_block *block)
{
    const struct profile *old = &rebuilder->old;
    struct span span = old->shapes.at[old->blocks.at[piece->block].shape].locations;
    struct profile_location start = {.inlined = NONE, .line = old->blocks.at[piece->block].line};
    struct profile *profile = rebuilder->profile;
    uint32_t end = span.first + span.count;
    uint32_t next =
        span.first + search_first(i, span.count, old->locations.at[span.first + i].block >= piece->block);

    for (; next < end && old->locations.at[next].block == piece->block &&
           old->locations.at[next].first <= piece->skipped;
         next++)
        start = old->locations.at[next];
    start.block = profile->blocks.count;
    start.first = 0;
    if (start.inlined == NONE)
        block->line = start.line;
    else if (!array_push(&profile->locations, start))
        return false;
    for (; next < end && old->locations.at[next].block == piece->block; next++) {
        struct profile_location location = old->locations.at[next];

        location.block = profile->blocks.count;
        location.first -= piece->skipped;
        if (location.first < piece->instructions && !array_push(&profile->locations, location))
            return false;
    }
    return true;
}

static bool add_block(struct rebuilder *rebuilder, const struct code_piece *piece, uint64_t runs)
{
    struct profile *profile = rebuilder->profile;
    struct profile_code code = {
        profile->blocks.count, piece->isa, piece->offset, {profile->code_bytes.count, piece->size}};
    struct profile_block block = {.instructions = piece->instructions,
                                  .offset = piece->offset,
                                  .source = rebuilder->old.blocks.at[piece->block].source,
                                  .runs = runs};

    if (piece->size && (!array_push(&profile->codes, code) ||
                        !array_append(&profile->code_bytes, piece->bytes, piece->size)))
        return false;
    return add_locations(rebuilder, piece, &block) && array_push(&profile->blocks, block);
}

/* Lists the parts of the blocks that the first `count` pieces stand for, by rank, and adds up each part's
 * runs. */
static bool list_parts(struct rebuilder *rebuilder, uint32_t count, uint64_t *runs)
{
    index_list *parts = &rebuilder->parts;

    for (uint32_t piece = 0; piece < count; piece++) {
        uint32_t block = rebuilder->pieces.all.at[piece].block, first = parts->count;

        if (!pieces_list_parts(&rebuilder->pieces, piece, parts))
            return false;
        rebuilder->blocks[block] = (struct span){first, parts->count - first};
        span_each (i, rebuilder->blocks[block]) {
            uint32_t rank = parts->at[i];

            profile_count_add(&runs[rank], rebuilder->old.blocks.at[block].runs);
            if (rank > parts->at[first]) {
                parts->at[i] = parts->at[first];
                parts->at[first] = rank;
            }
        }
    }
    return true;
}

static bool add_blocks(struct cut_function *function, const uint64_t *runs)
{
    struct rebuilder *rebuilder = function->rebuilder;
    const struct code_pieces *pieces = &rebuilder->pieces;
    bool first_counts_entries =
        pieces->whole.count && !pieces->all.at[*pieces->whole.at].offset && *runs == function->entries;

    function->shape.flags |= pieces->varied ? SHAPE_CODE_VARIES : 0;
    function->has_entry_block = function->entries && !first_counts_entries;
    if (!function->entries && !first_counts_entries)
        function->shape.flags |= SHAPE_FRAGMENT;
    if (function->has_entry_block &&
        !array_push(&rebuilder->profile->blocks,
                    (struct profile_block){.offset = NONE, .runs = function->entries}))
        return false;
    for (uint32_t rank = 0; rank < pieces->whole.count; rank++)
        if (!add_block(rebuilder, &pieces->all.at[pieces->whole.at[rank]], runs[rank]))
            return false;
    return true;
}

/* By names, so that the order is the same in every profile. */
static int compare_sites(const void *left, const void *right, void *context)
{
    const struct profile *profile = context;
    const struct profile_site *a = left, *b = right;
    const struct profile_method *to_a = &profile->methods.at[a->callee],
                                *to_b = &profile->methods.at[b->callee];
    int order = COMPARE(a->block, b->block);

    order = order ? order : strcmp(profile_text(profile, to_a->name), profile_text(profile, to_b->name));
    order = order ? order : strcmp(profile_text(profile, to_a->module), profile_text(profile, to_b->module));
    return order ? order : COMPARE(a->callee, b->callee);
}

/* A call ends its block, so it goes to the last part. This numbers the sites within the shape. */
static bool add_sites(struct cut_function *function)
{
    struct rebuilder *rebuilder = function->rebuilder;
    struct profile *profile = rebuilder->profile;
    ARRAY(struct moved_site) moved = {0};
    bool ok = true;

    each_old_shape(shape, function)
    {
        span_each (i, shape->sites) {
            struct profile_site site = rebuilder->old.sites.at[i];

            if (!site.calls)
                continue;
            site.block = function->shape.blocks.first + function->has_entry_block +
                         rebuilder->parts.at[rebuilder->blocks[site.block].first];
            ok &= array_push(&moved, (struct moved_site){site, i});
        }
    }
    if (moved.count)
        qsort_r(moved.at, moved.count, sizeof *moved.at, compare_sites, profile);
    ok = ok && array_reserve(&profile->sites, moved.count);
    for (uint32_t i = 0; ok && i < moved.count; i++) {
        if (i && !compare_sites(&moved.at[i - 1], &moved.at[i], profile))
            profile_count_add(&profile->sites.at[profile->sites.count - 1].calls, moved.at[i].site.calls);
        else
            profile->sites.at[profile->sites.count++] = moved.at[i].site;
        rebuilder->sites[moved.at[i].old] = profile->sites.count - 1 - function->shape.sites.first;
    }
    array_free(&moved);
    return ok;
}

/* Adds the empty first block to what an old block became. */
static bool add_entry_part(struct rebuilder *rebuilder, struct span *parts, uint32_t entry)
{
    uint32_t first = rebuilder->parts.count;

    if (!array_reserve(&rebuilder->parts, parts->count + 1))
        return false;
    span_each (i, *parts)
        rebuilder->parts.at[rebuilder->parts.count++] = rebuilder->parts.at[i];
    rebuilder->parts.at[rebuilder->parts.count++] = entry;
    *parts = (struct span){first, parts->count + 1};
    return true;
}

/* Turns numbers within the shape into the profile's. */
static bool renumber(struct cut_function *function, const struct profile_shape *held)
{
    struct rebuilder *rebuilder = function->rebuilder;

    each_old_shape(shape, function)
    {
        span_each (block, shape->blocks)
            span_each (i, rebuilder->blocks[block])
                rebuilder->parts.at[i] += held->blocks.first + function->has_entry_block;
        span_each (i, shape->sites)
            rebuilder->sites[i] += held->sites.first;
        if (function->has_entry_block && counts_entries(shape, shape->blocks.first) &&
            !add_entry_part(rebuilder, &rebuilder->blocks[shape->blocks.first], held->blocks.first))
            return false;
    }
    return true;
}

static bool add_shape(struct cut_function *function)
{
    struct rebuilder *rebuilder = function->rebuilder;
    uint32_t originals = rebuilder->pieces.all.count;
    uint64_t *runs =
        pieces_cut(&rebuilder->pieces) ? calloc(rebuilder->pieces.whole.count + 1UL, sizeof *runs) : NULL;
    bool ok =
        runs && list_parts(rebuilder, originals, runs) && add_blocks(function, runs) && add_sites(function);
    struct error error;
    uint32_t held = ok ? profile_shape_end(rebuilder->profile, &function->shape, &error) : NONE;

    free(runs);
    return held != NONE && renumber(function, &rebuilder->profile->shapes.at[held]);
}

static bool is_lone_block(const struct rebuilder *rebuilder, const struct profile_shape *shape)
{
    const struct profile *profile = rebuilder->profile;

    return shape->blocks.count == 1 &&
           strcmp(profile_text(profile, profile->methods.at[shape->method].name), ANONYMOUS_METHOD) == 0;
}

bool rebuild_emulated(struct rebuilder *rebuilder, const uint32_t *shapes, uint32_t count)
{
    const struct shape_home *home = &rebuilder->homes[*shapes];
    struct cut_function function = {
        rebuilder, shapes, count, profile_shape_begin(rebuilder->profile, home->method), 0, 0};
    uint64_t compilations = 0;

    function.shape.source = home->source;
    function.shape.bytecode_size = home->bytecode_size;
    rebuilder->pieces.may_vary = home->bytecode_size;
    rebuilder->pieces.all.count = 0;
    each_old_shape(shape, &function)
    {
        function.shape.flags |= shape->flags & ~(uint32_t)SHAPE_FRAGMENT;
        if (!is_lone_block(rebuilder, shape))
            profile_count_add(&compilations, shape->compilations);
        if (!add_pieces(&function, shape))
            return false;
    }
    function.shape.compilations = MAX(compilations, 1);
    return (!rebuilder->pieces.all.count && !function.entries) || add_shape(&function);
}
