/*
 * The host's side of the keeper: a process that holds the store, and writes the profile if the host cannot.
 * The host locks its store with flock() through a mapping, so the lock lasts exactly as long as its memory.
 */
#ifndef RUNTIME_KEEPER_KEEPER_H
#define RUNTIME_KEEPER_KEEPER_H

#include "runtime/host/host.h"

/* Given the file that holds this library, while the working folder is still the one that it is relative to.
 */
void keeper_prepare(const char *library_path);

/* Gives the store to a keeper, starting one if need be. If there can be none, one line gives the remedy. */
void keeper_start(void);

/* The same in a forked child. Until then it holds its parent's lock, so the keeper cannot leave before it. */
void keeper_after_fork(void);

/*
 * Asks the keeper to write the profile now, and waits for it. True once the keeper is out of the way, whether
 * it succeeded, failed or never came; false if it is still writing after a long time.
 */
bool keeper_hand_over(void);

/* Drops this process's hold on the lock. `for_all` also unlocks it for any process that inherited it. */
void keeper_dismiss(bool for_all);

/* Starts `iprof keeper` with a new socket, whose name it gives, and the store. On failure gives the reason.
 */
const char *keeper_launch(char name[KEEPER_NAME_BYTES]);

#endif
