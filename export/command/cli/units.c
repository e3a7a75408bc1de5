/* Applies --unit. */
#include "export/command/cli/units.h"

#include "export/command/cli/cli.h"
#include "export/profile/model/unit.h"
#include "export/profile/totals.h"

const char *units_choose(const unit_list *units, const char *word)
{
    unit_list names = {0};

    if (!units->count)
        cli_die("this profile has no instructions in any unit; leave out --unit");
    array_each (unit, units)
        cli_need(array_push(&names, unit_name(*unit)));
    cli_need(array_push(&names, NULL));

    int chosen = cli_choice("for this profile, --unit", word, names.at);

    array_free(&names);
    return units->at[chosen];
}

void units_narrow(struct profile *profile, const char *unit)
{
    struct profile part = {0};
    struct error error;

    if (!unit_is_mixed(profile) && strcmp(unit_of_profile(profile), unit) == 0)
        return;
    if (!select_unit(&part, profile, unit, &error))
        cli_die("%s", error.text);
    profile_free(profile);
    *profile = part;
}

static const char *busiest_unit(const unit_list *units, const struct profile *profile)
{
    const char *busiest = units->at[0];
    struct totals totals;
    struct error error;
    uint64_t most = 0;

    cli_need(totals_compute(&totals, profile, &error));
    array_each (unit, units) {
        uint64_t instructions = totals_of_unit(&totals, profile, *unit);

        busiest = instructions > most ? *unit : busiest;
        most = MAX(instructions, most);
    }
    totals_free(&totals);
    return busiest;
}

void units_narrow_to_option(struct profile *profile, const char *word)
{
    unit_list units = {0};

    if (!word && !unit_is_mixed(profile))
        return;
    cli_need(units_gather(&units, profile));

    const char *unit = word ? units_choose(&units, word) : busiest_unit(&units, profile);

    if (!word)
        cli_say("this profile has several units, and only '%s' is shown; --unit chooses another",
                unit_name(unit));
    units_narrow(profile, unit);
    array_free(&units);
}
