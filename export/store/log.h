/* The records of a store's log, which describe the registered code. The runtime writes them; catalog.c reads.
 */
#ifndef EXPORT_STORE_LOG_H
#define EXPORT_STORE_LOG_H

#include "export/base/hash.h"

#include <stdbool.h>
#include <string.h>

/* ---- Ids and identities ---- */

/* An id's top two bits say what it names. */
enum id_class {
    ID_COUNTER,
    ID_METHOD,
    ID_HELPER,
    ID_OPCODE,
    ID_CLASSES
};

#define ID_MAKE(class, index) ((uint32_t)(class) << 30 | (index))
#define ID_CLASS(id) ((id) >> 30)
#define ID_INDEX(id) ((id) & 0x3fffffffU)

/* Set in the ids that the archive gives to retired methods and counters. These are never reused. */
#define ID_ARCHIVED (1U << 29)

/*
 * A method's identity is a hash of its module, name, tier and unit, so it outlasts any one compilation. It is
 * a sum of a part for each, and is too large to be mistaken for an id.
 */
#define IDENTITY_BIT ((uint64_t)1 << 59)

static inline uint64_t identity_part(unsigned log_type, const char *text, size_t length)
{
    return length ? hash_bytes(text, length, log_type) : 0;
}

static inline uint64_t identity_of_sum(uint64_t sum)
{
    return IDENTITY_BIT | (sum & (IDENTITY_BIT - 1));
}

/* ---- Records ---- */

/* What each record's `id`, `a`, `b` and payload hold. Texts include their NUL. */
enum log_type {
    /* Registers a method, helper, opcode or statistic. a: the generation; text. With b 1, renames a method.
     */
    LOG_NAME,
    LOG_MODULE,       /* method; a, b: its part of the identity; text */
    LOG_TIER,         /* likewise */
    LOG_UNIT,         /* likewise */
    LOG_SOURCE,       /* method or block; text */
    LOG_TAGS,         /* method or helper; text */
    LOG_SIZE,         /* method or block; a: its bytes of bytecode, or its instructions */
    LOG_FILE_ADDRESS, /* method; a, b: the low and high halves */
    LOG_FLAGS,        /* method; a: more of enum method_flag */
    LOG_PLAN,         /* method; struct log_flow[] */
    LOG_INLINE, /* method; a: the caller's inline id, b: its line; two texts, the function and its file */
    LOG_NOTE, /* a, b: 0, or two statistics without whose difference it is void; text: why counts are inexact
               */

    LOG_BLOCK,      /* new counter; a: method, b: instructions */
    LOG_OFFSET,     /* block; a */
    LOG_LINE,       /* block; a */
    LOG_POSITION,   /* block; a: first instruction, b: line; an inline id, unless that is 0 */
    LOG_OPCODES,    /* block; uint32_t[] */
    LOG_CODE,       /* block; a: instruction set; a uint64_t address, then the bytes */
    LOG_ENTERED_BY, /* block; a: a LOG_EXIT_LINK of another compilation, which is taken whenever the block
                       runs */
    LOG_EDGE,       /* new counter; a, b: blocks */

    /* In these, b is a callee or target. In the archive, a method is given by a b of 0, and its identity. */
    LOG_ALWAYS_CALLS,  /* block; a: instruction */
    LOG_SITE,          /* new counter; a: block */
    LOG_INDIRECT_SITE, /* Likewise. It is read as a keyed counter, and always gives a method's identity. */
    LOG_BLOCK_TARGET,  /* block */
    LOG_EXIT_TARGET,   /* exit */

    LOG_EXIT,      /* new counter; a: block, b: instructions executed */
    LOG_EXIT_LINK, /* new counter; a: the exit that it copies, b: the block that counts it; 0 in the archive
                    */
    LOG_EXIT_ADDRESS,  /* exit; a, b: the low and high halves. In the archive, from the block's first byte. */
    LOG_EXIT_REASON,   /* exit; text */
    LOG_EXIT_POSITION, /* exit; a: inline id, b: line */

    /* Compaction writes these. The first says where a retired method's counters went. */
    LOG_MOVED,  /* a: the first generation that had the ids, b: the first that did not; struct log_move[] */
    LOG_THREAD, /* Only in the archive. a, b: an ended thread's serial; struct log_thread, then its name */
};

_Static_assert(LOG_THREAD < 32, "a record's type has five bits");

enum method_flag {
    METHOD_FRAGMENT = 1,
    METHOD_ABANDONED = 2,
    METHOD_IS_HELPER = 4
};

/* Where a record is in a log, in 4-byte words, plus 1; 0 for none. */
typedef uint32_t log_place;

