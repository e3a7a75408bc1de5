/*
 * The archive's counts. Each owner, which is a thread or a group of them, has a sparse set of buckets. A
 * change to a bucket that readers can see goes to the journal, and reaches the bucket itself after the
 * commit. Functions that return NULL or false have run out of memory, and have changed nothing.
 */
#ifndef RUNTIME_COMPACTION_BUCKETS_H
#define RUNTIME_COMPACTION_BUCKETS_H

#include "runtime/compaction/round.h"

/* These owners have the same number as their serial. */
#define OWNER_SPARE SERIAL_SPARE
#define OWNER_POOL SERIAL_POOL
#define OWNER_OTHERS SERIAL_OTHERS

/* The owner of a context's buckets while it is in use, or 0. */
uint32_t buckets_owner_of(struct iprof_context *context);

/* Finds or adds a bucket, to be changed. For a plain counter, the tag is its id. */
struct bucket *buckets_edit(uint32_t owner, uint64_t tag, uint64_t key);

/* Adds to one plain counter, or to both values of a keyed one. */
bool buckets_add_counter(uint32_t owner, uint32_t id, uint64_t amount);
bool buckets_add_keyed(uint32_t owner, uint64_t tag, uint64_t key, uint64_t first, uint64_t second);

/* Whether any bucket holds counts under the ids of live code. */
bool buckets_name_live_code(void);

/* Moves what one bucket holds for counters that are being retired to their archive ids. */
bool buckets_follow_retirement(uint32_t index);

/* Moves one of an owner's buckets to another owner. PROGRESS_DONE if it has none. */
enum progress buckets_move_one(uint32_t from, uint32_t to);

/* The phase that copies the journal to the buckets. */
enum progress buckets_apply_journal(void);

void buckets_forget(void);

#endif
