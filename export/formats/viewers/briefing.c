#include "export/formats/viewers/briefing.h"

static bool list_caveats(struct briefing *briefing)
{
    caveats_list(&briefing->caveats, briefing->profile);
    if (!briefing->profile->events.count && briefing->measures > MEASURE_CPU_NS)
        caveats_add(&briefing->caveats, "time is sampled, so it is an estimate");
    return !briefing->caveats.out_of_memory;
}

bool briefing_open(struct briefing *briefing, const struct profile *profile, char *(*spell)(const char *name),
                   struct error *error)
{
    *briefing = (struct briefing){.profile = profile};
    if (!totals_compute(&briefing->totals, profile, error) ||
        !callgraph_build(&briefing->graph, profile, &briefing->totals, error))
        return false;
    briefing->measures =
        profile->events.count || profile->flags & PROFILE_TIMED || briefing->totals.all.samples
            ? briefing->graph.measures
            : MEASURE_CPU_NS;
    briefing->labels = calloc(profile->methods.count + 1, sizeof *briefing->labels);
    return (briefing->labels && labels_make(profile, briefing->labels, spell) && list_caveats(briefing)) ||
           fail_memory(error);
}

void briefing_close(struct briefing *briefing)
{
    for (uint32_t method = 0; briefing->labels && method < briefing->profile->methods.count; method++)
        free(briefing->labels[method]);
    free(briefing->labels);
    caveats_free(&briefing->caveats);
    callgraph_free(&briefing->graph);
    totals_free(&briefing->totals);
}

bool briefing_shows(const struct briefing *briefing, uint32_t method)
{
    const struct callgraph_node *node = &briefing->graph.nodes[method];
    bool shows = node->callers.count || node->callees.count;

    for (uint32_t measure = 0; measure < briefing->measures; measure++)
        shows |= callgraph_self(&briefing->graph, method)[measure] != 0;
    return shows;
}

bool briefing_is_positive(const struct briefing *briefing, const char *format, struct error *error)
{
    for (uint32_t method = 0; method < briefing->profile->methods.count; method++)
        if (callgraph_self(&briefing->graph, method)[briefing->measure] < 0)
            return fail_input(error,
                              "'%s' has a negative %s cost, which %s cannot hold; choose another --measure, "
                              "or the pprof format",
                              briefing->labels[method],
                              callgraph_measure_name(briefing->profile, briefing->measure), format);
    return true;
}

void cost_write(struct sink *out, cost value)
{
    if (value < 0)
        sink_char(out, '-');
    sink_u64(out, (uint64_t)(value < 0 ? -value : value));
}
