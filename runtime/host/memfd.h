/* Makes new stores. */
#ifndef RUNTIME_HOST_MEMFD_H
#define RUNTIME_HOST_MEMFD_H

#include "export/store/store.h"

/* Chooses the random numbers that this process shares with its forked children. */
void memfd_prepare(void);

/*
 * An empty store with a header for this process, or NULL. It has the parent's geometry if there is one, and
 * otherwise the full size or what fits the limits on file size and address space.
 */
struct store *memfd_make_store(const struct settings *settings, const struct store *parent,
                               struct error *error);
void memfd_close_store(struct store *store);

#endif
