#include "export/store/catalog.h"

#include <errno.h>
#include <iprof/iprof.h>

/* The functions here that return int give 0, ENOMEM, or EINVAL for a record that the runtime would not have
 * written. */

struct named *catalog_named(const struct catalog *catalog, uint32_t id)
{
    uint32_t index = ID_CLASS(id) == ID_COUNTER ? 0 : catalog_index(catalog, id);

    return index ? &catalog->named.at[index] : NULL;
}

static uint32_t item_of_kind(const struct catalog *catalog, uint32_t counter, enum item_kind kind)
{
    uint32_t item = catalog_item(catalog, counter);

    return catalog->items.at[item].kind == kind ? item : 0;
}

static bool has_callee(const struct catalog *catalog, const struct log_record *record)
{
    if (!record->b)
        return record->size == sizeof(uint64_t);
    if (record->b == IPROF_INTERPRETER)
        return record->type >= LOG_BLOCK_TARGET;
    return ID_CLASS(record->b) != ID_OPCODE && catalog_named(catalog, record->b);
}

static int assign_id(struct catalog *catalog, uint32_t id, uint32_t index)
{
    __typeof__(catalog->index_of_id[0][0]) *map = &catalog->index_of_id[ID_CLASS(id)][!!(id & ID_ARCHIVED)];
    uint32_t place = id % ID_ARCHIVED;

    if (!id)
        return 0;
    if (!(id & ID_ARCHIVED) && place >= catalog->capacity)
        return EINVAL;
    if (place >= map->count && !array_append(map, NULL, place + 1 - map->count))
        return ENOMEM;
    map->at[place] = index;
    return 0;
}

static int assign_counter(struct catalog *catalog, uint32_t counter, uint32_t item)
{
    return ID_CLASS(counter) == ID_COUNTER ? assign_id(catalog, counter, item) : EINVAL;
}

/* The new item is the last. */
static int add_item(struct catalog *catalog, struct catalog_item item, uint32_t counter)
{
    struct named *method = &catalog->named.at[item.method];
    uint32_t index = catalog->items.count;

    item.ordinal = method->item_counts[item.kind]++ & 0x1fffffffU;
    if (!array_push(&catalog->items, item))
        return ENOMEM;
    *(method->last_item ? &catalog->items.at[method->last_item].next : &method->first_item) = index;
    method->last_item = index;
    return assign_counter(catalog, counter, index);
}

static int add_note(struct catalog *catalog, uint32_t about, log_place record, uint32_t item)
{
    if (!array_push(&catalog->notes, (struct item_note){record, item, catalog->items.at[about].notes}))
        return ENOMEM;
    catalog->items.at[about].notes = catalog->notes.count - 1;
    return 0;
}

static int read_flow(struct catalog *catalog, uint32_t method, const struct log_flow *flow, log_place place)
{
    uint32_t from = item_of_kind(catalog, flow->from, ITEM_BLOCK),
             to = item_of_kind(catalog, flow->to, ITEM_BLOCK);
    const struct catalog_item *items = catalog->items.at;
    bool through = flow->through == FLOW_BLOCK, reported = flow->through == FLOW_EDGE && from && to;

    if ((flow->from && (!from || items[from].method != method)) ||
        (flow->to && (!to || items[to].method != method)) || (through && (!from || from != to)))
        return EINVAL;

    /* A block is two nodes, with its runs flowing from the first to the second. */
    uint32_t leaving = from ? 2U * items[from].ordinal + 2 : 0,
             entering = to ? 2U * items[to].ordinal + 1 : 0;
    bool exits = flow->through == FLOW_EXITS, counted = flow->counter || exits;
    struct flow_arc arc = through
                              ? (struct flow_arc){entering, leaving, from, counted, false}
                              : (struct flow_arc){leaving, entering, catalog->items.count, counted, exits};
    struct catalog_item edge = {place, method, .kind = reported ? ITEM_EDGE : ITEM_HIDDEN,
                                .edge = {from, to}};

    catalog->named.at[method].derives_blocks |= through && !flow->counter;
    catalog->named.at[method].derives_edges |= reported && !flow->counter;
    if (!array_push(&catalog->arcs, arc))
        return ENOMEM;
    return through ? assign_counter(catalog, flow->counter, from) : add_item(catalog, edge, flow->counter);
}

