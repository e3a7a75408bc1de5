/* What the calls of <iprof/control.h> share. */
#ifndef RUNTIME_CONTROL_SNAPSHOT_H
#define RUNTIME_CONTROL_SNAPSHOT_H

#include "runtime/host/host.h"

#include <iprof/control.h>

/* On IPROF_OK the caller holds LOCK_READER, and the profile is running. */
iprof_status control_enter(void);

/* The catalog is kept to make the next snapshot quicker, but not if it is a burden on the host. */
void control_drop_large_catalog(void);

/* The caller holds LOCK_READER. */
iprof_status snapshot_make(iprof_snapshot **out, const struct store_snapshot *snapshot,
                           const struct period *period);

#endif
