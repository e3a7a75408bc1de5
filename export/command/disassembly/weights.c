#include "export/command/disassembly/weights.h"

#include "export/base/hash.h"

struct verdict {
    struct filter_item item;
    struct span accepting;
};

bool weigher_open(struct weigher *weigher)
{
    size_t filters = (size_t)weigher->filters->list.count + 1;

    weigher->by_instruction = calloc((size_t)weigher->decoder->known.count + 1, sizeof(struct span));
    weigher->passed = calloc(filters, sizeof *weigher->passed);
    weigher->hits = calloc(filters, sizeof *weigher->hits);
    /* Nothing starts at 0, so that a zeroed span means "not worked out yet". */
    return weigher->by_instruction && weigher->passed && weigher->hits &&
           array_push(&weigher->accepting, NONE);
}

void weigher_free(struct weigher *weigher)
{
    free(weigher->by_instruction);
    free(weigher->passed);
    free(weigher->hits);
    array_free(&weigher->verdicts);
    array_free(&weigher->accepting);
    lookup_free(&weigher->lookup);
}

static struct span judge(struct weigher *weigher, struct filter_item item)
{
    uint32_t first = weigher->accepting.count;

    filters_match(weigher->filters, weigher->profile, weigher->decoder, item, weigher->passed);
    for (uint32_t n = 0; n < weigher->filters->list.count; n++)
        if (weigher->passed[n] && !array_push(&weigher->accepting, n))
            weigher->out_of_memory = true;
    return (struct span){first, weigher->accepting.count - first};
}

static struct span accepting(struct weigher *weigher, struct filter_item item)
{
    if (item.instruction != NONE && !item.opcode && item.callee == NONE) {
        struct span *known = &weigher->by_instruction[item.instruction];

        return known->first ? *known : (*known = judge(weigher, item));
    }

    uint64_t hash = hash_bytes(&item, sizeof item, 0);

    uint32_t index =
        lookup_find(&weigher->lookup, hash, i, !memcmp(&weigher->verdicts.at[i].item, &item, sizeof item));

    if (index != NONE)
        return weigher->verdicts.at[index].accepting;

    struct verdict verdict = {item, judge(weigher, item)};

    if (!array_push(&weigher->verdicts, verdict) ||
        !lookup_add(&weigher->lookup, hash, weigher->verdicts.count - 1))
        weigher->out_of_memory = true;
    return verdict.accepting;
}

static bool counts(const struct weigher *weigher, uint32_t filter, enum facet facet)
{
    return filter_counts(&weigher->filters->list.at[filter]) == facet;
}

static void tally_hits(struct weigher *weigher, struct candidates instructions, struct candidates opcodes,
                       uint32_t callee)
{
    for (uint32_t i = 0; i < instructions.count; i++) {
        for (uint32_t o = 0; o < opcodes.count; o++) {
            struct filter_item item = {instructions.at[i].value, opcodes.at[o].value, callee};
            struct span accepted = accepting(weigher, item);

            span_each (n, accepted)
                weigher->hits[weigher->accepting.at[n]] +=
                    (uint64_t)instructions.at[i].times * opcodes.at[o].times;
        }
    }
}

void weigh(struct weigher *weigher, struct weight *weights, enum facet facet, struct candidates instructions,
           struct candidates opcodes, uint32_t callee, int sign)
{
    uint64_t choices = (uint64_t)instructions.times * opcodes.times;

    if (instructions.count == 1 && opcodes.count == 1) {
        struct span accepted =
            accepting(weigher, (struct filter_item){instructions.at->value, opcodes.at->value, callee});

        span_each (n, accepted)
            if (counts(weigher, weigher->accepting.at[n], facet))
                weights[weigher->accepting.at[n]].amount += sign * WEIGHT_ONE;
        return;
    }
    tally_hits(weigher, instructions, opcodes, callee);
    for (uint32_t n = 0; n < weigher->filters->list.count; n++) {
        uint64_t hits = weigher->hits[n];

        weigher->hits[n] = 0;
        if (hits && choices && counts(weigher, n, facet)) {
            weights[n].amount += sign * (int64_t)((__int128)hits * WEIGHT_ONE / choices);
            weights[n].estimate |= hits < choices;
        }
    }
}
