/* Finding the stores of running, or just ended, processes. */
#ifndef EXPORT_LIVE_PROCESSES_H
#define EXPORT_LIVE_PROCESSES_H

#include "export/model/profile.h"

#include <sys/types.h>

/* Fills an empty profile with a running process's counts so far. */
bool process_read_profile(struct profile *profile, pid_t pid, struct error *error);

/* Waits until keepers have written the profile of every process that has ended. */
void processes_await_profiles(void);

#endif
