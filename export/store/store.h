/*
 * A reader's hold on a store. The host, its keeper and `iprof` commands all read through this, so export at
 * exit, export after a crash and the live view are the same code. One thread at a time may use a hold.
 */
#ifndef EXPORT_STORE_STORE_H
#define EXPORT_STORE_STORE_H

#include "export/store/adjustments.h"
#include "export/store/area.h"
#include "export/store/build.h"

#include <sys/types.h>

struct store {
    struct store_header *header;
    struct store_geometry geometry; /* A checked copy. */
    char out[PATH_MAX]; /* Copied on opening, so that a host that drops its privileges cannot redirect its
                           keeper. */
    int fd;
    dev_t device;
    ino_t inode;
    uint64_t *const *shards; /* In the host: where each slot's shard is mapped. NULL for an outsider. */
    struct area areas[AREA_COUNT];
    struct catalog catalog;
    uint32_t catalog_epoch;
    struct sink log_copy; /* An outsider's, since the host may rewrite the log at any time. */
};

/* Takes over `fd`, even on failure. */
bool store_open(struct store *store, int fd, struct error *error);
void store_close(struct store *store);

/* Whether the descriptor is still ours: a host may close it, and open something else in its place. */
bool store_has_descriptor(const struct store *store);

/* Frees what reading has cached. */
void store_forget(struct store *store);

/* Copies one of the header's strings, which another process may have left unterminated. */
#define store_text(copy, field) (memcpy(copy, field, sizeof(field)), (copy)[sizeof(field) - 1] = 0, (copy))

/* Fills an empty row from slot number `index` and its shard. False if memory ran out; free it either way. */
bool slot_read(const struct store *store, const struct store_slot *slot, uint32_t index,
               struct thread_counts *row);

/* Appends that row to a raw, unless the slot is free. */
bool store_read_slot(struct store *store, uint32_t index, struct raw_counts *now);

/* Everything in a store at about one moment. It goes with store->catalog until the next snapshot. */
struct store_snapshot {
    uint64_t state;
    struct adjustments adjustments;
    struct raw_counts now; /* Live shards and ended rows. */
};

bool store_take_snapshot(struct store *store, struct store_snapshot *snapshot, struct error *error);
void store_snapshot_free(struct store_snapshot *snapshot);

/* The adjustments alone. */
bool store_read_adjustments(struct store *store, struct store_snapshot *snapshot, struct error *error);

/* Brings store->catalog up to date with the log that `state` names. */
bool store_read_log(struct store *store, uint64_t state, struct error *error);

/*
 * Makes the snapshot's adjustments current, with the other log if `next_log`. Fails with EAGAIN if the store
 * has changed since the snapshot. Outsiders must take turns: see store_control().
 */
bool store_commit(struct store *store, const struct store_snapshot *snapshot, bool next_log,
                  struct error *error);

/* An area may hold one run of bytes, preceded by its size. The reader checks that it was not replaced. */
bool store_put_bytes(struct store *store, unsigned area, const struct sink *bytes);
bool store_get_bytes(struct store *store, unsigned area, struct sink *bytes);

#endif
