/* The snapshots that the host asks for. */
#ifndef RUNTIME_CONTROL_SNAPSHOT_H
#define RUNTIME_CONTROL_SNAPSHOT_H

#include "export/store/profile.h"

#include <iprof/control.h>

struct iprof_snapshot {
    struct profile profile;
    struct profile one_unit;
    /* The part that is totalled, if the profile has several units. */ /* It owns the rows' strings. */
    struct thread_counts counts_by_id;
    iprof_counts total;
    ARRAY(iprof_row) methods, threads;
};

/* Lists the rows of a snapshot whose profile has been filled, and gives it to the host; or else frees it. */
iprof_status snapshot_finish(iprof_snapshot *snapshot, bool filled, iprof_snapshot **out);

#endif
