/* Adds one compilation to a profile: its blocks, exits, sites, edges and machine code. */
#include "export/store/build.h"

static int compare_offsets_as_places(const void *a, const void *b)
{
    return COMPARE(((const struct profile_code *)a)->offset, ((const struct profile_code *)b)->offset);
}

/* Notes are listed latest first, so the pieces hold their log place in `offset` until they are in order. */
static bool fill_codes(struct profile_builder *builder, uint32_t first, uint64_t origin)
{
    struct profile *profile = builder->profile;

    if (profile->codes.count > first + 1)
        qsort(profile->codes.at + first, profile->codes.count - first, sizeof *profile->codes.at,
              compare_offsets_as_places);
    for (uint32_t i = first; i < profile->codes.count; i++) {
        struct profile_code *code = &profile->codes.at[i];
        const struct log_record *record = catalog_record(builder->catalog, (log_place)code->offset);

        code->isa = record->a;
        code->offset = (int64_t)(log_payload_word(record) - origin);
        code->bytes = (struct span){profile->code_bytes.count, record->size - (uint32_t)sizeof(uint64_t)};
        if (!array_append(&profile->code_bytes, (const char *)(record + 1) + sizeof(uint64_t),
                          code->bytes.count))
            return false;
    }
    return true;
}

static bool fill_opcodes(struct profile_builder *builder, struct profile_block *block,
                         const struct log_record *record)
{
    const uint32_t *ids = (const uint32_t *)(record + 1);
    uint32_t count = record->size / sizeof *ids;

    block->opcodes = (struct span){builder->profile->opcodes.count,
                                   count < block->instructions ? count : block->instructions};
    for (uint32_t i = 0; i < block->opcodes.count; i++) {
        text_id text = build_opcode(builder, ids[i]);

        if (!array_push(&builder->profile->opcodes, text))
            return false;
    }
    return true;
}

static bool add_block(struct profile_builder *builder, uint32_t index, uint64_t origin)
{
    const struct catalog *catalog = builder->catalog;
    const struct catalog_item *item = &catalog->items.at[index];
    struct profile *profile = builder->profile;
    struct profile_block block = {.instructions = catalog_record(catalog, item->record)->b,
                                  .offset = item->block.offset,
                                  .line = item->block.line,
                                  .runs = builder->derived.totals[index]};
    uint32_t first_code = profile->codes.count;
    bool ok = true;

    item_each_note (note, catalog, index) {
        const struct log_record *record = catalog_record(catalog, note->record);

        if (record->type == LOG_SOURCE && !block.source)
            block.source = profile_intern(profile, catalog_text(catalog, note->record));
        else if (record->type == LOG_OPCODES && !block.opcodes.count)
            ok = ok && fill_opcodes(builder, &block, record);
        else if (record->type == LOG_CODE)
            ok = ok && array_push(&profile->codes, (struct profile_code){.block = profile->blocks.count,
                                                                         .offset = note->record});
    }
    ok = ok && fill_codes(builder, first_code, origin) && array_push(&profile->blocks, block);
    return ok && (!item->notes || build_locations(builder, index, profile->blocks.count - 1));
}

static bool add_item(struct profile_builder *builder, uint32_t index, const struct profile_shape *shape,
                     uint64_t origin)
{
    const struct catalog_item *items = builder->catalog->items.at, *item = &items[index];
    const struct log_record *record = catalog_record(builder->catalog, item->record);
    struct profile *profile = builder->profile;
    uint64_t count = builder->derived.totals[index];
    uint32_t entry = shape->blocks.first, callee;

    switch (item->kind) {
    case ITEM_BLOCK:
        return add_block(builder, index, origin);
    case ITEM_EXIT:
        return build_exit(builder, index, shape, origin);
    case ITEM_SITE:
        callee = build_callee(builder, log_callee(record));
        return callee != NONE &&
               array_push(&profile->sites,
                          (struct profile_site){entry + items[item->site.block].ordinal, callee,
                                                record->type == LOG_SITE ? NONE : record->a, count});
    case ITEM_EDGE:
        return array_push(&profile->edges,
                          (struct profile_edge){entry + items[item->edge.from].ordinal,
                                                entry + items[item->edge.to].ordinal, count});
    default:
        return true;
    }
}

