/* The blocks that made a profile's indirect calls, which it records only by method and block offset. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_ORIGINS_H
#define EXPORT_COMMAND_DISASSEMBLY_ORIGINS_H

#include "export/profile/model/profile.h"

struct call_origin {
    uint32_t block; /* NONE if no block that ran fits. */
    bool ambiguous; /* Several fit, and this is the hottest. */
};

struct call_origins {
    ARRAY(struct call_origin) list; /* One for each of profile.calls. */
};

/* False if memory ran out. */
bool call_origins_find(struct call_origins *origins, const struct profile *profile);

#endif
