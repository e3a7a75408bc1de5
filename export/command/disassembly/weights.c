/* Runs the filters on instructions and calls, caches the results, and turns them into weights. */
#include "export/command/disassembly/weights.h"

#include "export/base/hash.h"

struct cached_match {
    struct filter_item item;
    struct span accepting;
};

bool match_cache_open(struct match_cache *cache)
{
    size_t filters = (size_t)cache->filters->list.count + 1;

    cache->by_instruction = calloc((size_t)cache->decoder->known.count + 1, sizeof(struct span));
    cache->passed = calloc(filters, sizeof *cache->passed);
    cache->hits = calloc(filters, sizeof *cache->hits);
    /* Nothing starts at 0, so that a zeroed span means "not worked out yet". */
    return cache->by_instruction && cache->passed && cache->hits && array_push(&cache->accepting, NONE);
}

void match_cache_free(struct match_cache *cache)
{
    free(cache->by_instruction);
    free(cache->passed);
    free(cache->hits);
    array_free(&cache->matches);
    array_free(&cache->accepting);
    lookup_free(&cache->lookup);
}

static struct span run_filters(struct match_cache *cache, struct filter_item item)
{
    uint32_t first = cache->accepting.count;

    filters_match(cache->filters, cache->profile, cache->decoder, item, cache->passed);
    for (uint32_t n = 0; n < cache->filters->list.count; n++)
        if (cache->passed[n] && !array_push(&cache->accepting, n))
            cache->out_of_memory = true;
    return (struct span){first, cache->accepting.count - first};
}

/* The filters that accept the item, as a span of cache->accepting. */
static struct span accepting(struct match_cache *cache, struct filter_item item)
{
    if (item.instruction != NONE && !item.opcode && item.callee == NONE) {
        struct span *known = &cache->by_instruction[item.instruction];

        return known->first ? *known : (*known = run_filters(cache, item));
    }

    uint64_t hash = hash_bytes(&item, sizeof item, 0);

    uint32_t index =
        lookup_find(&cache->lookup, hash, i, !memcmp(&cache->matches.at[i].item, &item, sizeof item));

    if (index != NONE)
        return cache->matches.at[index].accepting;

    struct cached_match match = {item, run_filters(cache, item)};

    if (!array_push(&cache->matches, match) || !lookup_add(&cache->lookup, hash, cache->matches.count - 1))
        cache->out_of_memory = true;
    return match.accepting;
}

static bool counts(const struct match_cache *cache, uint32_t filter, enum facet facet)
{
    return filter_counts(&cache->filters->list.at[filter]) == facet;
}

static void count_hits(struct match_cache *cache, struct candidates instructions, struct candidates opcodes,
                       uint32_t callee)
{
    for (uint32_t i = 0; i < instructions.count; i++) {
        for (uint32_t o = 0; o < opcodes.count; o++) {
            struct filter_item item = {instructions.at[i].value, opcodes.at[o].value, callee};
            struct span accepted = accepting(cache, item);

            span_each (n, accepted)
                cache->hits[cache->accepting.at[n]] +=
                    (uint64_t)instructions.at[i].times * opcodes.at[o].times;
        }
    }
}

void weights_add(struct match_cache *cache, struct weight *weights, enum facet facet,
                 struct candidates instructions, struct candidates opcodes, uint32_t callee, int sign)
{
    uint64_t choices = (uint64_t)instructions.times * opcodes.times;

    if (instructions.count == 1 && opcodes.count == 1) {
        struct span accepted =
            accepting(cache, (struct filter_item){instructions.at->value, opcodes.at->value, callee});

        span_each (n, accepted)
            if (counts(cache, cache->accepting.at[n], facet))
                weights[cache->accepting.at[n]].amount += sign * WEIGHT_ONE;
        return;
    }
    count_hits(cache, instructions, opcodes, callee);
    for (uint32_t n = 0; n < cache->filters->list.count; n++) {
        uint64_t hits = cache->hits[n];

        cache->hits[n] = 0;
        if (hits && choices && counts(cache, n, facet)) {
            weights[n].amount += sign * (int64_t)((__int128)hits * WEIGHT_ONE / choices);
            weights[n].estimate |= hits < choices;
        }
    }
}
