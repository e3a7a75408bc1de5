/* What a profile's instructions are. */
#ifndef EXPORT_PROFILE_MODEL_UNIT_H
#define EXPORT_PROFILE_MODEL_UNIT_H

#include "export/profile/model/measure.h"

/* 0 if none was declared, and for a helper or native code. */
static inline text_id unit_of_method(const struct profile *profile, const struct profile_method *method)
{
    return method->unit || method->kind != METHOD_GENERATED ? method->unit : profile->unit;
}

/* For a heading: "bytecode", say, or "" for the default, which adds nothing to the word "instructions". */
static inline const char *unit_for_heading(const struct profile *profile)
{
    const char *unit = profile_text(profile, profile->unit);

    return strcmp(unit, "instruction") == 0 ? "" : unit;
}

/* For a message about profiles that cannot be summed or compared. */
static inline const char *unit_for_message(const struct profile *profile, const char *if_undeclared)
{
    if (!profile_has_blocks(profile))
        return "Callgrind events";
    return profile->unit ? profile_text(profile, profile->unit) : if_undeclared;
}

static inline bool unit_is_machine(const struct profile *profile)
{
    return strcmp(profile_text(profile, profile->unit), "machine") == 0;
}

#endif
