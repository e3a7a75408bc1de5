/* Makes new stores. */
#ifndef RUNTIME_HOST_MEMFD_H
#define RUNTIME_HOST_MEMFD_H

#include "export/store/store.h"

/* The full size, or what fits the limits on file size and address space. False if nothing does. */
bool memfd_choose_geometry(struct store_geometry *geometry, struct error *error);

/* An empty store, with a header for this process. */
bool memfd_make_store(struct store *store, const struct store_geometry *geometry, struct error *error);

#endif
