#include "export/formats/viewers/briefing.h"

static bool add_caveat(struct briefing *briefing, bool applies, const char *caveat)
{
    return !applies || array_push(&briefing->caveats, caveat);
}

static bool list_caveats(struct briefing *briefing)
{
    const struct profile *profile = briefing->profile;

    array_each (note, &profile->notes)
        if (!array_push(&briefing->caveats, profile_text(profile, *note)))
            return false;
    return add_caveat(briefing, profile->flags & PROFILE_INCOMPLETE && !profile->notes.count,
                      "Counts were lost or could have been.") &&
           add_caveat(briefing, profile->flags & PROFILE_ABNORMAL,
                      "The process did not shut down normally.") &&
           add_caveat(briefing, profile->flags & PROFILE_LIVE, "The process was still running.") &&
           add_caveat(briefing, briefing->totals.all.estimate,
                      "Some counts are estimates: they were read while they moved.") &&
           add_caveat(briefing, !profile->events.count && briefing->measures > MEASURE_CPU_NS,
                      "Time is sampled, so it is an estimate.");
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
    array_free(&briefing->caveats);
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
