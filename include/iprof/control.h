/**
 * Control a profile and read it from inside the process. `iprof ctl` does the same from outside.
 *
 * None of this stops a counting thread: each counter is read whole, but totals describe a single instant
 * only if the other threads are still. Most of these calls allocate and lock, so keep them out of signal
 * handlers.
 */
#ifndef IPROF_CONTROL_H
#define IPROF_CONTROL_H

#include <iprof/iprof.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Leave out what runs from now on. Counters keep moving; the difference is subtracted. */
IPROF_API iprof_status iprof_pause(void);
IPROF_API iprof_status iprof_resume(void);

/** Forget everything counted so far. */
IPROF_API iprof_status iprof_zero(void);

/** Write a run's folder with the counts since the last dump or zero. The final profile is still whole. */
IPROF_API iprof_status iprof_dump(const char *label);

/**
 * One counter now, summed over all threads and contexts since the process began, whatever has been paused or
 * zeroed. It is quick enough for a tier-up decision, never waits, and is safe in a signal handler. A block
 * that a plan left without a counter reads 0, and a linked exit leaves out what went to its side trace.
 */
IPROF_API uint64_t iprof_counter_read(uint32_t id);

/** Likewise, the instructions that one live compilation has run, planned or not. It waits as registration
 * does. */
IPROF_API uint64_t iprof_method_read(iprof_method_id method);

/** An immutable copy of counts. */
typedef struct iprof_snapshot iprof_snapshot;

typedef struct iprof_counts {
    uint64_t entries; /**< Runs of entry blocks. 0 for a thread. */
    uint64_t block_runs;
    uint64_t instructions;
    uint64_t helper_calls;
    bool estimate; /**< Planned code may have been unfinished, or counts were lost. */
} iprof_counts;

/** A method or a thread. The strings belong to the snapshot, and are "" where they do not apply. */
typedef struct iprof_row {
    const char *name;
    const char *module;
    const char *tier;
    iprof_counts counts;
} iprof_row;

/** Copy what the profile would hold if the run ended now. On failure *out is NULL. */
IPROF_API iprof_status iprof_snapshot_take(iprof_snapshot **out);
IPROF_API void iprof_snapshot_free(iprof_snapshot *snapshot);

/*
 * A NULL snapshot reads as empty. Units are never added: if methods have several, the total and the threads
 * cover those of the unit that iprof_set_unit() first named.
 */
IPROF_API iprof_counts iprof_snapshot_total(const iprof_snapshot *snapshot);

/** Fill `row` with method number `index`, hottest first. False past the last. */
IPROF_API bool iprof_snapshot_method(const iprof_snapshot *snapshot, size_t index, iprof_row *row);

/** The same for threads and contexts. */
IPROF_API bool iprof_snapshot_thread(const iprof_snapshot *snapshot, size_t index, iprof_row *row);

/** The count of one block (planned or not), site, exit, edge or statistic, over all threads. */
IPROF_API uint64_t iprof_snapshot_count(const iprof_snapshot *snapshot, uint32_t id);

/** One stretch of work in one context, such as a request. Regions may nest and overlap. */
typedef struct iprof_region iprof_region;

/**
 * Start measuring the context that this thread is in, whether or not the profile is paused. In atomic mode
 * threads have no counters of their own: switch to a context first, or the result is IPROF_UNSUPPORTED.
 */
IPROF_API iprof_status iprof_region_begin(iprof_region **out);

/** Free the region, and give what ran in it as a snapshot. End it before its context ends. */
IPROF_API iprof_status iprof_region_end(iprof_region *region, iprof_snapshot **out);

#ifdef IPROF_DISABLE
#include <iprof/disabled/control.h>
#endif

#ifdef __cplusplus
}
#endif

#endif
