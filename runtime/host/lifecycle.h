/* The life cycle: start, fork and shutdown. */
#ifndef RUNTIME_HOST_LIFECYCLE_H
#define RUNTIME_HOST_LIFECYCLE_H

#include <stdbool.h>

/* Freezes the settings, and makes the store if they say so. The caller holds both locks. */
void lifecycle_start(bool with_keeper);

/* Whether this process was made by a fork that skipped our handlers, and so shares its parent's store. */
bool lifecycle_is_foreign_child(void);

#endif
