/* Narrowing a profile to part of what ran. Rows stay where they are, and those left out count nothing. */
#ifndef EXPORT_COMMAND_CLI_QUERY_SELECT_H
#define EXPORT_COMMAND_CLI_QUERY_SELECT_H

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

#endif
