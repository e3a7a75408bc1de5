/* Finds out about threads and signal handlers that can make counts inexact although we never see them. */
#ifndef RUNTIME_THREADS_CENSUS_H
#define RUNTIME_THREADS_CENSUS_H

#include <signal.h>
#include <stdbool.h>

/* Whether every other thread has begun to exit. If not, one may be part-way through planned code. */
bool census_is_only_thread(void);

/* Whether this thread, whose mask is `blocked`, may be in a handler that interrupted planned code. */
bool census_may_be_in_handler(const sigset_t *blocked);

/* An emitter has written a sequence that counts through %gs; or a thread check, which makes those safe. */
void census_note_gs_code(void);
void census_note_thread_check(void);

/*
 * A thread that never attaches inherits its creator's %gs, and races with it for the same counters. That
 * leaves no trace but CPU time that no attached thread accounts for; if there is any, this marks the profile.
 */
void census_check_gs(void);

/* The calling thread, which is attached, is ending. */
void census_note_exit(void);
void census_after_fork(void);

#endif