static int read_plan(struct catalog *catalog, const struct log_record *record, log_place place)
{
    const struct log_flow *flows = (const struct log_flow *)(record + 1);
    struct span arcs = {catalog->arcs.count, record->size / (uint32_t)sizeof *flows};
    int problem = ID_CLASS(record->id) == ID_METHOD ? 0 : EINVAL;

    for (uint32_t i = 0; i < arcs.count && !problem; i++)
        problem = read_flow(catalog, catalog_index(catalog, record->id), &flows[i], place);
    catalog_named(catalog, record->id)->arcs = arcs;
    return problem;
}

static int add_alias(struct catalog *catalog, const struct named *named)
{
    struct method_alias alias = {
        (uint32_t)(named - catalog->named.at), named->name, named->module, named->tier, named->unit, 0};

    return ID_CLASS(named->id) != ID_METHOD || array_push(&catalog->aliases, alias) ? 0 : ENOMEM;
}

static int read_name(struct catalog *catalog, const struct log_record *record, log_place place)
{
    uint32_t index = catalog->named.count;

    if (ID_CLASS(record->id) == ID_COUNTER)
        return array_push(&catalog->stats, place)
                   ? add_item(catalog, (struct catalog_item){place, .kind = ITEM_STAT}, record->id)
                   : ENOMEM;

    uint32_t known = catalog_index(catalog, record->id);

    if (!known != !record->b)
        return EINVAL;
    if (known) {
        catalog->named.at[known].name = place;
        return add_alias(catalog, &catalog->named.at[known]);
    }
    if (!array_push(&catalog->named, (struct named){record->id, .name = place, .generation = record->a}))
        return ENOMEM;

    int problem = assign_id(catalog, record->id, index);

    return problem ? problem : add_alias(catalog, &catalog->named.at[index]);
}

static int read_about_named(struct catalog *catalog, const struct log_record *record, log_place place)
{
    struct named *named = catalog_named(catalog, record->id);

    if (!named)
        return EINVAL;
    switch (record->type) {
    case LOG_MODULE:
        named->module = place;
        return add_alias(catalog, named);
    case LOG_TIER:
        named->tier = place;
        return add_alias(catalog, named);
    case LOG_UNIT:
        named->unit = place;
        return add_alias(catalog, named);
    case LOG_SOURCE:
        named->source = place;
        return 0;
    case LOG_TAGS:
        named->tags = place;
        return 0;
    case LOG_SIZE:
        named->bytecode_size = record->a;
        return 0;
    case LOG_FILE_ADDRESS:
        named->file_address = place;
        return 0;
    case LOG_FLAGS:
        named->flags |= (uint8_t)record->a;
        return 0;
    case LOG_INLINE:
        named->has_inlines = true;
        return add_item(catalog,
                        (struct catalog_item){place, catalog_index(catalog, record->id), .kind = ITEM_HIDDEN},
                        0);
    case LOG_PLAN:
        return read_plan(catalog, record, place);
    default:
        return EINVAL;
    }
}

static bool has_exit_or_call(const struct catalog *catalog, uint32_t block)
{
    item_each_note (note, catalog, block)
        if (note->item)
            return true;
    return false;
}

static int read_about_block(struct catalog *catalog, const struct log_record *record, log_place place)
{
    uint32_t block = item_of_kind(catalog, record->id, ITEM_BLOCK);
    struct catalog_item *item = &catalog->items.at[block];

    if (!block)
        return EINVAL;
    switch (record->type) {
    case LOG_OFFSET:
        item->block.offset = record->a;
        return 0;
    case LOG_LINE:
        item->block.line = record->a;
        return 0;
    case LOG_SIZE: /* Everything else looks for a block's size in its first record, of which this is our own
                      copy. */
        if (has_exit_or_call(catalog, block))
            return EINVAL;
        ((struct log_record *)catalog_record(catalog, item->record))->b = record->a;
        return 0;
    case LOG_ENTERED_BY:
        catalog_method_of(catalog, block)->is_entered_by_exit = true;
        return add_note(catalog, block, place, 0);
    case LOG_BLOCK_TARGET:
        catalog_method_of(catalog, block)->has_targets = true;
        return has_callee(catalog, record) ? add_note(catalog, block, place, 0) : EINVAL;
    case LOG_CODE:
        if (record->size < sizeof(uint64_t))
            return EINVAL;
        if (!catalog_method_of(catalog, block)->first_code)
            catalog_method_of(catalog, block)->first_code = place;
        return add_note(catalog, block, place, 0);
    case LOG_SOURCE:
    case LOG_POSITION:
    case LOG_OPCODES:
        return add_note(catalog, block, place, 0);
    case LOG_ALWAYS_CALLS:
        if (!has_callee(catalog, record))
            return EINVAL;
        catalog->has_derived_calls = true;
        return add_note(catalog, block, place, catalog->items.count)
                   ? ENOMEM
                   : add_item(catalog,
                              (struct catalog_item){place, item->method, .kind = ITEM_SITE, .site = {block}},
                              0);
    default:
        return EINVAL;
    }
}

