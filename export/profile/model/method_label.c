#include "export/profile/model/method_label.h"

#include "export/base/text.h"
#include "export/profile/model/unit.h"

#include <stdio.h>

const struct qualifier_form qualifier_forms[ALL_QUALIFIERS] = {[QUALIFIER_TIER] = {" [", "]"},
                                                               [QUALIFIER_SOURCE] = {" in ", ""},
                                                               [QUALIFIER_MODULE] = {" (", ")"},
                                                               [QUALIFIER_KIND] = {" [", "]"},
                                                               [QUALIFIER_UNIT] = {" (", ")"}};

const char *qualifier_of(const struct profile *profile, uint32_t method, enum qualifier qualifier)
{
    const struct profile_method *row = &profile->methods.at[method];

    if (qualifier == QUALIFIER_KIND)
        return row->kind == METHOD_HELPER ? "helper" : row->kind == METHOD_NATIVE ? "native" : "";
    return profile_text(profile, qualifier == QUALIFIER_UNIT ? unit_of_method(profile, row)
                                                             : qualifier_text(row, qualifier));
}

char *method_label(const struct profile *profile, uint32_t method, const char *name, unsigned parts)
{
    char *label = strdup(name);

    for (enum qualifier i = 0; label && i < ALL_QUALIFIERS; i++) {
        const char *text = parts >> i & 1 ? qualifier_of(profile, method, i) : "";
        char *shorter = label;

        if (!*text)
            continue;
        if (parts & LABEL_WITHOUT_FOLDERS && i != QUALIFIER_TIER && qualifier_is_path(text))
            text = text_file_name(text);
        if (asprintf(&label, "%s%s%s%s", shorter, qualifier_forms[i].before, text, qualifier_forms[i].after) <
            0)
            label = NULL;
        free(shorter);
    }
    return label;
}
