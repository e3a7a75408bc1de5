/* Settings before the profile starts. */
#ifndef RUNTIME_HOST_OPTIONS_H
#define RUNTIME_HOST_OPTIONS_H

#include "runtime/host/host.h"

/* Reads the environment into host.settings, once. The caller holds LOCK_WRITER. */
void options_load(void);

/* Whether profiling is on or is set to start. Unlike host_is_on(), this never freezes the settings. */
bool options_enabled(void);

/* Fills in a new store's settings, program and unit. */
void options_describe(struct store_header *header);

#endif
