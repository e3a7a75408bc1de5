/* Finding the stores of running, or just ended, processes. The kernel shows them only to their user or root.
 */
#ifndef EXPORT_COMMAND_KEEPER_PROCESSES_H
#define EXPORT_COMMAND_KEEPER_PROCESSES_H

#include "export/profile/model/profile.h"
#include "export/store/store.h"

/* Opens a running process's store, through its keeper if it has closed its own descriptor. */
bool process_open_store(struct store *store, pid_t pid, struct error *error);

void process_close_store(struct store *store);

/* Whether the process that the store belongs to still has it. */
bool process_is_running(const struct store *store, pid_t pid);

/* Fills an empty profile with a running process's counts so far. */
bool process_read_profile(struct profile *profile, pid_t pid, struct error *error);

/* Calls `visit` for each running process that is being profiled, in order of PID. */
void processes_each(void (*visit)(pid_t pid, struct store *store, void *data), void *data);

/*
 * Waits for keepers to write the profiles of ended processes that could turn up at `path`, and tells `slow`
 * (or NULL) if that takes long. Returns whether none was due anywhere, so that other paths need no wait.
 */
bool processes_await_profiles(const char *path, void (*slow)(pid_t pid));

#endif
