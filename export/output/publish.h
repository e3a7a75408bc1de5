/* Puts a run's folder in $IPROF_OUT: whole or not at all, never over another, and exactly once. */
#ifndef EXPORT_OUTPUT_PUBLISH_H
#define EXPORT_OUTPUT_PUBLISH_H

#include "export/output/folder.h"
#include "export/store/store.h"

/* Writes the counts since the last dump or zeroing, and starts a new phase. `path` gets the folder. */
bool publish_dump(struct store *store, const char *label, char path[PATH_MAX], struct error *error);

/*
 * Writes the final profile, or finishes the job of a process that died doing so, or finds that it is done.
 * `path` gets its folder, or "" if there is nothing to write.
 */
bool publish_run(struct store *store, char path[PATH_MAX], struct error *error);

#endif