/* A site, exit or edge. */
static int read_within_block(struct catalog *catalog, const struct log_record *record, log_place place)
{
    uint32_t block = item_of_kind(catalog, record->a, ITEM_BLOCK), method = catalog->items.at[block].method;
    struct catalog_item item = {place, method, .kind = ITEM_SITE, .site = {block}};

    if (!block || (log_is_site(record) && !has_callee(catalog, record)))
        return EINVAL;
    if (record->type == LOG_EXIT) {
        item.kind = ITEM_EXIT;
        catalog->has_exits = true;
        if (record->b > catalog_record(catalog, catalog->items.at[block].record)->b)
            return EINVAL;
        if (add_note(catalog, block, place, catalog->items.count))
            return ENOMEM;
    } else if (record->type == LOG_INDIRECT_SITE) {
        item.kind = ITEM_HIDDEN;
    } else if (record->type == LOG_EDGE) {
        item.kind = ITEM_EDGE;
        item.edge.to = item_of_kind(catalog, record->b, ITEM_BLOCK);
        if (!item.edge.to || catalog->items.at[item.edge.to].method != method)
            return EINVAL;
    }
    return add_item(catalog, item, record->id);
}

/* It stands on the record of the exit that it copies, which says how far its block had got. */
static int read_exit_link(struct catalog *catalog, const struct log_record *record)
{
    uint32_t exit = item_of_kind(catalog, record->a, ITEM_EXIT);
    struct catalog_item item = catalog->items.at[exit];

    item.next = item.notes = 0;
    item.exit.copies = exit;
    if (!exit)
        return EINVAL;
    return add_note(catalog, item.exit.block, item.record, catalog->items.count)
               ? ENOMEM
               : add_item(catalog, item, record->id);
}

static int read_about_exit(struct catalog *catalog, const struct log_record *record, log_place place)
{
    uint32_t exit = item_of_kind(catalog, record->id, ITEM_EXIT);

    return !exit || (record->type == LOG_EXIT_TARGET && !has_callee(catalog, record))
               ? EINVAL
               : add_note(catalog, exit, place, 0);
}

static int read_record(struct catalog *catalog, const struct log_record *record, log_place place)
{
    bool has_text = record->type <= LOG_TAGS || record->type == LOG_NOTE || record->type == LOG_INLINE ||
                    record->type == LOG_EXIT_REASON;

    if (has_text && (!record->size || catalog_text(catalog, place)[record->size - 1]))
        return EINVAL;
    switch (record->type) {
    case LOG_NAME:
        return read_name(catalog, record, place);
    case LOG_BLOCK:
        if (ID_CLASS(record->a) != ID_METHOD || !catalog_named(catalog, record->a))
            return EINVAL;
        return add_item(catalog,
                        (struct catalog_item){place, catalog_index(catalog, record->a), .kind = ITEM_BLOCK,
                                              .block.offset = NONE},
                        record->id);
    case LOG_SITE:
    case LOG_INDIRECT_SITE:
    case LOG_EXIT:
    case LOG_EDGE:
        return read_within_block(catalog, record, place);
    case LOG_EXIT_LINK:
        return read_exit_link(catalog, record);
    case LOG_NOTE:
        return array_push(&catalog->remarks, place) ? 0 : ENOMEM;
    case LOG_MOVED:
        return array_push(&catalog->moves, place) ? 0 : ENOMEM;
    case LOG_THREAD:
        if (record->size <= sizeof(struct log_thread) || catalog_text(catalog, place)[record->size - 1])
            return EINVAL;
        return array_push(&catalog->threads, place) ? 0 : ENOMEM;
    default:
        if (log_is_about_exit(record))
            return read_about_exit(catalog, record, place);
        return ID_CLASS(record->id) == ID_COUNTER ? read_about_block(catalog, record, place)
                                                  : read_about_named(catalog, record, place);
    }
}

