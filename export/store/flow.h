/* Recovers the uncounted arcs of a flow graph from the counted ones. */
#ifndef EXPORT_STORE_FLOW_H
#define EXPORT_STORE_FLOW_H

#include "export/base/array.h"

struct flow_arc {
    uint32_t from, to; /* Nodes. Node 0 is the outside, where any imbalance ends up. */
    uint32_t value;    /* Where the arc's count is in `values`. */
    bool counted;
    bool sums_exits; /* For the caller: its value is to be worked out from a block's exits. */
};

/*
 * Overwrites the value of each arc that is not counted, in linear time. Arithmetic wraps, so results may be
 * negative. Arcs on an uncounted cycle are left alone. False if memory ran out.
 */
bool flow_solve(const struct flow_arc *arcs, uint32_t arc_count, uint32_t node_count, uint64_t *values);

#endif
