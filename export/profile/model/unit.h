/* What a profile's instructions are. */
#ifndef EXPORT_PROFILE_MODEL_UNIT_H
#define EXPORT_PROFILE_MODEL_UNIT_H

#include "export/profile/model/measure.h"

/* 0 if none was declared, and for a helper or native code. */
static inline text_id unit_of_method(const struct profile *profile, const struct profile_method *method)
{
    return method->unit || method->kind != METHOD_GENERATED ? method->unit : profile->unit;
}

static inline text_id unit_of_shape(const struct profile *profile, const struct profile_shape *shape)
{
    return unit_of_method(profile, &profile->methods.at[shape->method]);
}

/* False only for the methods that select_unit() left out. */
static inline bool unit_includes(const struct profile *profile, uint32_t method)
{
    const struct profile_method *row = &profile->methods.at[method];

    return !profile->one_unit || row->kind != METHOD_GENERATED ||
           unit_of_method(profile, row) == profile->unit;
}

/* Whether the profile counts instructions of several units, which must never be added up. */
static inline bool unit_is_mixed(const struct profile *profile)
{
    return !profile->one_unit &&
           array_any(shape, &profile->shapes,
                     unit_of_shape(profile, shape) != unit_of_shape(profile, profile->shapes.at));
}

/* The unit of all the profile's instructions; "" if they have none, or several. */
static inline const char *unit_of_profile(const struct profile *profile)
{
    if (profile->one_unit || !profile->shapes.count)
        return profile_text(profile, profile->unit);
    return unit_is_mixed(profile) ? "" : profile_text(profile, unit_of_shape(profile, profile->shapes.at));
}

/* What users call a unit. */
static inline const char *unit_name(const char *unit)
{
    return *unit ? unit : "undeclared";
}

/* For a heading: "bytecode", say, or "" for a lone default, which adds nothing to the word "instructions". */
static inline const char *unit_for_heading(const struct profile *profile)
{
    const char *unit = unit_of_profile(profile);

    return profile->one_unit ? unit_name(unit) : strcmp(unit, "instruction") == 0 ? "" : unit;
}

/* For a message about profiles that cannot be summed or compared. */
static inline const char *unit_for_message(const struct profile *profile)
{
    if (!profile_has_blocks(profile))
        return "Callgrind events";
    return unit_is_mixed(profile) ? "several units" : unit_name(unit_of_profile(profile));
}

static inline bool unit_is_machine(const struct profile *profile)
{
    return strcmp(unit_of_profile(profile), "machine") == 0;
}

#endif