/* The payload follows, padded to a multiple of 4 bytes. */
struct log_record {
    uint32_t type : 5;
    uint32_t size : 27; /* Of the payload, in bytes. */
    uint32_t id, a, b;
    log_place previous; /* The record before this one that is about the same compilation. */
};

#define LOG_PAYLOAD_LIMIT ((1U << 27) - 1)

static inline uint64_t log_record_wide(const struct log_record *record)
{
    return (uint64_t)record->b << 32 | record->a;
}

static inline size_t log_record_bytes(size_t payload_bytes)
{
    return sizeof(struct log_record) + (payload_bytes + 3) / 4 * 4;
}

/* The address or identity that starts a payload, which may not be aligned for it. */
static inline uint64_t log_payload_word(const struct log_record *record)
{
    uint64_t word;

    memcpy(&word, record + 1, sizeof word);
    return word;
}

static inline bool log_is_site(const struct log_record *record)
{
    return record->type == LOG_SITE || record->type == LOG_INDIRECT_SITE;
}

/* Whether its `id` is a new counter, and its `a` the method, block or exit that that belongs to. */
static inline bool log_makes_counter(const struct log_record *record)
{
    return record->type == LOG_BLOCK || log_is_site(record) || record->type == LOG_EXIT ||
           record->type == LOG_EXIT_LINK || record->type == LOG_EDGE;
}

static inline bool log_names_callee(const struct log_record *record)
{
    return record->type >= LOG_ALWAYS_CALLS && record->type <= LOG_EXIT_TARGET;
}

static inline uint64_t log_callee(const struct log_record *record)
{
    return record->b ? record->b : log_payload_word(record);
}

static inline bool log_is_about_exit(const struct log_record *record)
{
    return record->type >= LOG_EXIT_TARGET && record->type <= LOG_EXIT_POSITION;
}

enum flow_kind {
    FLOW_EDGE,   /* From the bottom of `from` to the top of `to`. */
    FLOW_BLOCK,  /* The runs of `from`, which is also `to`. Each block has one. */
    FLOW_HIDDEN, /* Like an edge, but only an aid to solving, and not reported. */
    FLOW_EXITS,  /* From the bottom of `from` to the outside. It is the sum of that block's exits. */
};

/*
 * One arc of a method's flow graph, in which what enters a block equals its runs, and so does what leaves.
 * The arcs without a counter must form no cycle, ignoring direction; the rest then decide them.
 */
struct log_flow {
    uint32_t from, to; /* Blocks, or 0 for outside the method. Arcs between blocks are the method's edges. */
    uint32_t through;  /* An enum flow_kind. */
    uint32_t counter;  /* 0 if derived. For a block's runs it may be the block's own. */
};

struct log_move {
    uint32_t from, to; /* A counter's id, and its id in the archive. */
};

enum thread_total {
    TOTAL_BLOCK_RUNS,
    TOTAL_INSTRUCTIONS,
    TOTAL_HELPER_CALLS,
    THREAD_TOTALS
};

struct log_thread {
    uint64_t pooled; /* Its counts went to SERIAL_POOL, and only the totals are its own. */
    uint64_t totals[THREAD_TOTALS];
};

/* Replaces each id in a record that names its own compilation, or one of that compilation's counters. */
void log_renumber(struct log_record *record, uint32_t (*map)(uint32_t id, const void *context),
                  const void *context);

/*
 * ---- The archive ----
 *
 * The archive is a series of parts: a compilation less its exits, one exit, or an ended thread. A part is its
 * size and its number of counters, and then packed records. In those, id 0 is the compilation and the
 * counters go from 1, so two compilations of the same code pack to the same bytes, and are stored once.
 */

enum {
    PACKED_NUMBER_BYTES = 5,
    PACKED_HEADER_BYTES = 1 + 4 * PACKED_NUMBER_BYTES
};

/* Set, in the count kept under an archived method's id, if its compilations' machine code differed. */
#define ARCHIVED_CODE_VARIES ((uint64_t)1 << 63)

/* The archive id of the first counter of the part that follows one with these. */
static inline uint32_t archive_next_id(uint32_t first, uint32_t counter_count)
{
    return first + (counter_count ? counter_count : 1);
}

/* Each returns the end of what it wrote. A packed header is followed by the payload, with no padding. */
uint8_t *log_pack_number(uint8_t *out, uint32_t number);
uint8_t *log_pack_header(uint8_t *out, const struct log_record *record);

/* Each steps *in past what it read. False if that would pass `end`. */
bool log_unpack_number(const uint8_t **in, const uint8_t *end, uint32_t *number);
bool log_unpack_header(const uint8_t **in, const uint8_t *end, struct log_record *record);

#endif
