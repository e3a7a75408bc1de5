/*
 * A method's label is its name followed by the qualifiers that tell it from others of that name, as in
 * "fib [jit] (libm.so)". Tables, METHOD operands and exported files all take their qualifiers from here.
 */
#ifndef EXPORT_PROFILE_MODEL_QUALIFIER_H
#define EXPORT_PROFILE_MODEL_QUALIFIER_H

#include "export/profile/model/measure.h"

enum qualifier {
    QUALIFIER_TIER,
    QUALIFIER_SOURCE,
    QUALIFIER_MODULE,
    QUALIFIERS
};

/* What a label has on either side of a qualifier's text. */
static const struct qualifier_form {
    const char *before, *after;
} qualifier_forms[QUALIFIERS] = {{" [", "]"}, {" in ", ""}, {" (", ")"}};

static inline text_id qualifier_text(const struct profile_method *method, enum qualifier qualifier)
{
    return qualifier == QUALIFIER_TIER     ? method->tier
           : qualifier == QUALIFIER_SOURCE ? method->source
                                           : method->module;
}

/* Whether it is part of a method's identity. Methods that have no blocks have a source in place of a tier. */
static inline bool qualifier_identifies(const struct profile *profile, enum qualifier qualifier)
{
    return qualifier != (profile_has_blocks(profile) ? QUALIFIER_SOURCE : QUALIFIER_TIER);
}

/* What the table of time puts before a label. */
static inline const char *method_kind_name(enum method_kind kind)
{
    return kind == METHOD_GENERATED ? "method" : kind == METHOD_HELPER ? "helper" : "[native]";
}

#endif
