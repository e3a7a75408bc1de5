/* Appends descriptions to the archive, in the packed form that export/store/log.h defines. */
#ifndef RUNTIME_COMPACTION_ARCHIVE_H
#define RUNTIME_COMPACTION_ARCHIVE_H

#include "runtime/compaction/compilation.h"

/* Each is false if memory ran out, and has then changed nothing in the archive. */

/*
 * Gives each of the compilation's counters an archive id, in its notes: those of an earlier compilation of
 * the same code, if there was one. `moves` lists the counters. This spoils the copy of the records.
 */
bool archive_compilation(struct compilation *compilation, const struct log_move *moves);

bool archive_thread(const struct iprof_context *context, bool pooled);

void archive_forget(void);

#endif
