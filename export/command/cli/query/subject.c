/* Prepares a loaded profile for a query: selects threads and methods, and works out what the tables need. */
#include "export/command/cli/names.h"
#include "export/command/cli/query/query.h"
#include "export/profile/model/unit.h"

#include <inttypes.h>

static bool *new_choice(uint32_t count)
{
    bool *chosen = calloc(count + 1UL, sizeof *chosen);

    cli_need(chosen);
    return chosen;
}

/* ---- Threads ---- */

/* "worker-1" does not also mean "worker-10". */
static bool choose_threads_named(struct subject *subject, const char *pattern)
{
    const struct profile *profile = &subject->profile;
    bool found = false;

    for (int exact = 1; exact >= 0 && !found; exact--) {
        for (uint32_t i = 0; i < profile->threads.count; i++) {
            const char *name = profile_text(profile, profile->threads.at[i].name);

            if (exact ? strcmp(name, pattern) == 0 : name_matches(name, pattern))
                found = subject->threads[i] = true;
        }
    }
    return found;
}

static void choose_threads(const struct query *query, struct subject *subject)
{
    array_each (given, &query->arguments->options) {
        if (strcmp(given->name, "thread") != 0 &&
            !(subject->thread_option && strcmp(given->name, subject->thread_option) == 0))
            continue;
        if (query->by == BY_TIMELINE)
            cli_die("the timeline is not kept by thread; leave out --%s", given->name);
        if (!subject->threads)
            subject->threads = new_choice(subject->profile.threads.count);
        if (!choose_threads_named(subject, given->value))
            cli_die("no thread is named '%s'; 'iprof report --by thread' lists them", given->value);
    }
    if (subject->threads)
        select_threads(&subject->profile, subject->threads);
}

/* A figure that is summed from threads' per-thread counts is too low for a thread that lost them. */
static void warn_of_pooling(const struct query *query, struct subject *subject)
{
    struct profile *profile = &subject->profile;
    bool by_thread = query->by == BY_THREAD || query->output;
    bool shows_chosen_threads = subject->threads && (query->by != BY_THREAD || query->output);
    bool recounts_threads = by_thread && (subject->methods || query->filters.list.count);
    uint32_t pooled = 0, example = 0;

    if (!shows_chosen_threads && !recounts_threads)
        return;
    for (uint32_t i = 0; i < profile->threads.count; i++)
        if (profile->threads.at[i].pooled && (!subject->threads || subject->threads[i]) && !pooled++)
            example = i;
    if (!pooled)
        return;
    cli_say("the blocks of %" PRIu32
            " thread%s ('%s'%s) were pooled with other threads', so these counts are "
            "too low; plain '--by thread' has every thread's exact totals",
            pooled, pooled == 1 ? "" : "s", profile_text(profile, profile->threads.at[example].name),
            pooled == 1 ? "" : " and others");
    profile->flags |= PROFILE_INCOMPLETE;
}

/* ---- Methods ---- */

/* True also if the option is absent. */
static bool matches_any(const struct query *query, const char *option, const char *text)
{
    bool given_any = false;

    array_each (given, &query->arguments->options) {
        if (strcmp(given->name, option) != 0)
            continue;
        if (name_matches(text, given->value))
            return true;
        given_any = true;
    }
    return !given_any;
}

static bool choose_methods(const struct query *query, struct subject *subject)
{
    const struct profile *profile = &subject->profile;
    bool found = false;

    if (cli_value(query->arguments, "method")) {
        subject->methods = new_choice(profile->methods.count);
        return subject->methods[name_resolve_method(profile, cli_value(query->arguments, "method"), false)] =
                   true;
    }
    if (!cli_value(query->arguments, "name") && !cli_value(query->arguments, "module"))
        return true;
    subject->methods = new_choice(profile->methods.count);
    for (uint32_t i = 0; i < profile->methods.count; i++) {
        const struct profile_method *method = &profile->methods.at[i];

        subject->methods[i] = matches_any(query, "module", profile_text(profile, method->module)) &&
                              matches_any(query, "name", profile_text(profile, method->name));
        found |= subject->methods[i];
    }
    return found;
}

static _Noreturn void refuse_choice(const struct query *query)
{
    const char *name = cli_value(query->arguments, "name"), *module = cli_value(query->arguments, "module");

    cli_die("no method matches%s%s%s%s%s%s; 'iprof report --tsv' lists them", name ? " --name '" : "",
            name ? name : "", name ? "'" : "", module ? " --module '" : "", module ? module : "",
            module ? "'" : "");
}

/* ---- Derived figures ---- */

/* Before the profile is narrowed to some methods, whose inclusive costs are partly the others'. */
static void build_graph(struct subject *subject)
{
    struct totals totals;
    struct error error;

    if (!totals_compute(&totals, &subject->profile, &error) ||
        !callgraph_build(&subject->graph, &subject->profile, &totals, &error))
        cli_die("%s", error.text);
    totals_free(&totals);
}

static void open_view(const struct query *query, struct subject *subject)
{
    struct error error;
    bool has_graph = query->needs_graph && !unit_is_mixed(&subject->profile);

    if (has_graph)
        build_graph(subject);
    if (subject->methods && query->narrows)
        select_methods(&subject->profile, subject->methods);
    if (!view_open(&subject->view, &subject->profile, &error))
        cli_die("%s", error.text);
    subject->view.chosen = subject->methods;
    subject->view.graph = has_graph ? &subject->graph : NULL;
}

