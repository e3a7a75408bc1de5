/* Gives each method a unique label, by adding one qualifier after another to those that share a label. */
#include "export/command/interchange/labels.h"

#include "export/base/text.h"
#include "export/profile/model/qualifier.h"
#include "export/profile/model/unit.h"

#include <stdio.h>

/* What is added, in this order, to labels that are still the same. */
enum label_step {
    BY_KIND,
    BY_TIER,
    BY_MODULE,
    BY_UNIT,
    BY_SOURCE,
    BY_NUMBER,
    LABEL_STEPS
};

static int by_label(const void *left, const void *right, void *labels)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = strcmp(((char **)labels)[a], ((char **)labels)[b]);

    return order ? order : COMPARE(a, b);
}

static const char *qualifying_text(const struct profile *profile, uint32_t method, enum label_step step)
{
    const struct profile_method *row = &profile->methods.at[method];

    if (step == BY_KIND)
        return row->kind == METHOD_HELPER ? "helper" : row->kind == METHOD_NATIVE ? "native" : "";
    if (step == BY_UNIT)
        return profile_text(profile, unit_of_method(profile, row));
    return profile_text(profile, step == BY_TIER ? row->tier : step == BY_MODULE ? row->module : row->source);
}

/* Extends the labels of methods that share one, if this qualifier tells any of them apart. */
static bool qualify(const struct profile *profile, char **labels, const uint32_t *methods, uint32_t count,
                    enum label_step step)
{
    bool helps = step == BY_NUMBER;

    for (uint32_t index = 1; index < count; index++)
        helps |= strcmp(qualifying_text(profile, methods[index], step),
                        qualifying_text(profile, methods[0], step)) != 0;
    for (uint32_t index = 0; helps && index < count; index++) {
        const char *text = qualifying_text(profile, methods[index], step);
        char **label = &labels[methods[index]], *longer;

        if (step == BY_NUMBER ? !index : !*text)
            continue;

        const struct qualifier_form *form =
            &qualifier_forms[step <= BY_TIER ? QUALIFIER_TIER : QUALIFIER_MODULE];
        int length = step == BY_NUMBER
                         ? asprintf(&longer, "%s #%u", *label, index + 1)
                         : asprintf(&longer, "%s%s%s%s", *label, form->before, text, form->after);

        if (length < 0)
            return false;
        free(*label);
        *label = longer;
    }
    return true;
}

/* Leaves in `methods` only those that shared a label. */
static bool separate(const struct profile *profile, char **labels, uint32_t *methods, uint32_t *count,
                     enum label_step step)
{
    uint32_t kept = 0;

    qsort_r(methods, *count, sizeof *methods, by_label, labels);
    for (uint32_t first = 0, end = 0; first < *count; first = end) {
        while (end < *count && strcmp(labels[methods[first]], labels[methods[end]]) == 0)
            end++;
        if (end - first == 1)
            continue;
        if (!qualify(profile, labels, methods + first, end - first, step))
            return false;
        memmove(methods + kept, methods + first, (end - first) * sizeof *methods);
        kept += end - first;
    }
    *count = kept;
    return true;
}

bool labels_make(const struct profile *profile, char **labels, char *(*spell)(const char *name))
{
    uint32_t count = profile->methods.count, *methods = calloc(count + 1, sizeof *methods);
    bool done = methods;

    for (uint32_t method = 0; done && method < count; method++) {
        text_id name = profile->methods.at[method].name;

        methods[method] = method;
        done = (labels[method] = spell(name ? profile_text(profile, name) : "(unnamed)"));
    }
    for (enum label_step step = 0; done && step < LABEL_STEPS; step++)
        done = separate(profile, labels, methods, &count, step);
    free(methods);
    return done;
}

void label_write(struct sink *out, const char *label, char unwanted, char instead)
{
    size_t first = out->size;

    text_write_printable(out, label);
    for (size_t at = first; at < out->size; at++)
        if (out->bytes[at] == unwanted)
            out->bytes[at] = instead;
}
