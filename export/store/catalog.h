/* A store's log, indexed: what each id names. It is extended as the log grows, and trusts nothing in it. */
#ifndef EXPORT_STORE_CATALOG_H
#define EXPORT_STORE_CATALOG_H

#include "export/profile/model/profile.h"
#include "export/store/flow.h"
#include "export/store/log.h"

typedef uint32_t log_place; /* Where a record is, in words, plus 1; 0 for none. */

/* The first four match enum count_kind. */
enum item_kind {
    ITEM_BLOCK,
    ITEM_EXIT,
    ITEM_SITE,
    ITEM_EDGE,
    ITEM_HIDDEN
};

/* Something with a count: from its own counter, or derived. Item 0 is a dummy that stands for none. */
struct catalog_item {
    log_place record; /* Its registration, which for parts of a plan is the whole plan's. */
    uint32_t method;  /* Index in catalog.methods. */
    uint32_t next;    /* The method's next item. */
    uint32_t kind : 3;
    uint32_t ordinal : 29; /* Among the method's items of this kind. */
    union {
        struct {
            uint32_t offset, line;
            uint32_t notes; /* The latest of its struct block_note, or 0. */
        } block;
        struct {
            uint32_t block;
            log_place address;
        } exit;
        struct {
            uint32_t block;
        } site;
        struct {
            uint32_t from, to;
        } edge;
    };
};

/* A later record about a block: its source, opcodes or code, or an exit or derived call, which has an item.
 */
struct block_note {
    log_place record;
    uint32_t item;
    uint32_t earlier;
};

/* A method, helper or opcode. */
struct named {
    log_place name, module, tier, source, tags, file_address;
    log_place first_code;
    uint32_t bytecode_size;
    uint32_t first_item, last_item, item_counts[ITEM_HIDDEN + 1];
    struct span arcs; /* Its plan. */
    bool fragment, retired, archived;
};

struct catalog {
    const char *log;
    size_t read_bytes;
    uint32_t capacity;
    bool (*wants)(const struct log_record *); /* NULL for every record. */
    ARRAY(struct named) named[4];             /* By enum id_class, then index. */
    ARRAY(struct catalog_item) items;
    ARRAY(uint32_t) item_of_counter;
    ARRAY(struct block_note) notes;
    ARRAY(struct flow_arc) arcs; /* Their values are indexed by item. */
    ARRAY(log_place) remarks, ended;
    uint32_t retired_count; /* Not yet archived. */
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

/* 0 if the counter is not in use. */
static inline uint32_t catalog_item(const struct catalog *catalog, uint32_t counter)
{
    return counter < catalog->item_of_counter.count ? catalog->item_of_counter.at[counter] : 0;
}

static inline struct named *catalog_method_of(const struct catalog *catalog, uint32_t item)
{
    return &catalog->named[ID_METHOD].at[catalog->items.at[item].method];
}

/* NULL if the id is not a registered method, helper or opcode. */
struct named *catalog_named(const struct catalog *catalog, uint32_t id);

// NOLINTBEGIN(bugprone-macro-parentheses): `note` is a name being declared.
#define block_each_note(note, catalog, item)                                                          \
    for (const struct block_note *note = (catalog)->notes.at + (catalog)->items.at[item].block.notes; \
         note != (catalog)->notes.at; note = (catalog)->notes.at + note->earlier)
// NOLINTEND(bugprone-macro-parentheses)

#endif
