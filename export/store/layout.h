/*
 * A store is one sparse memfd that holds everything about a running profile:
 *
 *     header | an area for each enum area_name | shard 0 | shard 1 | ...
 *
 * The host may be killed at any instruction, and never waits for a reader. So each change writes its data
 * where nobody is reading, and then publishes it with one word. docs/architecture.md has the protocols.
 * A store is read only by the release that wrote it.
 */
#ifndef EXPORT_STORE_LAYOUT_H
#define EXPORT_STORE_LAYOUT_H

#include "export/base/settings.h"

#include <stdatomic.h>
#include <stddef.h>

#define STORE_NAME "iprof-store"
#define STORE_MAGIC 0x0231666f72706989U /* The top byte is the layout's version. */
#define STORE_GRAIN ((size_t)64 << 10)  /* Every offset is a multiple of this, which suits any page size. */

/* `iprof keeper` starts with these descriptors open. */
enum {
    KEEPER_LISTENER_FD = 3,
    KEEPER_FIRST_STORE_FD
};

/* ---- Where things are ---- */

enum {
    MOST_LOGS = 32
};

enum area_name {
    AREA_SLOTS,                           /* A struct store_slot for each shard. */
    AREA_ARCHIVE,                         /* Packed descriptions of retired code and ended threads. */
    AREA_BUCKETS,                         /* Their counts, as struct bucket. */
    AREA_JOURNAL,                         /* Two, used by even and odd commits. */
    AREA_ADJUSTMENTS = AREA_JOURNAL + 2,  /* The host alternates between two, and other processes two more. */
    AREA_TIMELINE = AREA_ADJUSTMENTS + 4, /* Two, written in turn by the keeper. */
    AREA_LOG = AREA_TIMELINE + 2,         /* One is current. Forked children may still be reading others. */
    AREA_COUNT = AREA_LOG + MOST_LOGS,
};

/* A shard is `capacity` counters, and then a table of keyed counters for each of these writers. */
enum keyed_writer {
    WRITER_HOOKS,
    WRITER_SAMPLER,
    KEYED_WRITERS
};

/* The sizes of a store's parts. They are smaller than usual under a resource limit. */
struct store_geometry {
    uint32_t capacity;    /* Counters in a shard, including counter 0, which is no id. */
    uint32_t slot_limit;  /* How many shards there is room for. */
    uint32_t log_count;   /* How many of the log areas exist. */
    uint64_t keyed_bytes; /* Of each table of keyed counters. */
    uint64_t area_bytes;
};

static inline size_t round_to_grain(size_t bytes)
{
    return (bytes + STORE_GRAIN - 1) / STORE_GRAIN * STORE_GRAIN;
}

static inline uint64_t area_offset(const struct store_geometry *geometry, unsigned area)
{
    return STORE_GRAIN + area * geometry->area_bytes;
}

static inline uint64_t shard_bytes(const struct store_geometry *geometry)
{
    return geometry->capacity * sizeof(uint64_t) + KEYED_WRITERS * geometry->keyed_bytes;
}

static inline uint64_t shard_offset(const struct store_geometry *geometry, uint32_t slot)
{
    return area_offset(geometry, AREA_LOG + geometry->log_count) + slot * shard_bytes(geometry);
}

/* ---- The header ---- */

/* Reasons why counts may have been lost. */
enum loss {
    LOSS_COUNTERS,
    LOSS_CONTEXTS,
    LOSS_LOG,
    LOSS_KEYED,
    LOSS_MEMORY,
    LOSS_INHERITED_GS,
    LOSS_COUNT
};

const char *loss_text(enum loss loss);

/* Follows the name of a call in `rejected`. */
#define REJECTED_CALL_TEXT " was given a wrong id or argument, or could not be recorded"

/* What one commit of compaction made current. */
struct manifest {
    uint32_t generation; /* Rises each time the log is rewritten, which is when ids may be issued again. */
    uint32_t log;        /* Which of the log areas is current. */
    uint32_t bucket_count, journal_count;
    uint64_t archive_bytes;
};

/* The word that says which adjustments are current. Its version is 0 until somebody first changes them. */
#define ADJUSTMENTS_AREA(word) ((unsigned)((word) & 3))
#define ADJUSTMENTS_PAUSED ((uint64_t)4)
#define ADJUSTMENTS_GENERATION(word) ((uint32_t)((word) >> 3)) /* The one whose ids they use. */
#define ADJUSTMENTS_VERSION_ONE ((uint64_t)1 << 35)

/*
 * A forked child does not copy its parent's log. Until it first rewrites it, its log begins with segments
 * that lie in its ancestors' stores, at the same offsets as in its own.
 */
struct log_segment {
    uint64_t run; /* Identifies the ancestor's store. */
    uint32_t log;
    uint32_t lease;       /* Index in the ancestor's `leases`. */
    uint64_t lease_value; /* What the child put there. */
    uint64_t end;         /* The segment starts where the one before it ends. */
};

enum keeper_state {
    KEEPER_NONE,    /* No keeper has this store, or it has finished with it. */
    KEEPER_WAITING, /* A keeper will write the profile if the host does not. */
    KEEPER_WRITING,
};

enum export_stage {
    EXPORT_NOT_BEGUN,
    EXPORT_STAGED, /* The folder is whole under its staging name; once that name is gone, it was published. */
    EXPORT_DONE,
};

