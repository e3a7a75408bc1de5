/* Adds what an optimising compiler said of a compilation: inlined functions, positions, exits and links. */
#include "export/base/search.h"
#include "export/store/build.h"

#include <iprof/iprof.h>

static text_id intern_payload(struct profile_builder *builder, log_place place)
{
    return profile_intern(builder->profile, catalog_text(builder->catalog, place));
}

/* The profile's row for one of the compilation's inline ids. */
static uint32_t inline_row(const struct profile_builder *builder, uint32_t id)
{
    return id - 1 < builder->inlines.count ? builder->inlines.at[id - 1] : NONE;
}

bool build_inlines(struct profile_builder *builder, const struct named *method)
{
    const struct catalog_item *items = builder->catalog->items.at;

    builder->inlines.count = 0;
    for (uint32_t item = method->has_inlines ? method->first_item : 0; item; item = items[item].next) {
        const struct log_record *record = catalog_record(builder->catalog, items[item].record);
        const char *function = (const char *)(record + 1);

        if (record->type != LOG_INLINE)
            continue;

        size_t length = strlen(function);
        struct profile_inline inlined = {inline_row(builder, record->a),
                                         profile_intern(builder->profile, function), .call_line = record->b};

        if (length + 1 < record->size)
            inlined.source = profile_intern(builder->profile, function + length + 1);
        if (!array_push(&builder->inlines, profile_add_inline(builder->profile, &inlined)))
            return false;
    }
    return true;
}

/* ---- Positions ---- */

/* Until they are in order, `block` holds how late in the list of notes each came, which is how early it was
 * given. */
static int compare_locations(const void *left, const void *right)
{
    const struct profile_location *a = left, *b = right;

    return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(a->block, b->block);
}

bool build_locations(struct profile_builder *builder, uint32_t block, uint32_t row)
{
    struct profile *profile = builder->profile;
    uint32_t start = profile->locations.count, kept = start, size = profile->blocks.at[row].instructions;

    item_each_note (note, builder->catalog, block) {
        const struct log_record *record = catalog_record(builder->catalog, note->record);

        if (record->type != LOG_POSITION || (record->a && record->a >= size))
            continue;

        uint32_t inlined = record->size >= sizeof inlined ? *(const uint32_t *)(record + 1) : 0;

        if (!array_push(&profile->locations,
                        (struct profile_location){profile->locations.count, record->a,
                                                  inline_row(builder, inlined), record->b}))
            return false;
    }
    if (profile->locations.count > start + 1)
        qsort(profile->locations.at + start, profile->locations.count - start, sizeof *profile->locations.at,
              compare_locations);
    for (uint32_t i = start; i < profile->locations.count; i++) {
        struct profile_location location = profile->locations.at[i];

        location.block = row;
        if (kept == start || profile->locations.at[kept - 1].first != location.first)
            profile->locations.at[kept++] = location;
    }
    profile->locations.count = kept;
    return true;
}

/* ---- Exits ---- */

/* The pieces of code of a block of the shape that is being built. */
static struct span pieces_of(const struct profile *profile, const struct profile_shape *shape, uint32_t block)
{
    uint32_t count = profile->codes.count - shape->codes.first;
    uint32_t first = search_first(i, count, profile->codes.at[shape->codes.first + i].block >= block);
    uint32_t end = search_first(i, count, profile->codes.at[shape->codes.first + i].block > block);

    return (struct span){shape->codes.first + first, end - first};
}

/* Counts the pieces up to the last that holds the offset or, if that was cut out, those below it. */
static uint32_t code_before(const struct profile *profile, struct span pieces, int64_t offset)
{
    uint32_t below = 0, passed = 0, up_to = NONE;

    span_each (i, pieces) {
        int64_t start = profile->codes.at[i].offset;
        uint64_t within = (uint64_t)offset - (uint64_t)start;
        uint32_t size = profile->codes.at[i].bytes.count;

        below += start < offset ? size : 0;
        up_to = within < size ? passed + (uint32_t)within : up_to;
        passed += size;
    }
    return up_to == NONE && pieces.count ? below : up_to;
}

