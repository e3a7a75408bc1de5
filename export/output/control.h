/* Pausing, resuming, zeroing and dumping, by the host or from outside. */
#ifndef EXPORT_OUTPUT_CONTROL_H
#define EXPORT_OUTPUT_CONTROL_H

#include "export/store/store.h"

enum control_action {
    CONTROL_RESUME,
    CONTROL_PAUSE,
    CONTROL_ZERO,
    CONTROL_DUMP
};

/* A dump also takes a label, and gives the path of its folder. */
bool store_control(struct store *store, enum control_action action, const char *label, char path[PATH_MAX],
                   struct error *error);

#endif
