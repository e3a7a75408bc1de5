/* Pausing, resuming, zeroing and dumping, by the host or from outside. */
#ifndef EXPORT_STORE_STEER_H
#define EXPORT_STORE_STEER_H

#include "export/store/store.h"

enum steering {
    STEER_ON,
    STEER_OFF,
    STEER_ZERO,
    STEER_DUMP
};

/* A dump also takes a label, and gives the path of its folder. */
bool store_steer(struct store *store, enum steering steering, const char *label, char path[PATH_MAX],
                 struct error *error);

#endif
