/* Narrowing a profile to part of what ran. Rows stay where they are, and those left out count nothing. */
#ifndef EXPORT_PROFILE_SELECT_H
#define EXPORT_PROFILE_SELECT_H

#include "export/profile/model/profile.h"

/* `kept` is by thread. A pooled thread gives only the per-thread counts that it still has. The timeline is
 * dropped. */
void select_threads(struct profile *profile, const bool *kept);

/*
 * `kept` is by method. A helper's calls and time stay if it or its caller is kept. Threads' totals are
 * worked out again from their per-thread counts. Call stacks are dropped, since they no longer hold every
 * instruction.
 */
void select_methods(struct profile *profile, const bool *kept);

/* Names of units, borrowed from profiles, each once and in byte order. "" is the undeclared one. */
typedef ARRAY(const char *) unit_list;

/* Adds the units that the profile's instructions have. False if memory ran out. */
bool units_gather(unit_list *units, const struct profile *profile);

/*
 * Fills the empty `part` with a copy of `whole` in which only the methods of one unit count, so that its
 * instructions can be added up. Calls between methods and call stacks stay, since they may pass through the
 * other units' code. Free `part` whether or not this fails.
 */
bool select_unit(struct profile *part, const struct profile *whole, const char *unit, struct error *error);

#endif
