/* Turns a profile's flags and notes into the warnings that reports and exported files repeat. */
#include "export/command/analysis/caveats.h"

#include "export/command/analysis/overflow.h"

#include <stdarg.h>
#include <stdio.h>

#define INCOMPLETE "this profile is incomplete: counts were lost, or could have been"
#define SATURATED "passed 2^64 and stopped at 18446744073709551615, as did the totals that include it"

enum {
    MOST_SATURATED_NAMES = 5
};

void caveats_add(struct caveats *caveats, const char *format, ...)
{
    va_list arguments;
    char *line;

    va_start(arguments, format);
    bool added = array_reserve(&caveats->lines, 1) && vasprintf(&line, format, arguments) >= 0 &&
                 array_push(&caveats->lines, line);

    va_end(arguments);
    caveats->out_of_memory |= !added;
}

static void list_estimates(struct caveats *caveats, const struct profile *profile)
{
    const struct profile_shape *example = NULL;

    array_each (shape, &profile->shapes)
        if (shape->flags & SHAPE_ESTIMATE)
            example = shape;
    if (example)
        caveats_add(
            caveats,
            "some counts are estimates, such as those of '%s': a thread may have been part-way through "
            "its planned code, so each block may be off by one for each activation that was open each "
            "time counting began or ended; for exact counts, have the VM call iprof_plan_set_at_rest(), "
            "or launch it with IPROF=paused",
            profile_text(profile, profile->methods.at[example->method].name));
}

static void list_saturation(struct caveats *caveats, const struct profile *profile)
{
    const char *rows = overflow_find(profile);
    struct totals totals;
    struct error error;
    uint32_t named = 0;

    if (!totals_compute(&totals, profile, &error)) {
        caveats->out_of_memory = true;
        return;
    }
    for (uint32_t i = 0; totals.all.saturated && i < profile->methods.count; i++)
        if (totals.methods[i].saturated && named++ < MOST_SATURATED_NAMES)
            caveats_add(caveats, "a count of '%s' " SATURATED,
                        profile_text(profile, profile->methods.at[i].name));
    if (named > MOST_SATURATED_NAMES)
        caveats_add(caveats, "so did counts of %u more methods", named - MOST_SATURATED_NAMES);
    if (!named && (rows || totals.all.saturated))
        caveats_add(caveats, "the sum of the profile's %s " SATURATED, rows ? rows : "methods");
    totals_free(&totals);
}

void caveats_list(struct caveats *caveats, const struct profile *profile)
{
    const char *subject = profile->runs > 1 ? "at least one run" : "the run";

    if (profile->flags & PROFILE_INCOMPLETE)
        caveats_add(caveats, INCOMPLETE);
    array_each (note, &profile->notes) /* One that was exported and read back has that line as a note. */
        if (strcmp(profile_text(profile, *note), INCOMPLETE) != 0 || !(profile->flags & PROFILE_INCOMPLETE))
            caveats_add(caveats, "%s", profile_text(profile, *note));
    if (profile->flags & PROFILE_ABNORMAL)
        caveats_add(caveats,
                    "%s ended abnormally; its counts go up to that moment, and a block that was running "
                    "counts in full",
                    subject);
    if (profile->flags & PROFILE_DUMP && profile->label)
        caveats_add(caveats, "this is the dump '%s', which holds one phase of a run",
                    profile_text(profile, profile->label));
    else if (profile->flags & PROFILE_DUMP)
        caveats_add(caveats, "this is a dump, which holds only part of a run");
    else if (profile->flags & PROFILE_LIVE)
        caveats_add(caveats, "%s was still going when it was read; these are its counts so far", subject);
    list_estimates(caveats, profile);
    list_saturation(caveats, profile);
}

void caveats_free(struct caveats *caveats)
{
    array_each (line, &caveats->lines)
        free(*line);
    array_free(&caveats->lines);
}
