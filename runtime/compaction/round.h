/*
 * What compaction's files share. A round is a list of phases, and a phase is a function that does a bounded
 * piece of work each time that it is called. All of them run under LOCK_REGISTRY, and none calls malloc() in
 * a hook.
 *
 * Until its commit, a round writes only where readers do not look. After it, and once readers of the commit
 * before have gone, the round destroys what it has replaced.
 */
#ifndef RUNTIME_COMPACTION_ROUND_H
#define RUNTIME_COMPACTION_ROUND_H

#include "runtime/compaction/compaction.h"
#include "runtime/registry/log.h"

enum progress {
    PROGRESS_MORE,
    PROGRESS_DONE,
    PROGRESS_BLOCKED /* By a reader, or for lack of memory. Nothing was half done, and the phase is called
                        again. */
};

typedef enum progress compaction_phase(void);

/* Where a phase has got to. Each starts with it zeroed. */
struct round_cursor {
    bool started;
    uint32_t item;  /* A method's id, a slot, a bucket's index or a counter. */
    unsigned stage; /* Within the item. */
    unsigned part;  /* For walk_shard(): the counters, and then each table of keyed counters. */
    uint64_t next;  /* Within the part, or the log. */
};

struct round {
    compaction_phase *const *phase; /* NULL between rounds. */
    struct round_cursor cursor;
    struct manifest manifest; /* The one that the commit will publish. */
    int fd;                   /* store_descriptor(), as of this step. */
    bool in_hook;
    uint64_t keyed_kept; /* How often the last retiring round passed over a keyed counter that is in use. */
};

extern struct round round_now;

/* The phases of each kind of round, ending with NULL. Each function starts one if it is due, and says so. */
extern compaction_phase *const retire_phases[], *const release_phases[];
bool retire_begin(void);
bool release_begin(void);

/* How many contexts have ended and are not yet free. */
uint32_t release_backlog(void);

/* In a forked child. */
void retire_forget(void);
void release_forget(void);

/* Puts a retired method at the front of a list; or, if it is tied to others, all of them once all are
 * retired. */
void trees_add_ready(iprof_method_id retired, iprof_method_id *list);

/* Phases that both kinds have. */
enum progress round_commit(void);
enum progress round_await_readers(void);

/* ---- walk.c: visits what a shard holds ---- */

/* The set of counters that the round is retiring. */
bool retiring_reserve(void);
void retiring_add(uint32_t id);
bool retiring_has(uint32_t id);

/* Removes and returns the highest, or returns 0. */
uint32_t retiring_take_highest(void);
void retiring_forget(void);

/* Each function is given only what is not zero, and returns false if it is blocked. */
struct shard_visitor {
    bool only_retiring;
    bool (*counter)(struct iprof_context *context, uint32_t id, uint64_t *counter);
    bool (*keyed)(struct iprof_context *context, enum keyed_writer writer, struct keyed_entry *entry);
};

/* Visits about a page more of the shard. When it is done, the cursor is ready for another. */
enum progress walk_shard(struct iprof_context *context, const struct shard_visitor *visitor);

#endif
