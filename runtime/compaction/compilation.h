/*
 * Loads one compilation's records, and works out what each of its counters adds to a thread's totals. Those
 * are linear in the counters, so an ended thread can be totalled without solving its plans.
 */
#ifndef RUNTIME_COMPACTION_COMPILATION_H
#define RUNTIME_COMPACTION_COMPILATION_H

#include "runtime/compaction/round.h"

/* What compaction knows about a counter whose compilation it has loaded. */
struct counter_notes {
    _Alignas(64) uint64_t
        weights[THREAD_TOTALS]; /* What one count adds to each total. They wrap, and so may be negative. */
    uint32_t ordinal;           /* From 1 among its compilation's counters, leaving out exits. */
    uint32_t archive_id;        /* Once it has one. */
    uint32_t linked_exit;       /* Of another compilation, which this block counts too; or 0. */
    bool leaves_by_exits;       /* A block with a FLOW_EXITS arc. */
};

/* A copy of a compilation's records, oldest first, which the caller may change. It lasts until the next load.
 */
struct compilation {
    char *records;
    size_t size;
    uint32_t counter_count, exit_count; /* The first leaves out exits. */
};

// NOLINTBEGIN(bugprone-macro-parentheses): `record` is a name being declared.
#define compilation_each(record, compilation)                                     \
    for (struct log_record *record = (struct log_record *)(compilation)->records; \
         (char *)record < (compilation)->records + (compilation)->size;           \
         record = (struct log_record *)((char *)record + log_record_bytes(record->size)))
// NOLINTEND(bugprone-macro-parentheses)

/* Also fills in the notes of its counters. False if memory ran out. */
bool compilation_load(struct compilation *compilation, iprof_method_id method);

/* Brings a counter's notes up to date, and its linked exit's. False if memory ran out. */
bool counter_weigh(uint32_t id);

/* Calls `visit` for each counter that a record brings into being. */
void record_each_new_counter(struct log_record *record, void (*visit)(uint32_t id, void *context),
                             void *context);

struct counter_notes *counter_notes(uint32_t id);

/* Adds a counter's value, or a keyed counter's, to a context's totals. The counter's notes must be up to
 * date. */
void context_add_counter(struct iprof_context *context, uint32_t id, uint64_t value);
void context_add_keyed(struct iprof_context *context, const struct keyed_entry *entry);

void compilation_forget(void);

#endif
