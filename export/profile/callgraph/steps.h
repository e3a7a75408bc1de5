/* The steps of callgraph_build(). Those that return false with no error ran out of memory. */
#ifndef EXPORT_PROFILE_CALLGRAPH_STEPS_H
#define EXPORT_PROFILE_CALLGRAPH_STEPS_H

#include "export/profile/callgraph/callgraph.h"

/* Fills in the arcs, and each node's callers, callees and calls. */
bool arcs_find(struct callgraph *graph, const struct profile *profile, struct error *error);

/* Fills `order` and each node's `cycle`. */
bool cycles_find(struct callgraph *graph, uint32_t methods);

/* Each fills `inclusive` and the rest of `arc_costs`. */
bool inclusive_from_frames(struct callgraph *graph, const struct profile *profile);
void inclusive_from_costs(struct callgraph *graph, const struct profile *profile);
void inclusive_from_counts(struct callgraph *graph, const struct profile *profile,
                           const struct totals *totals);

#endif
