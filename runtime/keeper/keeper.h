/* Gives a store to a keeper, which writes the profile if this process cannot. */
#ifndef RUNTIME_KEEPER_KEEPER_H
#define RUNTIME_KEEPER_KEEPER_H

#include "runtime/host/host.h"

/* At load: later the working folder may have changed, and dladdr() under our locks could deadlock. */
void keeper_note_library(void);

/*
 * Locks the store and hands it over, starting a keeper if need be. Returns the descriptor that holds the
 * lock, or -1 if there is no keeper.
 */
int keeper_enlist(const struct store *store);

/* Closes that descriptor, and keeps its lock for exactly as long as this process's memory lasts. */
void keeper_hold(int lock);

/* Lets go early, so that the keeper can leave. */
void keeper_dismiss(void);

#endif
