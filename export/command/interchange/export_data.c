/* Works out the totals, call graph, labels and warnings that all the exporters share. */
#include "export/command/interchange/export_data.h"

static bool list_caveats(struct export_data *data)
{
    caveats_list(&data->caveats, data->profile);
    if (profile_measure(data->profile, data->measures - 1).kind == MEASURE_SAMPLED)
        caveats_add(&data->caveats, "time is sampled, so it is an estimate");
    return !data->caveats.out_of_memory;
}

static bool label_inlines(struct export_data *data, char *(*spell)(const char *name))
{
    const struct profile *profile = data->profile;
    bool done = (data->inline_labels = calloc(profile->inlines.count + 1, sizeof *data->inline_labels));

    for (uint32_t i = 0; done && i < profile->inlines.count; i++) {
        text_id name = profile->inlines.at[i].function;

        done = (data->inline_labels[i] = spell(name ? profile_text(profile, name) : "(unnamed)"));
    }
    return done;
}

bool export_data_open(struct export_data *data, const struct profile *profile,
                      char *(*spell)(const char *name), struct error *error)
{
    *data = (struct export_data){.profile = profile};
    if (!totals_compute(&data->totals, profile, error) ||
        !callgraph_build(&data->graph, profile, &data->totals, error))
        return false;
    data->measures = data->totals.all.samples ? data->graph.measures : profile_collected_measures(profile);
    data->labels = calloc(profile->methods.count + 1, sizeof *data->labels);
    return (data->labels && labels_make(profile, data->labels, spell) && label_inlines(data, spell) &&
            list_caveats(data)) ||
           fail_memory(error);
}

void export_data_close(struct export_data *data)
{
    for (uint32_t method = 0; data->labels && method < data->profile->methods.count; method++)
        free(data->labels[method]);
    for (uint32_t i = 0; data->inline_labels && i < data->profile->inlines.count; i++)
        free(data->inline_labels[i]);
    free(data->labels);
    free(data->inline_labels);
    caveats_free(&data->caveats);
    callgraph_free(&data->graph);
    totals_free(&data->totals);
}

bool export_data_shows(const struct export_data *data, uint32_t method)
{
    const struct callgraph_node *node = &data->graph.nodes[method];
    bool shows = node->callers.count || node->callees.count;

    for (uint32_t measure = 0; measure < data->measures; measure++)
        shows |= callgraph_self(&data->graph, method)[measure] != 0;
    return shows;
}

bool export_data_is_positive(const struct export_data *data, const char *format, struct error *error)
{
    for (uint32_t method = 0; method < data->profile->methods.count; method++)
        if (callgraph_self(&data->graph, method)[data->measure] < 0)
            return fail_input(error,
                              "'%s' has a negative %s cost, which %s cannot hold; choose another --measure, "
                              "or the pprof format",
                              data->labels[method], profile_measure(data->profile, data->measure).name,
                              format);
    return true;
}

void cost_write(struct sink *out, cost value)
{
    if (value < 0)
        sink_char(out, '-');
    sink_u64(out, count_saturate(cost_magnitude(value)));
}
