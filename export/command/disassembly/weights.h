/* How much one run of a block, one exit or one call adds to each filter. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_WEIGHTS_H
#define EXPORT_COMMAND_DISASSEMBLY_WEIGHTS_H

#include "export/command/disassembly/filter/filter.h"

/*
 * A profile may not say which VM opcode an instruction belongs to, or which instruction makes a call. Then
 * each candidate takes a share, so weights are in fixed point.
 */
#define WEIGHT_ONE (INT64_C(1) << 24)

struct weight {
    int64_t amount;
    bool estimate;
};

struct candidate {
    uint32_t value; /* An instruction or an opcode. */
    uint32_t times;
};

struct candidates {
    const struct candidate *at;
    uint32_t count, times; /* The second is the sum of theirs. */
};

#define ONLY(value) ((struct candidates){&(struct candidate){value, 1}, 1, 1})

/* Remembers which filters accept each item. Start with the first three fields. */
struct weigher {
    const struct filters *filters;
    const struct profile *profile;
    const struct decoder *decoder;

    struct span *by_instruction; /* The common case, with no opcode or callee: in `accepting`. */
    ARRAY(struct verdict) verdicts;
    struct lookup lookup;
    ARRAY(uint32_t) accepting; /* Filters. */
    bool *passed;
    uint64_t *hits;
    bool out_of_memory; /* Sticky. */
};

bool weigher_open(struct weigher *weigher);
void weigher_free(struct weigher *weigher);

/*
 * Adds `sign` times one item to the weight of each filter that counts `facet` and accepts it. Where only
 * some candidates are accepted, it adds their share, as an estimate.
 */
void weigh(struct weigher *weigher, struct weight *weights, enum facet facet, struct candidates instructions,
           struct candidates opcodes, uint32_t callee, int sign);

#endif
