/* Demangles methods' names, and finds the method or measure that the user typed. */
#include "export/command/cli/names.h"

#include "export/base/text.h"
#include "export/command/cli/cli.h"
#include "export/output/tables/shorten.h"
#include "export/profile/model/method_label.h"
#include "export/profile/model/unit.h"
#include "export/profile/totals.h"

#include <fnmatch.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1 /* Or libiberty declares its own. */
#include <libiberty/demangle.h>

enum {
    MOST_CANDIDATES = 20
};

/* How well an operand names a method, best last. */
enum fit {
    FIT_NONE,
    FIT_GAPS, /* It has gaps, and fits if they stand for anything. */
    FIT_PART,
    FIT_PRINTED, /* It is what a report prints at some width. */
    FIT_NAME,
    FIT_WHOLE
};

static char *demangle(const char *name)
{
    return name[0] == '_' ? cplus_demangle(name, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI) : NULL;
}

char *name_demangle(const char *name)
{
    char *readable = demangle(name);

    cli_need(readable || (readable = strdup(name)));
    return readable;
}

char *name_of_method(const struct profile *profile, uint32_t method)
{
    char *name = name_demangle(profile_text(profile, profile->methods.at[method].name));
    char *label = method_label(profile, method, name, qualifiers_identifying(profile));

    free(name);
    cli_need(label);
    return label;
}

static bool text_matches(const char *text, const char *pattern)
{
    return strcasestr(text, pattern) || (strpbrk(pattern, "*?") && fnmatch(pattern, text, FNM_CASEFOLD) == 0);
}

bool name_matches(const char *name, const char *pattern)
{
    if (text_matches(name, pattern))
        return true;

    char *readable = demangle(name);
    bool matches = readable && text_matches(readable, pattern);

    free(readable);
    return matches;
}