/* The address that code offsets count from. A fragment's count from the start of its method. */
static uint64_t code_origin(const struct catalog *catalog, const struct named *method)
{
    uint32_t entry = method->first_item;

    if (!method->first_code)
        return 0;
    while (catalog->items.at[entry].kind != ITEM_BLOCK)
        entry = catalog->items.at[entry].next;

    uint32_t offset = catalog->items.at[entry].block.offset;

    return log_payload_word(catalog_record(catalog, method->first_code)) -
           (method->flags & METHOD_FRAGMENT && offset != NONE ? offset : 0);
}

static uint32_t flags_of(const struct profile_builder *builder, uint32_t index)
{
    const struct named *method = &builder->catalog->named.at[index];
    bool unsettled =
        builder->options.unsettled_start || (builder->options.unsettled_end && !(method->id & ID_ARCHIVED));
    bool doubtful = unsettled || builder->derived.marks[index] & MARK_BELOW_ZERO;

    return (doubtful && method->derives_blocks ? SHAPE_ESTIMATE : 0) |
           (doubtful && method->derives_edges ? SHAPE_EDGES_ESTIMATE : 0) |
           (method->repeats & ARCHIVED_CODE_VARIES ? SHAPE_CODE_VARIES : 0) |
           (method->flags & METHOD_FRAGMENT ? SHAPE_FRAGMENT : 0);
}

/* Notes the row of each of a compilation's items, in the shape that holds it; exits and links get theirs only
 * now. */
static void place_items(struct profile_builder *builder, const struct named *method,
                        struct profile_shape shape)
{
    const struct catalog_item *items = builder->catalog->items.at;
    const uint32_t firsts[] = {
        [ITEM_BLOCK] = shape.blocks.first, [ITEM_SITE] = shape.sites.first, [ITEM_EDGE] = shape.edges.first};

    for (uint32_t item = method->first_item; item; item = items[item].next) {
        enum item_kind kind = items[item].kind;

        if (kind == ITEM_HIDDEN)
            continue;

        uint32_t row =
            kind == ITEM_EXIT ? build_place_exit(builder, item, &shape) : firsts[kind] + items[item].ordinal;

        builder->row_of_item[item] = row + 1;
        if (kind == ITEM_BLOCK && method->has_targets)
            build_link(builder, item, row);
    }
}

bool build_shape(struct profile_builder *builder, uint32_t index)
{
    const struct catalog_item *items = builder->catalog->items.at;
    const struct named *method = &builder->catalog->named.at[index];
    struct profile *profile = builder->profile;
    struct profile_shape shape = profile_shape_begin(profile, build_method(builder, index));
    uint64_t origin = code_origin(builder->catalog, method);

    if (shape.method == NONE)
        return fail_memory(builder->error);
    if (!method->item_counts[ITEM_BLOCK]) /* It was registered only to be called. */
        return true;
    builder->exits.count = 0;
    if (!build_inlines(builder, method))
        return fail_memory(builder->error);
    shape.source = profile_intern(profile, catalog_text(builder->catalog, method->source));
    shape.bytecode_size = method->bytecode_size;
    shape.flags = flags_of(builder, index);
    shape.compilations += method->repeats & ~ARCHIVED_CODE_VARIES;
    for (uint32_t item = method->first_item; item; item = items[item].next)
        if (!add_item(builder, item, &shape, origin))
            return fail_memory(builder->error);

    uint32_t held = profile_shape_end(profile, &shape, builder->error);

    if (held != NONE)
        place_items(builder, method, profile->shapes.at[held]);
    return held != NONE;
}
