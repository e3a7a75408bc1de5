/*
 * Raw counts are the values of counters, by thread or context, before any block or call is derived from them.
 * Arithmetic on them wraps, so they can also hold the negative of a snapshot.
 * Functions that return bool fail only when memory runs out or, when reading, on bad bytes.
 */
#ifndef EXPORT_STORE_RAW_COUNTS_H
#define EXPORT_STORE_RAW_COUNTS_H

#include "export/base/array.h"
#include "export/base/sink.h"
#include "export/store/layout.h"

/* A plain counter, whose tag is its id and whose key is 0; or one value of a keyed counter. */
struct raw_count {
    uint64_t tag, key, value;
};

struct thread_counts {
    uint64_t serial;
    bool pooled; /* It has ended, and keeps only its totals. */
    char *name;
    ARRAY(struct raw_count) entries; /* Sorted by tag and key. Plain counters at zero are left out. */
};

struct raw_counts {
    ARRAY(struct thread_counts) threads; /* Sorted by serial. */
};

void thread_counts_free(struct thread_counts *counts);

/* Restores the order of entries that were appended or changed, and adds up those with one tag and key. */
bool thread_counts_sort(struct thread_counts *counts);

/* The value with this tag and key, or 0. */
uint64_t thread_counts_get(const struct thread_counts *counts, uint64_t tag, uint64_t key);

/* Adds `from` times `sign`, which is 1, -1 or 0. In every case its name is taken. */
bool thread_counts_add(struct thread_counts *into, const struct thread_counts *from, int sign);

/* NULL if there is no such thread. */
struct thread_counts *raw_counts_find(const struct raw_counts *raw, uint64_t serial);

/* The same, but adds a missing thread, which moves the others. */
struct thread_counts *raw_counts_get(struct raw_counts *raw, uint64_t serial);

/* Restores the order of threads that were appended. */
void raw_counts_sort(struct raw_counts *raw);

/* thread_counts_add() for each thread. */
bool raw_counts_add(struct raw_counts *into, const struct raw_counts *from, int sign);

/* Names are not written. Reading steps *bytes past what it read. */
void raw_counts_write(const struct raw_counts *raw, struct sink *out);
bool raw_counts_read(struct raw_counts *raw, const char **bytes, const char *end);

void raw_counts_clear(struct raw_counts *raw);

/* One plain counter, summed over sorted threads. */
uint64_t raw_counts_total(const struct raw_counts *raw, uint32_t counter);

#endif