/* The latest record of that type about an item, or 0. A linked exit also has those of the exit that it
 * copies. */
static log_place latest_note(const struct catalog *catalog, uint32_t item, enum log_type type)
{
    for (; item; item = catalog->items.at[item].kind == ITEM_EXIT ? catalog->items.at[item].exit.copies : 0)
        item_each_note (note, catalog, item)
            if (!note->item && catalog_record(catalog, note->record)->type == type)
                return note->record;
    return 0;
}

static uint32_t build_target(struct profile_builder *builder, log_place place)
{
    const struct log_record *record = place ? catalog_record(builder->catalog, place) : NULL;

    if (!record)
        return NONE;
    return record->b == IPROF_INTERPRETER ? profile_interpreter(builder->profile)
                                          : build_callee(builder, log_callee(record));
}

static uint32_t code_bytes_of(const struct profile_builder *builder, uint32_t exit, struct span pieces,
                              uint64_t origin)
{
    log_place place = latest_note(builder->catalog, exit, LOG_EXIT_ADDRESS);

    if (!place || !pieces.count)
        return NONE;

    uint64_t address = log_record_wide(catalog_record(builder->catalog, place));
    bool archived = catalog_method_of(builder->catalog, exit)->id & ID_ARCHIVED;

    return code_before(builder->profile, pieces,
                       (int64_t)(archived
                                     ? address + (uint64_t)builder->profile->codes.at[pieces.first].offset
                                     : address - origin));
}

bool build_exit(struct profile_builder *builder, uint32_t index, const struct profile_shape *shape,
                uint64_t origin)
{
    const struct catalog *catalog = builder->catalog;
    const struct catalog_item *item = &catalog->items.at[index];
    uint32_t block = catalog->items.at[item->exit.block].ordinal;
    log_place place = latest_note(catalog, index, LOG_EXIT_POSITION);
    const struct log_record *position = place ? catalog_record(catalog, place) : &(struct log_record){0};
    struct profile_exit exit = {
        .block = block,
        .executed = catalog_record(catalog, item->record)->b,
        .code_bytes = code_bytes_of(builder, index,
                                    pieces_of(builder->profile, shape, shape->blocks.first + block), origin),
        .reason = intern_payload(builder, latest_note(catalog, index, LOG_EXIT_REASON)),
        .inlined = inline_row(builder, position->a),
        .line = position->b,
        .target = build_target(builder, latest_note(catalog, index, LOG_EXIT_TARGET))};

    return array_push(&builder->exits, exit);
}

uint32_t build_place_exit(struct profile_builder *builder, uint32_t index, const struct profile_shape *shape)
{
    struct profile_exit exit = builder->exits.at[builder->catalog->items.at[index].ordinal];

    exit.block += shape->blocks.first;

    uint32_t row = profile_find_exit(builder->profile, &exit);

    if (row != NONE)
        profile_count_add(&builder->profile->exits.at[row].taken, builder->derived.totals[index]);
    return row;
}

void build_link(struct profile_builder *builder, uint32_t block, uint32_t row)
{
    const struct catalog *catalog = builder->catalog;
    struct profile_link link = {NONE, row,
                                build_target(builder, latest_note(catalog, block, LOG_BLOCK_TARGET)),
                                builder->derived.totals[block]};
    uint32_t index = link.target == NONE ? NONE : profile_find_link(builder->profile, &link);

    if (index == NONE)
        return;
    item_each_note (note, catalog, block)
        if (catalog->items.at[note->item].kind == ITEM_EXIT)
            link.taken -= builder->derived.totals[note->item];
    profile_count_add(&builder->profile->links.at[index].taken, link.taken);
}
