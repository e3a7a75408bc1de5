/*
 * Only a shard's owner writes to it, so pausing, zeroing and reusing counters are all arithmetic. The books
 * hold the other side of that arithmetic:
 *
 *     an account's counts = its archive + its adjustment + (paused ? nothing : the counters now)
 */
#ifndef EXPORT_STORE_BOOKS_H
#define EXPORT_STORE_BOOKS_H

#include "export/store/ledger.h"

struct account {
    ARRAY(char) archive; /* A profile.iprof of retired methods and pooled threads, or empty. */
    struct ledger adjustment;
    uint64_t only_serial; /* For a region: the one context that it follows, paused or not. Otherwise 0. */
};

enum {
    ACCOUNT_WHOLE,
    ACCOUNT_PHASE
};

struct books {
    uint64_t zeroings;
    bool paused;
    uint32_t account_count; /* The phase since the last dump has its own account once there has been one. */
    struct account accounts[2];
};

void account_free(struct account *account);

/* Adds `now` times `sign` to a ledger, if the account is running. False if memory ran out. */
bool account_add_now(const struct account *account, bool paused, struct ledger *to, const struct ledger *now,
                     int sign);

void books_write(const struct books *books, struct sink *out);

/* False if memory ran out or the bytes are bad. Free the books either way. */
bool books_read(struct books *books, const char *bytes, size_t size);
void books_free(struct books *books);

#endif
