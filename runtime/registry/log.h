/*
 * Writes the store's log. Registration appends to the current log. Compaction copies what is still needed to
 * the next one, switches to that, and discards the old one once no reader or forked child needs it. The
 * caller holds LOCK_REGISTRY.
 */
#ifndef RUNTIME_REGISTRY_LOG_H
#define RUNTIME_REGISTRY_LOG_H

#include "export/store/log.h"
#include "runtime/host/host.h"

/* One of the store's log areas. */
struct log {
    bool taken;
    uint32_t generation;
    _Atomic uint64_t
        size;           /* Private, unlike the header's copy, so that a forked child has it as of the fork. */
    uint64_t own_start; /* In a forked child, the bytes before this are mapped from its ancestors' stores. */
};

/* These two take no lock. */
struct log *log_current(void);
struct area *log_area(const struct log *log);

static inline uint32_t log_generation(void)
{
    return log_current()->generation;
}

/* A payload in up to two parts. */
struct payload {
    const void *first;
    size_t first_size;
    const void *second;
    size_t second_size;
};

/*
 * Appends a record and publishes it. If `last` is given, the record is linked to that place and replaces it.
 * False, with nothing changed, if there is no room.
 */
bool log_append(struct log *log, struct log_record record, struct payload payload, log_place *last);

/* Copies a record's header, or as much of the record as `size` says. */
void log_read(const struct log *log, log_place place, void *record, size_t size);

/* Appends a copy of a record of the current log, as log_append() does. */
bool log_copy(struct log *to, log_place place, log_place *last);

/* An empty log for the next generation, or NULL if every area is taken. */
struct log *log_begin_next(void);
unsigned log_index(const struct log *log);
void log_switch(struct log *next);

/* Discards a bounded part of an old log that nobody needs. False if there is none. */
bool log_discard_some(void);

/* Whether compaction would soon run out of areas if forked children held on to more. */
bool log_areas_are_scarce(void);

/* In a forked child: makes the current log the first of a new store, in which it starts a new generation. */
void log_move_to(struct store *store);

#endif