/* Index 0 of each array stands for none. */
static bool add_dummies(struct catalog *catalog)
{
    return array_push(&catalog->items, (struct catalog_item){.kind = ITEM_HIDDEN}) &&
           array_append(&catalog->notes, NULL, 1) && array_append(&catalog->named, NULL, 1);
}

bool catalog_extend(struct catalog *catalog, const char *log, size_t size, struct error *error)
{
    int problem = catalog->items.count || add_dummies(catalog) ? 0 : ENOMEM;

    catalog->log = log;
    while (!problem && catalog->read_bytes < size) {
        log_place place = (log_place)(catalog->read_bytes / 4 + 1);
        const struct log_record *record = catalog_record(catalog, place);
        size_t left = size - catalog->read_bytes;

        if (left < sizeof *record || left < log_record_bytes(record->size)) {
            problem = EINVAL;
        } else {

            problem = read_record(catalog, record, place);
            catalog->read_bytes += log_record_bytes(record->size);
        }
    }
    if (problem == ENOMEM)
        return fail_memory(error);
    return !problem || fail_input(error, "the process has overwritten its profile's memory");
}

void catalog_free(struct catalog *catalog)
{
    for (int class = 0; class < ID_CLASSES; class ++) {
        array_free(&catalog->index_of_id[class][0]);
        array_free(&catalog->index_of_id[class][1]);
    }
    array_free(&catalog->named);
    array_free(&catalog->items);
    array_free(&catalog->notes);
    array_free(&catalog->arcs);
    array_free(&catalog->remarks);
    array_free(&catalog->moves);
    array_free(&catalog->threads);
    array_free(&catalog->stats);
    array_free(&catalog->aliases);
    lookup_free(&catalog->alias_lookup);
    *catalog = (struct catalog){0};
}

/* ---- Identities ---- */

static uint64_t identity_of(const struct catalog *catalog, const struct method_alias *alias)
{
    const log_place parts[] = {alias->name, alias->module, alias->tier, alias->unit};
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const struct log_record *record = parts[i] ? catalog_record(catalog, parts[i]) : NULL;

        if (record)
            sum += identity_part(record->type, catalog_text(catalog, parts[i]), record->size - 1U);
    }
    return identity_of_sum(sum);
}

static uint32_t find_alias(const struct catalog *catalog, uint64_t identity)
{
    return lookup_find(&catalog->alias_lookup, identity, i, catalog->aliases.at[i].identity == identity);
}

static bool is_current(const struct catalog *catalog, const struct method_alias *alias)
{
    const struct named *method = &catalog->named.at[alias->named];

    return alias->name == method->name && alias->module == method->module && alias->tier == method->tier &&
           alias->unit == method->unit;
}

/* A method that has the identity now is preferred to one that had it once. */
static bool enter_alias(struct catalog *catalog, uint32_t index)
{
    struct method_alias *alias = &catalog->aliases.at[index];

    alias->identity = identity_of(catalog, alias);

    uint32_t known = find_alias(catalog, alias->identity);

    if (known == NONE)
        return lookup_add(&catalog->alias_lookup, alias->identity, index);
    if (!is_current(catalog, &catalog->aliases.at[known]))
        catalog->aliases.at[known] = *alias;
    return true;
}

uint32_t catalog_find_identity(struct catalog *catalog, uint64_t identity)
{
    for (; catalog->aliases_entered < catalog->aliases.count; catalog->aliases_entered++)
        if (!enter_alias(catalog, catalog->aliases_entered))
            return NONE;

    uint32_t alias = find_alias(catalog, identity);

    return alias == NONE ? 0 : catalog->aliases.at[alias].named;
}