static void add_extras(const struct query *query, struct subject *subject)
{
    char count[NUMBER_TEXT_BYTES];

    for (uint32_t i = 0; i < subject->values.columns.count; i++) {
        const struct filter_column *column = &subject->values.columns.at[i];

        cli_need(array_push(&subject->extras,
                            (struct extra_column){query->filters.list.at[i].name, column->methods,
                                                  column->blocks, column->threads, column->method_estimates,
                                                  column->block_estimates, column->estimate}));
    }
    subject->view.extras = subject->extras.at;
    subject->view.extra_count = subject->extras.count;
    if (subject->values.uncovered)
        cli_say("the counters leave out %s instructions, in blocks without the code or opcodes that they ask "
                "about",
                number_count(count, subject->values.uncovered));
}

static void evaluate_filters(const struct query *query, struct subject *subjects, uint32_t count)
{
    const struct profile *profiles[MOST_SIDES] = {0};
    struct filter_values values[MOST_SIDES] = {0};
    struct error error;

    for (uint32_t i = 0; i < count; i++) {
        profiles[i] = &subjects[i].profile;
        if (!profile_has_blocks(profiles[i]))
            cli_die("a Callgrind file holds no instructions for a counter to match; leave out --counter");
    }
    if (!filters_evaluate(&query->filters, profiles, values, count, &error))
        cli_die("%s", error.text);
    for (uint32_t i = 0; i < count; i++) {
        subjects[i].values = values[i];
        add_extras(query, &subjects[i]);
    }
}

static void prepare_sides(const struct query *query, struct subject *subjects, uint32_t count, bool filtered)
{
    bool found = false;

    for (uint32_t i = 0; i < count; i++) {
        choose_threads(query, &subjects[i]);
        found |= choose_methods(query, &subjects[i]);
    }
    if (!found)
        refuse_choice(query);
    for (uint32_t i = 0; i < count; i++) {
        warn_of_pooling(query, &subjects[i]);
        open_view(query, &subjects[i]);
        subjects[i].view.pairs_shapes = count > 1;
    }
    if (query->filters.list.count && filtered)
        evaluate_filters(query, subjects, count);
}

/* ---- Units ---- */

static void split_by_unit(struct subjects *subjects, const unit_list *units)
{
    struct error error;

    subjects->units = units->count;
    cli_need(subjects->parts = calloc((size_t)units->count * subjects->sides, sizeof *subjects->parts));
    for (uint32_t i = 0; i < units->count * subjects->sides; i++) {
        const struct subject *whole = &subjects->whole[i % subjects->sides];

        subjects->parts[i].thread_option = whole->thread_option;
        if (!select_unit(&subjects->parts[i].profile, &whole->profile, units->at[i / subjects->sides],
                         &error))
            cli_die("%s", error.text);
    }
}

static void narrow_to_unit(struct subjects *subjects, const char *borrowed)
{
    char *unit = strdup(borrowed); /* Narrowing frees the profile that holds it. */

    cli_need(unit);
    for (uint32_t side = 0; side < subjects->sides; side++)
        units_narrow(&subjects->whole[side].profile, unit);
    free(unit);
}

void query_prepare(const struct query *query, struct subjects *subjects)
{
    const char *chosen = cli_value(query->arguments, "unit");
    unit_list units = {0};

    subjects->parts = subjects->whole;
    subjects->units = 1;
    for (uint32_t side = 0; side < subjects->sides; side++)
        cli_need(units_gather(&units, &subjects->whole[side].profile));
    if (chosen)
        narrow_to_unit(subjects, units_choose(&units, chosen));
    else if (units.count > 1)
        split_by_unit(subjects, &units);
    array_free(&units);
    for (size_t i = 0; i < subjects->units; i++)
        prepare_sides(query, &subjects->parts[i * subjects->sides], subjects->sides, true);
    if (subjects->units > 1)
        prepare_sides(query, subjects->whole, subjects->sides, false);
}

uint32_t query_table_count(const struct query *query, const struct subjects *subjects)
{
    return rows_are_per_unit(query->by) || query->needs_graph ? subjects->units : 1;
}

struct subject *query_sides(const struct query *query, struct subjects *subjects, uint32_t table)
{
    return query_table_count(query, subjects) > 1 ? &subjects->parts[(size_t)table * subjects->sides]
                                                  : subjects->whole;
}

const struct mix *subject_mix(struct subject *subject)
{
    char count[NUMBER_TEXT_BYTES];
    struct error error;

    if (subject->mix.methods)
        return &subject->mix;
    if (!subject->profile.codes.count)
        cli_die("this profile holds no machine code; a VM hands it over through <iprof/code.h>");
    if (!mix_compute(&subject->mix, &subject->profile, &error))
        cli_die("%s", error.text);
    if (subject->mix.all.uncovered)
        cli_say("the mix leaves out %s instructions, in blocks without machine code",
                number_count(count, subject->mix.all.uncovered));
    return &subject->mix;
}

static void subject_free(struct subject *subject)
{
    mix_free(&subject->mix);
    array_free(&subject->extras);
    filter_values_free(&subject->values);
    callgraph_free(&subject->graph);
    view_close(&subject->view);
    free(subject->threads);
    free(subject->methods);
    profile_free(&subject->profile);
}

void subjects_free(struct subjects *subjects)
{
    for (uint32_t side = 0; side < subjects->sides; side++)
        subject_free(&subjects->whole[side]);
    if (subjects->units == 1)
        return;
    for (uint32_t i = 0; i < subjects->units * subjects->sides; i++)
        subject_free(&subjects->parts[i]);
    free(subjects->parts);
}
