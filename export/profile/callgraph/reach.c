/*
 * Adds up, for every method, the costs of all the methods that it reaches.
 *
 * Doing so exactly takes quadratic time. So the heaviest components are followed exactly, 64 to a pass, for
 * as many passes as a fixed amount of work allows: that is all of them, up to about 8,000 methods. The light
 * ones that are left may be counted more than once, which keeps the result an upper bound.
 */
#include "export/base/sort.h"
#include "export/profile/callgraph/steps.h"

enum {
    PASS_COMPONENTS = 64,
    MOST_WORK = 4 << 20 /* Methods and arcs visited, over all the passes. */
};

struct component {
    struct span callees; /* In `reach.callees`: other components, each once, which all precede it. */
    cost weight;         /* Its members' costs, until a pass has counted them. */
    cost reached, light;
};

struct reach {
    struct component *components;
    uint32_t count;
    uint32_t *component_of; /* By method. */
    uint32_t *callees, *heaviest;
    uint64_t *bits; /* By component: which of this pass's components it reaches. */
};

static void condense(struct reach *reach, const struct callgraph *graph, const cost *own)
{
    uint32_t *last_caller = reach->heaviest, callees = 0; /* From 1, by component. */

    component_each(part, graph)
    {
        struct component *component = &reach->components[reach->count++];

        component->callees.first = callees;
        span_each (member, part) {
            reach->component_of[graph->order[member]] = reach->count - 1;
            component->weight += own[graph->order[member]];
        }
        span_each (member, part) {
            span_each (arc, graph->nodes[graph->order[member]].callees) {
                uint32_t callee = reach->component_of[graph->arcs.at[arc].callee];

                if (callee != reach->count - 1 && last_caller[callee] != reach->count)
                    reach->callees[callees++] = callee;
                last_caller[callee] = reach->count;
            }
        }
        component->callees.count = callees - component->callees.first;
    }
}

static uint64_t heaviest_first(uint32_t index, const void *components)
{
    return ~count_saturate(((const struct component *)components)[index].weight);
}

static void count_exactly(struct reach *reach, const uint32_t *chosen, uint32_t count)
{
    cost sums[PASS_COMPONENTS / 4][16] = {0}; /* The weights of each subset of each four. */

    memset(reach->bits, 0, reach->count * sizeof *reach->bits);
    for (uint32_t bit = 0; bit < count; bit++) {
        for (uint32_t subset = 0; subset < 16; subset++)
            sums[bit / 4][subset] += subset >> bit % 4 & 1 ? reach->components[chosen[bit]].weight : 0;
        reach->bits[chosen[bit]] = UINT64_C(1) << bit;
        reach->components[chosen[bit]].weight = 0;
    }
    for (uint32_t index = 0; index < reach->count; index++) {
        struct component *component = &reach->components[index];
        uint64_t bits = reach->bits[index];

        span_each (i, component->callees)
            bits |= reach->bits[reach->callees[i]];
        reach->bits[index] = bits;
        for (uint32_t four = 0; bits; four++, bits >>= 4)
            component->reached += sums[four][bits % 16];
    }
}

/* A component reaches no more than its callees do between them, and nothing that comes after it. */
static void count_the_rest(struct reach *reach)
{
    cost so_far = 0;

    for (struct component *component = reach->components; component < reach->components + reach->count;
         component++) {
        cost sum = component->weight;

        so_far += component->weight;
        span_each (i, component->callees)
            sum += reach->components[reach->callees[i]].light;
        component->light = MIN(sum, so_far);
    }
}

static bool count_all(struct reach *reach, const struct callgraph *graph, cost *costs)
{
    uint64_t passes = 1 + MOST_WORK / (1UL + graph->methods + graph->arcs.count);

    condense(reach, graph, costs);
    for (uint32_t i = 0; i < reach->count; i++)
        reach->heaviest[i] = i;
    if (!sort_indexes(reach->heaviest, reach->count, heaviest_first, reach->components))
        return false;
    for (uint32_t first = 0; passes-- && first < reach->count; first += PASS_COMPONENTS)
        if (reach->components[reach->heaviest[first]].weight)
            count_exactly(reach, reach->heaviest + first, MIN(reach->count - first, PASS_COMPONENTS));
    count_the_rest(reach);
    for (uint32_t method = 0; method < graph->methods; method++) {
        const struct component *component = &reach->components[reach->component_of[method]];

        costs[method] = component->reached + component->light;
    }
    return true;
}

bool reach_add_up(const struct callgraph *graph, cost *costs)
{
    size_t count = graph->methods + 1UL;
    struct reach reach = {.components = calloc(count, sizeof *reach.components),
                          .component_of = calloc(count, sizeof *reach.component_of),
                          .callees = calloc(graph->arcs.count + 1UL, sizeof *reach.callees),
                          .heaviest = calloc(count, sizeof *reach.heaviest),
                          .bits = calloc(count, sizeof *reach.bits)};
    bool allocated = reach.components && reach.component_of && reach.callees && reach.heaviest && reach.bits;
    bool done = allocated && count_all(&reach, graph, costs);

    free(reach.components);
    free(reach.component_of);
    free(reach.callees);
    free(reach.heaviest);
    free(reach.bits);
    return done;
}
