/* What a reader of a profile's figures must know: lost counts, estimates and so on. */
#ifndef EXPORT_COMMAND_ANALYSIS_CAVEATS_H
#define EXPORT_COMMAND_ANALYSIS_CAVEATS_H

#include "export/profile/model/profile.h"

/* A zeroed list is empty. */
struct caveats {
    ARRAY(char *) lines; /* They may hold users' bytes. */
    bool out_of_memory;  /* Sticky. */
};

void caveats_list(struct caveats *caveats, const struct profile *profile);
void caveats_add(struct caveats *caveats, const char *format, ...) __attribute__((format(printf, 2, 3)));
void caveats_free(struct caveats *caveats);

#endif
