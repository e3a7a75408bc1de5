/* What the IPROF* variables say. One table serves the environment, iprof_configure() and `iprof run`. */
#ifndef EXPORT_BASE_SETTINGS_H
#define EXPORT_BASE_SETTINGS_H

#include "export/base/error.h"

#include <limits.h>
#include <stdint.h>

enum {
    KEEPER_NAME_BYTES = 64,
    COMMAND_BYTES = 1024
};

/* Zeroed, these are the defaults, except for `out`. A store's header has a copy. */
struct settings {
    uint8_t enabled, paused, atomic, time, calls, no_keeper, quiet;
    uint64_t interval_ms;
    char keeper[KEEPER_NAME_BYTES]; /* The abstract socket of a keeper that is running already, or "". */
    char command[COMMAND_BYTES];    /* The `iprof` to start as the keeper, or "" for the library's own. */
    char out[PATH_MAX];             /* Absolute. */
};

/* Changes nothing on failure. Letter case and surrounding spaces do not matter, except in a path. */
bool settings_set(struct settings *settings, const char *variable, const char *value, struct error *error);

/* Sets everything from the environment, unless the program is set-uid, and reports each bad value. */
void settings_from_environment(struct settings *settings, void (*report)(const char *line));

#endif
