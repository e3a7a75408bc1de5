/*
 * A store is one sparse memfd that holds everything about a running profile:
 *
 *     header | an area for each enum area_name | shard 0 | shard 1 | ...
 *
 * A shard is `capacity` counters and then its tallies. Shard 0 is the spare, which threads that never
 * attached count in; in atomic mode they all do. Stores are read only by the release that wrote them.
 *
 * Nothing here is locked, so the host may die at any instruction and a reader can never hold it up: data is
 * written first, and one word that makes it visible is written last.
 */
#ifndef EXPORT_STORE_LAYOUT_H
#define EXPORT_STORE_LAYOUT_H

#include "export/base/settings.h"

#include <stdatomic.h>
#include <stddef.h>

#define STORE_NAME "iprof-store"
#define STORE_MAGIC 0x0131666f72706989U /* The top byte is the layout's version. */

#define STORE_GRAIN ((size_t)64 << 10) /* Every offset is a multiple, which suits any page size. */

enum area_name {
    AREA_SLOTS,                      /* A struct store_slot for each shard. */
    AREA_LOG,                        /* Two: compaction rewrites the log into the other. */
    AREA_ADJUSTMENTS = AREA_LOG + 2, /* Four: the host alternates between two, and outsiders the others. */
    AREA_TIMELINE = AREA_ADJUSTMENTS + 4, /* Two, written in turn by the keeper. */
    AREA_COUNT = AREA_TIMELINE + 2,
};

/* The state word says which log and adjustments are current. Both change in one compare-and-swap. */
#define STATE_ADJUSTMENTS(state) ((unsigned)((state)&3))
#define STATE_LOG_EPOCH(state) ((uint32_t)((state) >> 32))
#define STATE_NEXT(state, adjustments) (((state) >> 32 << 32) | (((state) + 4) & 0xfffffffcU) | (adjustments))
#define STATE_NEXT_LOG ((uint64_t)1 << 32)

/* Ways in which counts may have been lost. */
enum loss {
    LOSS_COUNTERS,
    LOSS_CONTEXTS,
    LOSS_LOG,
    LOSS_KEYED,
    LOSS_MEMORY,
    LOSS_COUNT
};

const char *loss_text(enum loss loss);

enum export_stage {
    EXPORT_NOT_BEGUN,
    EXPORT_STAGED, /* The folder is whole under its staging name; once that name is gone, it was published. */
    EXPORT_DONE,
};

struct store_geometry {
    uint32_t capacity;    /* Counters in a shard, the unused counter 0 included. */
    uint32_t slot_limit;  /* Shards. */
    uint64_t keyed_bytes; /* In a shard. */
    uint64_t area_bytes;
};

struct store_header {
    uint64_t magic;
    struct store_geometry geometry;
    uint64_t run;        /* Random. */
    uint64_t started_ns; /* CLOCK_MONOTONIC. */
    uint64_t pid_namespace;
    int32_t pid;
    uint8_t forked;
    uint64_t inherited_log_bytes;
    char program[NAME_MAX - 32], unit[64];
    struct settings settings;

    _Atomic uint32_t issued; /* No counter has a higher id. */
    _Atomic uint32_t slot_count;
    _Atomic uint32_t planned; /* Whether any method has a plan. */
    _Atomic uint32_t losses;  /* A bit for each enum loss. */
    _Atomic uint64_t state;
    _Atomic uint64_t log_bytes[2];
    _Atomic uint64_t timeline_version;
    _Atomic uint32_t keeper_due; /* A keeper was given this store, and has not finished with it. */
    _Atomic uint32_t dumps;
    _Atomic uint32_t shut_down;
    _Atomic uint32_t export_stage;
    char folder[NAME_MAX + 1]; /* The final profile's, within settings.out; "" if there is none. */
};

/* Serial numbers name threads and contexts. They are never reused. */
enum {
    SERIAL_FREE,
    SERIAL_SPARE,  /* Shard 0. */
    SERIAL_SHARED, /* The tallies of ended threads in atomic mode. */
    SERIAL_POOL,   /* The counts of ended threads that keep only their totals. */
    SERIAL_OTHERS, /* The totals of ended threads past THREAD_ROW_LIMIT. */
    SERIAL_FIRST,
};

enum {
    THREAD_DETAIL_LIMIT = 256,
    THREAD_ROW_LIMIT = 250000
};

enum {
    SLOT_NAME_BYTES = 240
};

struct store_slot {
    _Atomic uint64_t serial;
    _Atomic uint64_t shared; /* A thread in atomic mode, which is reported as part of "(all)". */
    _Atomic char name[SLOT_NAME_BYTES];
};

/* One number in a raw: a counter's value, or a tally (see tallies.h). */
struct raw_count {
    uint32_t id;
    uint16_t kind;   /* PLAIN_COUNTER, or an enum keyed_kind. */
    uint16_t moving; /* It changed while it was being read. */
    uint64_t key;
    uint64_t value;
};

enum {
    PLAIN_COUNTER
};

/* The tail of a shard. Its writer appends entries, then publishes `count`; their values keep growing. */
struct keyed_area {
    _Atomic uint64_t count;
    struct raw_count at[];
};

static inline size_t grains(size_t bytes)
{
    return (bytes + STORE_GRAIN - 1) / STORE_GRAIN * STORE_GRAIN;
}

static inline size_t shard_bytes(const struct store_geometry *geometry)
{
    return geometry->capacity * sizeof(uint64_t) + geometry->keyed_bytes;
}

static inline uint64_t area_offset(const struct store_geometry *geometry, unsigned area)
{
    return STORE_GRAIN + area * geometry->area_bytes;
}

static inline uint64_t shard_offset(const struct store_geometry *geometry, uint32_t slot)
{
    return area_offset(geometry, AREA_COUNT) + slot * shard_bytes(geometry);
}

#endif
