/*
 * A method's label is its name followed by the qualifiers that tell it from others of that name, as in
 * "fib [jit] (libm.so)". Messages, METHOD operands and exported files get their labels here. A table has a
 * column for each qualifier instead, and joins them in the same forms.
 */
#ifndef EXPORT_PROFILE_MODEL_METHOD_LABEL_H
#define EXPORT_PROFILE_MODEL_METHOD_LABEL_H

#include "export/profile/model/measure.h"

enum qualifier {
    QUALIFIER_TIER,
    QUALIFIER_SOURCE,
    QUALIFIER_MODULE,
    QUALIFIERS, /* Tables have those. Exported files may need the rest. */
    QUALIFIER_KIND = QUALIFIERS,
    QUALIFIER_UNIT,
    ALL_QUALIFIERS
};

/* What a label has on either side of a qualifier's text. */
extern const struct qualifier_form {
    const char *before, *after;
} qualifier_forms[ALL_QUALIFIERS];

/* "" if the method has none. */
const char *qualifier_of(const struct profile *profile, uint32_t method, enum qualifier qualifier);

/* For one that tables have. */
static inline text_id qualifier_text(const struct profile_method *method, enum qualifier qualifier)
{
    return qualifier == QUALIFIER_TIER     ? method->tier
           : qualifier == QUALIFIER_SOURCE ? method->source
                                           : method->module;
}

/* A bit for each that is part of a method's identity. Methods without blocks have a source, and no tier. */
static inline unsigned qualifiers_identifying(const struct profile *profile)
{
    return 1U << QUALIFIER_MODULE | 1U << (profile_has_blocks(profile) ? QUALIFIER_TIER : QUALIFIER_SOURCE);
}

static inline bool qualifier_identifies(const struct profile *profile, enum qualifier qualifier)
{
    return qualifiers_identifying(profile) >> qualifier & 1;
}

/* A qualifier is a path only if it starts with '/' or '.', since a module can be named "java/util". */
static inline bool qualifier_is_path(const char *text)
{
    return *text == '/' || *text == '.';
}

/* What the table of time puts before a label. */
static inline const char *method_kind_name(enum method_kind kind)
{
    return kind == METHOD_GENERATED ? "method" : kind == METHOD_HELPER ? "helper" : "[native]";
}

enum {
    LABEL_WITHOUT_FOLDERS = 1 << ALL_QUALIFIERS
};

/* Gives a label to free, or NULL if memory ran out. `parts` has a bit for each qualifier to show. */
char *method_label(const struct profile *profile, uint32_t method, const char *name, unsigned parts);

#endif