/* What follows `start` in `text`; NULL if `text` is NULL or starts otherwise. */
static const char *after(const char *text, const char *start)
{
    return text && strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static const char *after_qualifier(const char *text, const struct qualifier_form *qualifier,
                                   const char *value)
{
    return after(after(after(text, qualifier->before), value), qualifier->after);
}

/* Reports leave out qualifiers and folders that tell nothing, so an operand may too. */
static enum fit fit_qualifiers(const char *rest, const struct profile *profile, uint32_t method)
{
    enum fit fit = FIT_WHOLE;

    for (enum qualifier i = 0; rest && i < QUALIFIERS; i++) {
        const char *text = qualifier_identifies(profile, i) ? qualifier_of(profile, method, i) : "";
        const char *whole = *text ? after_qualifier(rest, &qualifier_forms[i], text) : rest;
        const char *shortened = whole ? whole : after_qualifier(rest, &qualifier_forms[i], basename(text));

        fit = whole ? fit : FIT_NAME;
        rest = shortened ? shortened : rest;
    }
    return rest && !*rest ? fit : FIT_NONE;
}

/* Where the next gap of a shortened name begins, and its length; or the name's end, and 0. */
static const char *find_gap(const char *name, size_t *length)
{
    const char *wide = strstr(name, WIDE_GAP), *narrow = strstr(name, NARROW_GAP);
    const char *gap = wide ? wide : narrow;

    *length = wide ? strlen(WIDE_GAP) : narrow ? strspn(narrow, ".") : 0;
    return gap ? gap : name + strlen(name);
}

/* Whether the label has the operand's pieces in order, from its start to its end. */
static bool fits_gaps(const char *label, const char *operand)
{
    size_t gap_length, length = (size_t)(find_gap(operand, &gap_length) - operand);

    if (!gap_length || strncmp(label, operand, length) != 0)
        return false;
    for (;;) {
        label += length;
        operand += length + gap_length;
        length = (size_t)(find_gap(operand, &gap_length) - operand);
        if (!gap_length)
            return strlen(label) >= length && strcmp(label + strlen(label) - length, operand) == 0;
        if (!(label = memmem(label, strlen(label), operand, length)))
            return false;
    }
}

static enum fit fit_label(const char *label, const char *operand)
{
    struct sink shortened = SINK_IN_MEMORY;
    size_t characters = 0;

    if (strcmp(label, operand) == 0)
        return FIT_PRINTED;
    if (!fits_gaps(label, operand))
        return FIT_NONE;
    for (const char *at = operand; *at; at++)
        characters += (*at & 0xc0) != 0x80;
    shorten_name(&shortened, label, characters, strstr(operand, WIDE_GAP) ? WIDE_GAP : NARROW_GAP);

    bool same = !shortened.error && strcmp(shortened.bytes, operand) == 0;

    sink_finish(&shortened);
    return same ? FIT_PRINTED : FIT_GAPS;
}

/* The table of time prints the method's kind before its label. */
static enum fit fit_label_with_kind(const char *label, enum method_kind kind, const char *operand)
{
    struct sink printed = SINK_IN_MEMORY;

    sink_printf(&printed, "%s ", method_kind_name(kind));

    size_t kind_length = printed.size;

    text_write_printable(&printed, label);
    sink_char(&printed, '\0');
    cli_need(!printed.error);

    enum fit with = fit_label(printed.bytes, operand),
             without = fit_label(printed.bytes + kind_length, operand);

    sink_finish(&printed);
    return MAX(with, without);
}

/* Tries each choice of qualifiers that a table might have made. */
static enum fit fit_printed(const struct profile *profile, uint32_t method, const char *name,
                            const char *operand)
{
    enum fit best = FIT_NONE;

    for (unsigned parts = 0; parts < 1U << QUALIFIERS; parts++) {
        if (parts & ~qualifiers_identifying(profile))
            continue;

        char *label = method_label(profile, method, name, parts | LABEL_WITHOUT_FOLDERS);

        cli_need(label);

        enum fit fit = fit_label_with_kind(label, profile->methods.at[method].kind, operand);

        best = MAX(best, fit);
        free(label);
    }
    return best;
}

static enum fit fit_method(const struct profile *profile, uint32_t method, const char *operand)
{
    const char *name = profile_text(profile, profile->methods.at[method].name);
    char *readable = demangle(name);
    const char *parameters = after(readable ? readable : name, operand);

    enum fit fit = fit_qualifiers(after(operand, name), profile, method);

    if (!fit && readable)
        fit = fit_qualifiers(after(operand, readable), profile, method);
    if (!fit && parameters && *parameters == '(')
        fit = FIT_NAME;
    if (!fit && (strpbrk(operand, " \\") || strstr(operand, WIDE_GAP) || strstr(operand, NARROW_GAP)))
        fit = fit_printed(profile, method, readable ? readable : name, operand);
    if (fit < FIT_PART && (text_matches(name, operand) || (readable && text_matches(readable, operand))))
        fit = FIT_PART;
    free(readable);
    return fit;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static _Noreturn void list_candidates(const struct profile *profile, const char *operand,
                                      const uint32_t *methods, uint32_t count)
{
    struct sink out = SINK_TO(STDERR_FILENO);
    ARRAY(char *) names = {0};

    for (uint32_t i = 0; i < count; i++)
        cli_need(array_push(&names, name_of_method(profile, methods[i])));
    array_sort(&names, compare_names);
    cli_say("'%s' could be any of %u methods; give one of these names in full%s:", operand, count,
            unit_is_mixed(profile) ? ", or choose a --unit" : "");
    for (uint32_t i = 0; i < names.count && i < MOST_CANDIDATES; i++) {
        sink_text(&out, "  ");
        text_write_printable(&out, names.at[i]);
        sink_char(&out, '\n');
    }
    if (count > MOST_CANDIDATES)
        sink_printf(&out, "  and %u more\n", count - MOST_CANDIDATES);
    sink_finish(&out);
    cli_exit(EXIT_BAD_INPUT);
}

/* Several names can be shortened to the same one. Reports list the costliest first. */
static uint32_t choose_costliest(const struct profile *profile, const char *operand, const uint32_t *methods,
                                 uint32_t count)
{
    uint32_t measures = profile_measure_count(profile), chosen = methods[0];
    cost *costs = calloc(profile->methods.count, measures * sizeof *costs);
    struct totals totals;
    struct error error;

    cli_need(costs && totals_compute(&totals, profile, &error));
    totals_list_costs(&totals, profile, costs);
    for (uint32_t i = 1; i < count; i++)
        if (costs[(size_t)methods[i] * measures] > costs[(size_t)chosen * measures])
            chosen = methods[i];

    char *name = name_of_method(profile, chosen);

    cli_say("'%s' is short for %u methods; this is the costliest, %s", operand, count, name);
    free(name);
    free(costs);
    totals_free(&totals);
    return chosen;
}

uint32_t name_resolve_method(const struct profile *profile, const char *operand, bool generated_only)
{
    ARRAY(uint32_t) best = {0};
    unsigned best_rank = 2 * FIT_GAPS;

    for (uint32_t i = 0; i < profile->methods.count; i++) {
        if (generated_only && profile->methods.at[i].kind != METHOD_GENERATED)
            continue;

        unsigned rank =
            2 * fit_method(profile, i, operand) + unit_includes(profile, i); /* The unit breaks ties. */

        if (rank > best_rank) {
            best.count = 0;
            best_rank = rank;
        }
        if (rank == best_rank)
            cli_need(array_push(&best, i));
    }
    if (!best.count)
        cli_die("no method is named '%s'; 'iprof report' lists them", operand);
    if (best.count > 1 && best_rank / 2 != FIT_PRINTED)
        list_candidates(profile, operand, best.at, best.count);

    uint32_t method = best.count > 1 ? choose_costliest(profile, operand, best.at, best.count) : best.at[0];

    array_free(&best);
    return method;
}

uint32_t name_resolve_measure(const struct profile *profile, uint32_t count, const char *option,
                              const char *word)
{
    const char **names = calloc(count + 1UL, sizeof *names);

    cli_need(names);
    for (uint32_t i = 0; i < count; i++)
        names[i] = profile_measure(profile, i).name;

    int chosen = word ? cli_choice(option, word, names) : 0;

    free(names);
    return (uint32_t)chosen;
}
