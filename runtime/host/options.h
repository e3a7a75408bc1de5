/* The settings, from the environment and iprof_configure(), until the profile starts and freezes them. */
#ifndef RUNTIME_HOST_OPTIONS_H
#define RUNTIME_HOST_OPTIONS_H

#include "runtime/host/host.h"

/* The settings as they stand. Reading them does not freeze them. */
const struct settings *options_current(void);

/* The settings from now on. */
const struct settings *options_freeze(void);

/* Whether profiling is on or is set to start. */
bool options_enabled(void);

/* The unit of a method that is registered now, or NULL if that is the header's. The caller holds
 * LOCK_REGISTRY. */
const char *options_later_unit(void);

/* Copies the program's name and the unit into a header. */
void options_describe(struct store_header *header);

#endif
