/*
 * Raw counts, by thread or context. Arithmetic on ledgers wraps, so one can hold the negative of a snapshot.
 * Calls that return bool fail only when memory runs out or, for reading, on bad bytes.
 */
#ifndef EXPORT_STORE_LEDGER_H
#define EXPORT_STORE_LEDGER_H

#include "export/base/array.h"
#include "export/base/sink.h"
#include "export/store/layout.h"

struct row {
    uint64_t serial;
    bool shared;    /* As in struct store_slot. */
    uint32_t ended; /* 0 while it lives; then 1 for the first row to end, and so on. */
    char *name;
    ARRAY(struct entry) entries; /* Sorted by kind, id and key. Counters at zero are left out. */
};

struct ledger {
    ARRAY(struct row) rows; /* Sorted by serial. */
};

void row_free(struct row *row);

/* Restores the order of entries that were appended, and adds up those with the same kind, id and key. */
void row_sort(struct row *row);

/* The entry with this kind, id and key, or NULL. */
const struct entry *row_find(const struct row *row, const struct entry *key);

void row_write(const struct row *row, struct sink *out);

/* Appends what row_write() wrote, or continues the last row if it is that one. Steps *bytes past it. */
bool ledger_read_row(struct ledger *ledger, const char **bytes, const char *end);

void ledger_clear(struct ledger *ledger);

/* Restores the order of rows that were appended. Of two with one serial, the ended one stands. */
void ledger_sort(struct ledger *ledger);

/* Adds `from` times `sign`, which is 1, -1 or 0. In every case its rows' names and endings are taken. */
bool ledger_add(struct ledger *into, const struct ledger *from, int sign);

/* Moves the entries of each chosen row into the row `serial`, and drops the chosen rows. */
bool ledger_pool(struct ledger *ledger, bool (*chosen)(const struct row *), uint64_t serial);

#endif
