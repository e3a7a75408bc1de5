#include "export/formats/viewers/subject.h"

#include "export/base/text.h"

#include <stdio.h>

enum qualifier {
    BY_KIND,
    BY_TIER,
    BY_MODULE,
    BY_SOURCE,
    BY_NUMBER,
    QUALIFIERS
};

static int by_label(const void *left, const void *right, void *labels)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = strcmp(((char **)labels)[a], ((char **)labels)[b]);

    return order ? order : COMPARE(a, b);
}

static const char *qualifying_text(const struct profile *profile, uint32_t method, enum qualifier qualifier)
{
    const struct profile_method *row = &profile->methods.at[method];

    if (qualifier == BY_KIND)
        return row->kind == METHOD_HELPER ? "helper" : row->kind == METHOD_NATIVE ? "native" : "";
    return profile_text(profile, qualifier == BY_TIER     ? row->tier
                                 : qualifier == BY_MODULE ? row->module
                                                          : row->source);
}

/* Extends the labels of methods that share one, if this qualifier tells any of them apart. */
static bool qualify(struct subject *subject, const uint32_t *methods, uint32_t count,
                    enum qualifier qualifier)
{
    const struct profile *profile = subject->profile;
    bool helps = qualifier == BY_NUMBER;

    for (uint32_t index = 1; index < count; index++)
        helps |= strcmp(qualifying_text(profile, methods[index], qualifier),
                        qualifying_text(profile, methods[0], qualifier)) != 0;
    for (uint32_t index = 0; helps && index < count; index++) {
        const char *text = qualifying_text(profile, methods[index], qualifier);
        char **label = &subject->labels[methods[index]], *longer;

        if (qualifier == BY_NUMBER ? !index : !*text)
            continue;
        if ((qualifier == BY_NUMBER
                 ? asprintf(&longer, "%s #%u", *label, index + 1)
                 : asprintf(&longer, qualifier <= BY_TIER ? "%s [%s]" : "%s (%s)", *label, text)) < 0)
            return false;
        free(*label);
        *label = longer;
    }
    return true;
}

/* Leaves in `methods` only those that shared a label. */
static bool separate(struct subject *subject, uint32_t *methods, uint32_t *count, enum qualifier qualifier)
{
    uint32_t kept = 0;

    qsort_r(methods, *count, sizeof *methods, by_label, subject->labels);
    for (uint32_t first = 0, end = 0; first < *count; first = end) {
        while (end < *count && strcmp(subject->labels[methods[first]], subject->labels[methods[end]]) == 0)
            end++;
        if (end - first == 1)
            continue;
        if (!qualify(subject, methods + first, end - first, qualifier))
            return false;
        memmove(methods + kept, methods + first, (end - first) * sizeof *methods);
        kept += end - first;
    }
    *count = kept;
    return true;
}

static bool make_labels(struct subject *subject, char *(*spell)(const char *name))
{
    const struct profile *profile = subject->profile;
    uint32_t count = profile->methods.count, *methods = calloc(count + 1, sizeof *methods);
    bool done = methods && (subject->labels = calloc(count + 1, sizeof *subject->labels));

    for (uint32_t method = 0; done && method < count; method++) {
        text_id name = profile->methods.at[method].name;

        methods[method] = method;
        done = (subject->labels[method] = spell(name ? profile_text(profile, name) : "(unnamed)"));
    }
    for (enum qualifier qualifier = 0; done && qualifier < QUALIFIERS; qualifier++)
        done = separate(subject, methods, &count, qualifier);
    free(methods);
    return done;
}

static bool add_caveat(struct subject *subject, bool applies, const char *caveat)
{
    return !applies || array_push(&subject->caveats, caveat);
}

static bool list_caveats(struct subject *subject)
{
    const struct profile *profile = subject->profile;

    array_each (note, &profile->notes)
        if (!array_push(&subject->caveats, profile_text(profile, *note)))
            return false;
    return add_caveat(subject, profile->flags & PROFILE_INCOMPLETE && !profile->notes.count,
                      "Counts were lost or could have been.") &&
           add_caveat(subject, profile->flags & PROFILE_ABNORMAL,
                      "The process did not shut down normally.") &&
           add_caveat(subject, profile->flags & PROFILE_LIVE, "The process was still running.") &&
           add_caveat(subject, subject->totals.all.estimate,
                      "Some counts are estimates: they were read while they moved.") &&
           add_caveat(subject, !profile->events.count && subject->measures > MEASURE_CPU_NS,
                      "Time is sampled, so it is an estimate.");
}

bool subject_open(struct subject *subject, const struct profile *profile, char *(*spell)(const char *name),
                  struct error *error)
{
    *subject = (struct subject){.profile = profile};
    if (!totals_compute(&subject->totals, profile, error) ||
        !callgraph_build(&subject->graph, profile, &subject->totals, error))
        return false;
    subject->measures = profile->events.count || profile->flags & PROFILE_TIMED || subject->totals.all.samples
                            ? subject->graph.measures
                            : MEASURE_CPU_NS;
    return (make_labels(subject, spell) && list_caveats(subject)) || fail_memory(error);
}

void subject_close(struct subject *subject)
{
    for (uint32_t method = 0; subject->labels && method < subject->profile->methods.count; method++)
        free(subject->labels[method]);
    free(subject->labels);
    array_free(&subject->caveats);
    callgraph_free(&subject->graph);
    totals_free(&subject->totals);
}

bool subject_shows(const struct subject *subject, uint32_t method)
{
    const struct callgraph_node *node = &subject->graph.nodes[method];
    bool shows = node->callers.count || node->callees.count;

    for (uint32_t measure = 0; measure < subject->measures; measure++)
        shows |= callgraph_self(&subject->graph, method)[measure] != 0;
    return shows;
}

bool subject_is_positive(const struct subject *subject, const char *format, struct error *error)
{
    for (uint32_t method = 0; method < subject->profile->methods.count; method++)
        if (callgraph_self(&subject->graph, method)[subject->measure] < 0)
            return fail_input(error,
                              "'%s' has a negative %s cost, which %s cannot hold; choose another --measure, "
                              "or the pprof format",
                              subject->labels[method],
                              callgraph_measure_name(subject->profile, subject->measure), format);
    return true;
}

void cost_write(struct sink *out, cost value)
{
    if (value < 0)
        sink_char(out, '-');
    sink_u64(out, (uint64_t)(value < 0 ? -value : value));
}

void label_write(struct sink *out, const char *label, char unwanted, char instead)
{
    size_t first = out->size;

    text_write_printable(out, label);
    for (size_t at = first; at < out->size; at++)
        if (out->bytes[at] == unwanted)
            out->bytes[at] = instead;
}
