/* Adds one compilation to a profile: its blocks, exits, sites, edges and machine code. */
#include "export/store/build.h"

#include "export/base/search.h"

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

    block_each_note (note, catalog, index) {
        const struct log_record *record = catalog_record(catalog, note->record);

        if (record->type == LOG_SOURCE && !block.source)
            block.source = profile_intern(profile, catalog_text(catalog, note->record));
        else if (record->type == LOG_OPCODES && !block.opcodes.count)
            ok = ok && fill_opcodes(builder, &block, record);
        else if (record->type == LOG_CODE)
            ok = ok && array_push(&profile->codes, (struct profile_code){.block = profile->blocks.count,
                                                                         .offset = note->record});
    }
    return ok && fill_codes(builder, first_code, origin) && array_push(&profile->blocks, block);
}

/* The pieces of a block of the shape that is being built. */
static struct span pieces_of(const struct profile *profile, const struct profile_shape *shape, uint32_t block)
{
    const struct profile_code *codes = profile->codes.at + shape->codes.first;
    uint32_t count = profile->codes.count - shape->codes.first;
    uint32_t first = search_first(i, count, codes[i].block >= block);

    return (struct span){shape->codes.first + first, search_first(i, count, codes[i].block > block) - first};
}

/* Counts the pieces up to the last that holds the address or, if that was cut out, those below it. */
static uint32_t code_before(const struct profile *profile, struct span pieces, uint64_t origin,
                            uint64_t address)
{
    uint32_t below = 0, passed = 0, up_to = NONE;

    span_each (i, pieces) {
        uint64_t start = origin + (uint64_t)profile->codes.at[i].offset;
        uint32_t size = profile->codes.at[i].bytes.count;

        below += start < address ? size : 0;
        up_to = address - start < size ? passed + (uint32_t)(address - start) : up_to;
        passed += size;
    }
    return up_to == NONE && pieces.count ? below : up_to;
}

static bool add_exit(struct profile_builder *builder, uint32_t index, const struct profile_shape *shape,
                     uint64_t origin)
{
    const struct catalog *catalog = builder->catalog;
    const struct catalog_item *item = &catalog->items.at[index];
    struct profile *profile = builder->profile;
    struct profile_exit exit = {shape->blocks.first + catalog->items.at[item->exit.block].ordinal,
                                catalog_record(catalog, item->record)->b, NONE,
                                .taken = builder->derived.totals[index]};

    if (item->exit.address) {
        struct span pieces = pieces_of(profile, shape, exit.block);
        uint64_t address = log_record_wide(catalog_record(catalog, item->exit.address));

        if (catalog_method_of(catalog, index)->id & ID_ARCHIVED && pieces.count)
            address += origin + (uint64_t)profile->codes.at[pieces.first].offset;
        exit.code_bytes = code_before(profile, pieces, origin, address);
    }
    return array_push(&profile->exits, exit);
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
        return add_exit(builder, index, shape, origin);
    case ITEM_SITE:
        callee = build_callee(builder, record->b ? record->b : log_payload_word(record));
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
    uint32_t offset = catalog->items.at[method->first_item].block.offset;

    if (!method->first_code)
        return 0;
    return log_payload_word(catalog_record(catalog, method->first_code)) -
           (method->fragment && offset != NONE ? offset : 0);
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
           (method->fragment ? SHAPE_FRAGMENT : 0);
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
    shape.bytecode_size = method->bytecode_size;
    shape.flags = flags_of(builder, index);
    shape.compilations += method->repeats & ~ARCHIVED_CODE_VARIES;
    for (uint32_t item = method->first_item; item; item = items[item].next)
        if (!add_item(builder, item, &shape, origin))
            return fail_memory(builder->error);

    uint32_t held = profile_shape_end(profile, &shape, builder->error);

    if (held == NONE)
        return false;
    shape = profile->shapes.at[held];

    const uint32_t firsts[] = {shape.blocks.first, shape.exits.first, shape.sites.first, shape.edges.first};

    for (uint32_t item = method->first_item; item; item = items[item].next)
        if (items[item].kind != ITEM_HIDDEN)
            builder->row_of_item[item] = firsts[items[item].kind] + items[item].ordinal + 1;
    return true;
}
