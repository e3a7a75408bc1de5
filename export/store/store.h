/*
 * An open store. The host, its keeper and `iprof` commands all use one, so export at exit, export after a
 * crash and the live view are the same code. Threads may share it. Nothing here locks or calls malloc().
 */
#ifndef EXPORT_STORE_STORE_H
#define EXPORT_STORE_STORE_H

#include "export/store/area.h"

#include <sys/types.h>

struct store {
    struct store_header *header;
    struct store_geometry geometry; /* A checked copy. */
    _Atomic int fd;                 /* Use store_descriptor(), since a host may have closed it. */
    dev_t device;
    ino_t inode;

    /* Only in the host. */
    struct shard *(*own_shard)(uint32_t slot);
    void *anchor; /* An inaccessible mapping, from which others can be made with no descriptor. */
    _Atomic uint32_t own_readers[2]; /* Pins on an even and an odd commit. */

    /* In other processes: the store of each of the header's segments, which the opener provides. */
    struct store *ancestors[MOST_SEGMENTS];

    struct area areas[AREA_COUNT];
    char out[PATH_MAX]; /* A copy, so that a host that drops its privileges cannot redirect its keeper. */
};

/* Takes over `fd`, even on failure. The struct must be zeroed, and must not move while it is open. */
bool store_open(struct store *store, int fd, struct error *error);
void store_close(struct store *store);

static inline bool store_is_own(const struct store *store)
{
    return store->own_shard;
}

/* A descriptor of the store, or -1 if the host has closed it and the keeper's is out of reach. */
int store_descriptor(struct store *store);

/* Whether `fd` is a descriptor of this store. */
bool store_is_file(const struct store *store, int fd);

/* A new open file description of the same file, which therefore has locks of its own; or -1. */
int store_reopen(int fd);

/* Moves a descriptor out of the way, so that the host's own get the numbers that they would have had. */
int descriptor_move_up(int fd);

/* Map part of the store, or private memory. `at` is NULL, or an address to replace. NULL on failure. */
void *store_map(struct store *store, void *at, size_t size, int protection, uint64_t offset);
void *map_private(void *at, size_t size, int protection);

/* Two processes that get the same number mean the same thing by a PID. */
uint64_t pid_namespace(void);

/* Whether the store's host is known to be in that namespace. Without /proc, a namespace reads as 0. */
static inline bool store_shares_pids(const struct store_header *header, uint64_t namespace)
{
    return namespace && header->pid_namespace == namespace;
}

/* Copies one of the header's strings, which another process may have left unterminated. */
#define store_text(copy, field) (memcpy(copy, field, sizeof(field)), (copy)[sizeof(field) - 1] = 0, (copy))

/*
 * Asks the host to keep what the current commit refers to, and returns that commit. The host goes on
 * counting, registering and compacting, and only puts off cleaning up. It does not put that off for ever for
 * another process, which must therefore check store_pin_held() after reading.
 */
uint64_t store_pin(struct store *store);
bool store_pin_held(const struct store *store, uint64_t commit);
void store_unpin(struct store *store, uint64_t commit);

/* For the host: whether any other process has pinned the commit. */
bool store_is_pinned_from_outside(const struct store *store, uint64_t commit);

#endif
