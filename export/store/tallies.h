/* Tallies are counts whose keys appear only at run time: indirect calls, time samples and call stacks. */
#ifndef EXPORT_STORE_TALLIES_H
#define EXPORT_STORE_TALLIES_H

#include "export/store/build.h"

/* What an entry's `id` and `key` hold. Values only grow, and rows are added and subtracted by these keys. */
enum tally_kind {
    TALLY_INDIRECT_CALLS = ENTRY_COUNTER + 1, /* The calling block; the callee's id. */
};

/* Adds a row's tallies to the profile, and to the totals of `thread` unless that is NONE. */
bool tallies_build(struct building *building, const struct row *row, uint32_t thread);

/*
 * When retired methods are archived, so are all tallies, since they may name one. The exceptions are those
 * that need a row of a compilation that is not retired, which this picks out.
 */
bool tally_needs_live_shape(const struct catalog *catalog, const struct entry *tally);

#endif
