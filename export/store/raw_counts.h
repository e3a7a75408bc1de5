/*
 * Raw counts, by thread or context. Arithmetic on ledgers wraps, so one can hold the negative of a snapshot.
 * Calls that return bool fail only when memory runs out or, for reading, on bad bytes.
 */
#ifndef EXPORT_STORE_RAW_COUNTS_H
#define EXPORT_STORE_RAW_COUNTS_H

#include "export/base/array.h"
#include "export/base/sink.h"
#include "export/store/layout.h"

struct thread_counts {
    uint64_t serial;
    bool shared;    /* As in struct store_slot. */
    uint32_t ended; /* 0 while it lives; then 1 for the first row to end, and so on. */
    char *name;
    ARRAY(struct raw_count) entries; /* Sorted by kind, id and key. Counters at zero are left out. */
};

struct raw_counts {
    ARRAY(struct thread_counts) rows; /* Sorted by serial. */
};

void thread_counts_free(struct thread_counts *row);

/* Restores the order of entries that were appended, and adds up those with the same kind, id and key. */
void thread_counts_sort(struct thread_counts *row);

/* The entry with this kind, id and key, or NULL. */
const struct raw_count *thread_counts_find(const struct thread_counts *row, const struct raw_count *key);

void thread_counts_write(const struct thread_counts *row, struct sink *out);

/* Appends what thread_counts_write() wrote, or continues the last row if it is that one. Steps *bytes past
 * it. */
bool raw_counts_read_thread(struct raw_counts *raw, const char **bytes, const char *end);

void raw_counts_clear(struct raw_counts *raw);

/* Restores the order of rows that were appended. Of two with one serial, the ended one stands. */
void raw_counts_sort(struct raw_counts *raw);

/* Adds `from` times `sign`, which is 1, -1 or 0. In every case its rows' names and endings are taken. */
bool raw_counts_add(struct raw_counts *into, const struct raw_counts *from, int sign);

/* Moves the entries of each chosen row into the row `serial`, and drops the chosen rows. */
bool raw_counts_pool(struct raw_counts *raw, bool (*chosen)(const struct thread_counts *), uint64_t serial);

#endif
