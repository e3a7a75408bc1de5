/* Settings freeze once per process, so each mode's tests run in a child of their own. */
#ifndef TESTS_RUNTIME_MODES_H
#define TESTS_RUNTIME_MODES_H

#include "tests/support/test.h"

#include <iprof/context.h>
#include <iprof/control.h>
#include <iprof/inline.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool atomic_mode;

static inline int in_both_modes(int (*run_group)(void))
{
    int failed = 0, status;

    for (int mode = 0; mode < 2; mode++) {
        if (fork() == 0) {
            atomic_mode = mode;
            iprof_configure("IPROF", "1");
            iprof_configure("IPROF_MODE", atomic_mode ? "atomic" : "sharded");
            exit(run_group());
        }
        failed |= wait(&status) < 0 || status != 0;
    }
    return failed;
}

static inline iprof_snapshot *snapshot_now(void)
{
    iprof_snapshot *snapshot;

    assert_int_equal(iprof_snapshot_take(&snapshot), IPROF_OK);
    return snapshot;
}

/* `rows` is iprof_snapshot_method or iprof_snapshot_thread. Zeros if there is no such row. */
static inline iprof_counts counts_named(bool (*rows)(const iprof_snapshot *, size_t, iprof_row *),
                                        const iprof_snapshot *snapshot, const char *name)
{
    iprof_row row;

    for (size_t i = 0; rows(snapshot, i, &row); i++)
        if (strcmp(row.name, name) == 0)
            return row.counts;
    return (iprof_counts){0};
}

static inline void in_a_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, run, argument), 0);
    pthread_join(thread, NULL);
}

#endif