enum {
    MOST_SEGMENTS = 4,
    MOST_LEASES = 4096,
    MOST_REJECTED_CALLS = 16,
    CALL_NAME_BYTES = 40
};

struct store_header {
    uint64_t magic;
    struct store_geometry geometry;
    uint64_t run;        /* Random. */
    uint64_t family;     /* Random, secret, and the same in forked children, who prove their descent by it. */
    uint64_t launch;     /* Random, and the same in every process of one launch. */
    uint64_t started_ns; /* CLOCK_MONOTONIC. */
    uint64_t pid_namespace;
    int32_t pid;
    char program[NAME_MAX - 32], unit[64];

    uint32_t first_generation; /* What was registered in an earlier one was inherited from the parent. */
    uint32_t segment_count;
    struct log_segment segments[MOST_SEGMENTS];

    _Atomic uint32_t issued; /* No counter has a higher id. */
    _Atomic uint32_t slot_count;
    _Atomic uint64_t log_bytes[MOST_LOGS];
    _Atomic bool registered; /* This process itself has registered something. */
    _Atomic bool planned;    /* Some method has a plan. */
    _Atomic bool at_rest;    /* No thread is part-way through planned code. */
    _Atomic uint32_t losses; /* A bit for each enum loss. */
    _Atomic char rejected[MOST_REJECTED_CALLS][CALL_NAME_BYTES]; /* Calls that could not be recorded. */

    _Atomic uint64_t commit; /* The current manifest is manifests[commit % 2]. */
    struct manifest manifests[2];
    _Atomic uint64_t readers[2]; /* Other processes' pins on an even and an odd commit: see store_pin(). */
    _Atomic uint64_t cleaned;    /* The host has begun to destroy what commits before this one refer to. */
    _Atomic uint64_t adjustments;
    _Atomic uint64_t timeline_version;

    _Atomic uint32_t keeper_state;
    char keeper_path[40]; /* The keeper's descriptor of this store, in /proc. */
    _Atomic uint32_t dumps;
    _Atomic bool shut_down;
    _Atomic uint32_t export_stage;
    uint32_t export_flags;     /* The final profile's. */
    char folder[NAME_MAX + 1]; /* The final profile's, within settings.out; "" if there is none. */

    struct settings settings;
    _Atomic uint32_t lease_count;         /* Those from here on have never been used. */
    _Atomic uint64_t leases[MOST_LEASES]; /* Forked children's claims on logs; 0 where there is none. */
};

_Static_assert(sizeof(struct store_header) <= STORE_GRAIN, "the header is mapped as one grain");

/* ---- Threads and contexts ---- */

/* Serial numbers name threads and contexts. They are never reused. */
enum {
    SERIAL_FREE,
    SERIAL_SPARE,  /* Shard 0, where unattached threads count; in atomic mode, all threads. */
    SERIAL_POOL,   /* The counts of ended threads that keep only their totals. */
    SERIAL_OTHERS, /* The totals of ended threads past THREAD_ROW_LIMIT. */
    SERIAL_FIRST,
};

enum {
    THREAD_DETAIL_LIMIT = 256,
    THREAD_ROW_LIMIT = 250000,
    SLOT_NAME_BYTES = 240
};

/* A slot's `owner` is a serial number and these flags. */
#define SLOT_SERIAL(owner) ((owner) & (SLOT_SHARED - 1))
#define SLOT_SHARED ((uint64_t)1 << 61) /* A thread in atomic mode, which is reported as part of "(all)". */
/* From this commit on, the shard's counts are in the archive. Only two commits can be in question. */
#define SLOT_ARCHIVED_BY(commit) ((uint64_t)1 << (62 + (commit) % 2))

/* Says who has the shard with the same index. */
struct store_slot {
    _Atomic uint64_t owner;
    _Atomic uint32_t keyed_count[KEYED_WRITERS];
    _Atomic char name[SLOT_NAME_BYTES];
};

/* ---- Counts that are not in a shard's array ---- */

/* A tag holds an enum keyed_kind and an id or identity. keyed.h says what each kind means. */
#define TAG(kind, id) ((uint64_t)(kind) << 60 | (id))
#define TAG_KIND(tag) ((unsigned)((tag) >> 60))
#define TAG_ID(tag) ((tag) << 4 >> 4)

/* A keyed counter. The tag is written last, and is 0 once the entry is free to be used again. */
struct keyed_entry {
    _Atomic uint64_t tag, key;
    uint64_t values[2];
};

enum {
    BUCKET_VALUES = 12
};

/*
 * Archived counts of one thread: either the two values of a keyed counter, or plain counters with consecutive
 * ids from the tag on. The journal holds new contents for buckets that are already published.
 */
struct bucket {
    _Atomic uint64_t serial; /* SERIAL_FREE if the bucket is unused. */
    _Atomic uint64_t tag, key;
    _Atomic uint64_t values[BUCKET_VALUES];
    uint64_t replaces; /* In the journal: the bucket's index. */
};

_Static_assert(sizeof(struct store_slot) == 256 && sizeof(struct keyed_entry) == 32 &&
                   sizeof(struct bucket) == 128,
               "no item may lie across two of an area's chunks");

#endif
