/* IPROF_INTERVAL: what ran in each interval. The keeper records it in the store, in bounded space. */
#ifndef EXPORT_STORE_TIMELINE_H
#define EXPORT_STORE_TIMELINE_H

#include "export/profile/model/profile.h"
#include "export/store/store.h"

enum {
    TIMELINE_INTERVALS = 512, /* Past this, neighbours are joined and intervals become twice as long. */
    TIMELINE_METHODS = 8,     /* The hottest in each interval have their own rows. */
};

/* The time since the store was made. */
uint64_t timeline_now_ms(const struct store *store);

/* When the next interval should end. */
uint64_t timeline_next_ms(const struct store *store);

/* Ends an interval now. Only the keeper calls this. */
bool timeline_tick(struct store *store, struct error *error);

/* Gives a profile of this store the recorded intervals, and a last one that makes them add up to it. */
bool timeline_add(struct profile *profile, struct store *store, struct error *error);

#endif
