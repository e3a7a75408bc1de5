/*
 * An index over the records of a store's log and archive: what each id names. It is extended as they grow,
 * and trusts nothing in them.
 */
#ifndef EXPORT_STORE_CATALOG_H
#define EXPORT_STORE_CATALOG_H

#include "export/base/lookup.h"
#include "export/profile/model/profile.h"
#include "export/store/flow.h"
#include "export/store/log.h"

/* The first four match enum count_kind. */
enum item_kind {
    ITEM_BLOCK,
    ITEM_EXIT,
    ITEM_SITE,
    ITEM_EDGE,
    ITEM_HIDDEN, /* A part of a plan that is not reported, an inlined function, or an indirect site. */
    ITEM_STAT
};

/* Something with a count: from its own counter, or derived. Item 0 is a dummy that stands for none. */
struct catalog_item {
    log_place record; /* Its registration, which for parts of a plan is the whole plan's. */
    uint32_t method;  /* Index in catalog.named. */
    uint32_t next;    /* The method's next item. */
    uint32_t kind : 3;
    uint32_t ordinal : 29; /* Among the method's items of this kind. */
    uint32_t notes;        /* The latest of its struct item_note, or 0. */
    union {
        struct {
            uint32_t offset, line;
        } block;
        struct {
            uint32_t block;
            uint32_t copies; /* For a linked exit, the item of the exit that it was made from. */
        } exit;
        struct {
            uint32_t block;
        } site;
        struct {
            uint32_t from, to;
        } edge;
    };
};

/* A later record about a block or an exit. A block's exits and unconditional calls are among them, and have
 * items. */
struct item_note {
    log_place record;
    uint32_t item;
    uint32_t earlier;
};

/* A compilation of a method, a helper or an opcode. */
struct named {
    uint32_t id;
    log_place name, module, tier, unit, source, tags, file_address;
    log_place first_code;
    uint32_t bytecode_size;
    uint32_t first_item, last_item, item_counts[ITEM_STAT + 1];
    struct span arcs;    /* Its plan. */
    uint32_t generation; /* In which it was registered. */
    uint8_t flags;       /* Of enum method_flag. */
    bool has_inlines, has_targets, is_entered_by_exit;
    bool derives_blocks, derives_edges; /* Its plan leaves some of those without a counter. */
    uint64_t
        repeats; /* In the archive: how many more compilations were the same, and ARCHIVED_CODE_VARIES. */
};

/* A name, module, tier and unit that a method has or had. Keyed counters may name it by any of them. */
struct method_alias {
    uint32_t named;
    log_place name, module, tier, unit;
    uint64_t identity; /* Worked out on first use. */
};

struct catalog {
    const char *log;
    size_t read_bytes;
    uint32_t capacity;
    ARRAY(struct named) named; /* The first is a dummy. */
    ARRAY(struct catalog_item) items;
    ARRAY(uint32_t) index_of_id[ID_CLASSES][2]; /* In `items` or `named`; [1] is for ID_ARCHIVED. */
    ARRAY(struct item_note) notes;
    ARRAY(struct flow_arc) arcs; /* Their values are indexed by item. */
    ARRAY(log_place) remarks, moves, threads, stats;
    ARRAY(struct method_alias) aliases;
    struct lookup alias_lookup; /* By identity, over the first `aliases_entered`. */
    uint32_t aliases_entered;
    bool has_exits, has_derived_calls;
};

/* Reads on to `size` bytes. `log` may have moved since the last call. After a failure, free the catalog. */
bool catalog_extend(struct catalog *catalog, const char *log, size_t size, struct error *error);
void catalog_free(struct catalog *catalog);

static inline const struct log_record *catalog_record(const struct catalog *catalog, log_place place)
{
    return (const struct log_record *)(catalog->log + (size_t)(place - 1) * 4);
}

static inline const char *catalog_text(const struct catalog *catalog, log_place place)
{
    return place ? (const char *)(catalog_record(catalog, place) + 1) : "";
}

/* The item of a counter, or the index in `named` of any other id. 0 if the id is not in use. */
static inline uint32_t catalog_index(const struct catalog *catalog, uint32_t id)
{
    const __typeof__(catalog->index_of_id[0][0]) *map =
        &catalog->index_of_id[ID_CLASS(id)][!!(id & ID_ARCHIVED)];

    return id % ID_ARCHIVED < map->count ? map->at[id % ID_ARCHIVED] : 0;
}

static inline uint32_t catalog_item(const struct catalog *catalog, uint32_t counter)
{
    return ID_CLASS(counter) == ID_COUNTER ? catalog_index(catalog, counter) : 0;
}

static inline struct named *catalog_method_of(const struct catalog *catalog, uint32_t item)
{
    return &catalog->named.at[catalog->items.at[item].method];
}

static inline bool named_is_helper(const struct named *named)
{
    return ID_CLASS(named->id) == ID_HELPER ||
           (named->flags & METHOD_IS_HELPER && !named->item_counts[ITEM_BLOCK]);
}

/* NULL if the id is not a registered method, helper or opcode. */
struct named *catalog_named(const struct catalog *catalog, uint32_t id);

/* The index in `named` of a method with this identity; 0 if there is none, and NONE if memory ran out. */
uint32_t catalog_find_identity(struct catalog *catalog, uint64_t identity);

// NOLINTBEGIN(bugprone-macro-parentheses): `note` is a name being declared.
#define item_each_note(note, catalog, item)                                                    \
    for (const struct item_note *note = (catalog)->notes.at + (catalog)->items.at[item].notes; \
         note != (catalog)->notes.at; note = (catalog)->notes.at + note->earlier)
// NOLINTEND(bugprone-macro-parentheses)

#endif
