/* callgraph_build(), for tests that have no other use for the totals. */
#ifndef TESTS_SUPPORT_CALL_GRAPH_H
#define TESTS_SUPPORT_CALL_GRAPH_H

#include "export/profile/callgraph/callgraph.h"

static inline bool build_call_graph(struct callgraph *graph, const struct profile *profile,
                                    struct error *error)
{
    struct totals totals;
    bool built = totals_compute(&totals, profile, error) && callgraph_build(graph, profile, &totals, error);

    totals_free(&totals);
    return built;
}

#endif
