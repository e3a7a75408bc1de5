#include "export/command/compare/gate.h"

#include "export/command/cli/percent.h"
#include "export/output/tables/numbers.h"

static uint64_t count_launches(const struct profile *profile)
{
    return profile_launch_count(profile) ? profile_launch_count(profile)
                                         : MIN(MAX(profile->runs, 1), UINT32_MAX);
}

struct launches launches_of(const struct profile *old, const struct profile *new)
{
    struct launches launches = {{count_launches(old), count_launches(new)}};

    return launches.count[SIDE_OLD] == launches.count[SIDE_NEW] ? (struct launches){{1, 1}} : launches;
}

const char *gate_objection(const struct profile *profile)
{
    if (profile->flags & PROFILE_INCOMPLETE)
        return "is incomplete";
    if (profile->flags & PROFILE_ABNORMAL)
        return "has a run that ended abnormally, by a signal, abort, _exit or exec";
    if (profile->flags & PROFILE_LIVE && !(profile->flags & PROFILE_DUMP))
        return "has a run that is still going";
    return NULL;
}

struct growth growth_of(const struct table tables[SIDES], const char *column, const char *method,
                        struct launches launches)
{
    struct growth growth = {column, method, .launches = launches};

    for (int side = SIDE_OLD; side < SIDES; side++) {
        const struct table *table = &tables[side];
        const struct column *counts = table_column(table, column);
        bool is_whole = counts->flags & COLUMN_OVERLAPS && counts->total && !method;

        growth.totals[side] = is_whole ? counts->total : table_sum(table, counts);
        growth.estimate |= counts->flags & COLUMN_SAMPLED || table_sum(table, table->estimate);
        if (is_whole)
            continue;
        growth.estimate |= counts->flags & COLUMN_ESTIMATED && !counts->high;
        growth.unknown |= counts->high && table_sum(table, counts->high) != table_sum(table, counts->low);
    }
    return growth;
}

/* A side's total, multiplied so that both stand for the same number of launches. */
static cost weighted(const struct growth *growth, enum side side)
{
    return growth->totals[side] * growth->launches.count[side == SIDE_OLD ? SIDE_NEW : SIDE_OLD];
}

static char *total_text(char text[NUMBER_TEXT_BYTES], const struct growth *growth, enum side side)
{
    return number_count(text, number_divide(growth->totals[side], growth->launches.count[side]));
}

void growth_describe(struct sink *out, const struct growth *growth, const char *unit)
{
    char old[NUMBER_TEXT_BYTES], new[NUMBER_TEXT_BYTES];
    cost before = weighted(growth, SIDE_OLD), change = weighted(growth, SIDE_NEW) - before;
    bool per_launch = growth->launches.count[SIDE_OLD] != growth->launches.count[SIDE_NEW];

    sink_text(out, growth->what);
    if (unit)
        sink_printf(out, " (%s)", unit);
    if (growth->method)
        sink_printf(out, " of %s", growth->method);
    if (growth->unknown) {
        sink_text(out, " is only bounded, since the runs have no call stacks");
        return;
    }
    sink_printf(out, "%s went from %s to %s", per_launch ? " per launch" : "",
                total_text(old, growth, SIDE_OLD), total_text(new, growth, SIDE_NEW));
    if (before > 0)
        sink_printf(out, " (%+.2f%%)", 100 * (double)change / (double)before);
    if (growth->estimate)
        sink_text(out, ", by estimate");
}

bool growth_passes(const struct growth *growth, const char *limit)
{
    cost before = weighted(growth, SIDE_OLD);

    return percent_compare(weighted(growth, SIDE_NEW) - before, before, limit) > 0;
}
