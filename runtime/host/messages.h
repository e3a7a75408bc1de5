/* What the library tells the user on stderr. All of it is safe in a signal handler, and none of it waits. */
#ifndef RUNTIME_HOST_MESSAGES_H
#define RUNTIME_HOST_MESSAGES_H

#include "runtime/host/host.h"

/* Remembers which file stderr is. */
void messages_prepare(void);

/* One line. */
void host_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Each marks the profile incomplete, and says why the first time. */
void host_lose(enum loss loss);
void host_reject(const char *call); /* `call` is the static name of a public function. */

#endif
