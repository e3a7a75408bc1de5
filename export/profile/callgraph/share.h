/* Splitting a count in proportion to weights, so that the parts add up to it exactly. */
#ifndef EXPORT_PROFILE_CALLGRAPH_SHARE_H
#define EXPORT_PROFILE_CALLGRAPH_SHARE_H

#include "export/profile/model/profile.h"

/* The amount that is not yet handed out, and the total weight of those that have not yet had their part. */
struct share {
    cost amount, weight;
};

/* The next part. The last weight takes all that is left, as does the first if there is no weight at all. */
static inline cost share_take(struct share *share, cost weight)
{
    cost part = share->amount;

    if (weight < share->weight) {
        cost whole = share->weight, mine = weight;

        while (whole > INT64_MAX) /* So that the product fits. */
            whole >>= 1, mine >>= 1;
        part = part / whole * mine + part % whole * mine / whole;
    }
    share->amount -= part;
    share->weight -= weight;
    return part;
}

#endif
