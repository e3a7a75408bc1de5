/* Copies what a store holds at about one moment, without holding up the host. */
#ifndef EXPORT_STORE_SNAPSHOT_H
#define EXPORT_STORE_SNAPSHOT_H

#include "export/store/adjustments.h"
#include "export/store/store.h"

/* It starts out zeroed but for `store`. */
struct store_snapshot {
    struct store *store;
    bool pinned;
    uint64_t commit;
    struct manifest manifest;

    struct sink records; /* The log, and the archive unpacked. The catalog refers to them. */
    struct catalog catalog;
    uint64_t log_bytes, archive_bytes; /* How much of each has been read. */
    uint32_t next_archive_id;

    uint64_t adjustments_word;
    struct adjustments adjustments;
    struct raw_counts now; /* All that was ever counted, in shards and in the archive. */
    bool unsettled;        /* Some thread may have been part-way through planned code. */
};

/* Reads everything, and leaves the commit pinned. Free the snapshot whether or not this fails. */
bool snapshot_take(struct store_snapshot *snapshot, struct error *error);
void snapshot_free(struct store_snapshot *snapshot);

/* ---- The steps of snapshot_take(), for a reader of one shard ---- */

void snapshot_pin(struct store_snapshot *snapshot);
void snapshot_unpin(struct store_snapshot *snapshot);

/* Brings the catalog up to date. Within one generation, it reads only what is new. */
bool snapshot_read_catalog(struct store_snapshot *snapshot, struct error *error);

/* Adds the archive's counts, unsorted. The catalog must be up to date. False if memory ran out. */
bool snapshot_read_buckets(struct store_snapshot *snapshot, struct raw_counts *raw);

/* Drops the counts of what the catalog does not describe, and sorts the rest. False if memory ran out. */
bool snapshot_tidy(const struct store_snapshot *snapshot, struct thread_counts *counts);

/* Whether a thread may be part-way through planned code now. */
bool store_is_unsettled(const struct store *store);

/* An area may hold one run of bytes, preceded by its size. The reader checks that it was not replaced. */
bool store_put_bytes(struct store *store, unsigned area, const struct sink *bytes);
bool store_get_bytes(struct store *store, unsigned area, struct sink *bytes);

#endif
