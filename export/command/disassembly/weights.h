/* A weight is how much one run of a block, one exit or one call adds to a filter's value. */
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

/* One possibility for an instruction or opcode that is not known, and how often it occurs in the block. */
struct candidate {
    uint32_t value; /* An instruction or an opcode. */
    uint32_t times;
};

struct candidates {
    const struct candidate *at;
    uint32_t count, times; /* `times` is the sum of the candidates' own. */
};

#define ONLY(value) ((struct candidates){&(struct candidate){value, 1}, 1, 1})

/* Remembers which filters accept each item. Set the first three fields, then call match_cache_open(). */
struct match_cache {
    const struct filters *filters;
    const struct profile *profile;
    const struct decoder *decoder;

    /* Spans of `accepting` for the common items, which have no opcode or callee. */
    struct span *by_instruction;
    ARRAY(struct cached_match) matches;
    struct lookup lookup;
    ARRAY(uint32_t) accepting; /* Indexes of filters. */
    bool *passed;
    uint64_t *hits;
    bool out_of_memory; /* Once set, it stays set. */
};

bool match_cache_open(struct match_cache *cache);
void match_cache_free(struct match_cache *cache);

/*
 * Adds `sign` times one item to the weight of each filter that counts `facet` and accepts it. Where only
 * some candidates are accepted, it adds their share, as an estimate.
 */
void weights_add(struct match_cache *cache, struct weight *weights, enum facet facet,
                 struct candidates instructions, struct candidates opcodes, uint32_t callee, int sign);

#endif
