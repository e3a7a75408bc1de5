/* Gives each method a unique label, by adding one qualifier after another to those that share a label. */
#include "export/command/interchange/labels.h"

#include "export/base/text.h"
#include "export/profile/model/method_label.h"

#include <stdio.h>

/* What is added, in this order, to labels that are still the same. A number comes last. */
static const enum qualifier steps[] = {QUALIFIER_KIND, QUALIFIER_TIER, QUALIFIER_MODULE, QUALIFIER_UNIT,
                                       QUALIFIER_SOURCE};

static int by_label(const void *left, const void *right, void *labels)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = strcmp(((char **)labels)[a], ((char **)labels)[b]);

    return order ? order : COMPARE(a, b);
}

static bool tells_apart(const struct profile *profile, const uint32_t *methods, uint32_t count,
                        enum qualifier qualifier)
{
    const char *first = qualifier_of(profile, methods[0], qualifier);

    for (uint32_t index = 1; index < count; index++)
        if (strcmp(qualifier_of(profile, methods[index], qualifier), first) != 0)
            return true;
    return false;
}

/* Extends the labels of methods that share one, if this step tells any of them apart. */
static bool qualify(const struct profile *profile, char **labels, const uint32_t *methods, uint32_t count,
                    size_t step)
{
    bool by_number = step == COUNT_OF(steps);

    if (!by_number && !tells_apart(profile, methods, count, steps[step]))
        return true;
    for (uint32_t index = by_number; index < count; index++) {
        char **label = &labels[methods[index]], *longer = NULL;

        if (!by_number)
            longer = method_label(profile, methods[index], *label, 1U << steps[step]);
        else if (asprintf(&longer, "%s #%u", *label, index + 1) < 0)
            return false;
        if (!longer)
            return false;
        free(*label);
        *label = longer;
    }
    return true;
}

/* Leaves in `methods` only those that shared a label. */
static bool separate(const struct profile *profile, char **labels, uint32_t *methods, uint32_t *count,
                     size_t step)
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
    for (size_t step = 0; done && step <= COUNT_OF(steps); step++)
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
