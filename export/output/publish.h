/* Puts a run's folder in $IPROF_OUT: whole or not at all, never over another, and exactly once. */
#ifndef EXPORT_OUTPUT_PUBLISH_H
#define EXPORT_OUTPUT_PUBLISH_H

#include "export/output/folder.h"
#include "export/store/store.h"

/* Writes the profile under a hidden name, which it puts in `path`. */
bool publish_stage(const struct store *store, const struct profile *profile, char path[PATH_MAX],
                   struct error *error);

/* Gives a staged dump its name, which replaces `path`. */
bool publish_dump(const struct store *store, char path[PATH_MAX], struct error *error);

/*
 * Writes the final profile, or finishes the job of a process that died doing so. `path` gets its folder, or
 * "" if there is nothing to write; `flags` gets the profile's, if this call wrote it.
 */
bool publish_run(struct store *store, char path[PATH_MAX], uint32_t *flags, struct error *error);

#endif
