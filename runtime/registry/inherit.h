/*
 * A forked child reads its parent's log in place, up to its length at the fork, and appends to its own store
 * from there on. A lease in the parent's header keeps the parent from discarding that log meanwhile. It is
 * taken before the fork, passes to the child, and ends when the child has rewritten its log or its profile is
 * written.
 */
#ifndef RUNTIME_REGISTRY_INHERIT_H
#define RUNTIME_REGISTRY_INHERIT_H

#include "runtime/host/host.h"

/* Before a fork: takes leases for the child, if it is to be profiled. */
void inherit_prepare(bool profiled);

/* In the child, while host.store is still the parent's: gives the new store its log. */
bool inherit_log(struct store *store, struct error *error);

/* Has the leases outlast this process, since the keeper may need the logs after it; the keeper ends them. */
void inherit_leave_to_keeper(void);

/* Copies the ancestors' segments, so that the store no longer depends on theirs. */
void inherit_copy_all(void);

/* The last step in the child: lets go of whatever it does not need of its ancestors' stores. */
void inherit_finish(struct store *parent);

/* Ends this process's leases, once it has no more use for its ancestors' logs. */
void inherit_release(void);

/* Whether some descendant may still read this process's log of that generation. */
bool inherit_is_leased(uint32_t generation);

#endif
