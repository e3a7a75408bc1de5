/* What is at each address: a block, method or helper. The caller holds LOCK_REGISTRY to change it. */
#ifndef RUNTIME_SAMPLER_CODE_MAP_H
#define RUNTIME_SAMPLER_CODE_MAP_H

#include <iprof/iprof.h>

#define CODE_INTERPRETER UINT32_MAX /* In place of an id: a function that runs the current block. */

/* Replaces whatever was there. If memory runs out, the profile is marked incomplete. */
void code_map_place(uint32_t id, uintptr_t start, size_t size);
void code_map_remove(uintptr_t start, size_t size);

/* Removes whatever is left of the method's code. */
void code_map_retire(iprof_method_id method);

void code_map_after_fork(void);

/* These take no lock, so they are safe in a signal handler. The first returns 0 for nothing. */
uint32_t code_map_find(uintptr_t address);
bool code_map_has_method(iprof_method_id method);

#endif
