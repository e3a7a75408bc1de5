/* A run's folder: profile.iprof, the TSVs and plot.gp. */
#ifndef EXPORT_FORMATS_FOLDER_H
#define EXPORT_FORMATS_FOLDER_H

#include "export/model/profile.h"

/* Makes the folder `path`, which must not exist, and fills it. Leaves nothing behind on failure. */
bool folder_write(const struct profile *profile, const char *path, struct error *error);

/* Removes a folder that folder_write() made or began. */
void folder_remove(const char *path);

#endif
